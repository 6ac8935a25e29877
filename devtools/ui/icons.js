// The page's icons: strokes on a 16 by 16 grid.

const PATHS = {
  alert: "M8 2.2 14.3 13.3H1.7zM8 6.6v3M8 11.4v.1",
  check: "m3.2 8.5 3.2 3.2 6.4-7.2",
  clock: "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zm0 2.8V8l2.2 1.4",
  close: "m4.2 4.2 7.6 7.6m0-7.6-7.6 7.6",
  copy: "M5.8 5.8h7.7v7.7H5.8zM10.2 3.6V2.5H2.5v7.7h1.1",
  dark: "M13.5 9.6A5.8 5.8 0 0 1 6.4 2.5a5.8 5.8 0 1 0 7.1 7.1z",
  fullscreen: "M2.5 6V2.5H6m4 0h3.5V6m0 4v3.5H10m-4 0H2.5V10",
  inline: "M2.5 2.5h11m-11 11h7M2.5 5.5h11v5h-11z",
  key: "M7.4 8.6a3 3 0 1 0-4.2 4.2 3 3 0 0 0 4.2-4.2l6-6M11.3 4.7l2 2",
  light:
    "M8 5.3a2.7 2.7 0 1 0 0 5.4 2.7 2.7 0 0 0 0-5.4zM8 1.5v1.2m0 10.6v1.2M1.5 8h1.2m10.6 0h1.2M3.4 3.4l.9.9m7.4 7.4.9.9m-9.2 0 .9-.9m7.4-7.4.9-.9",
  menu: "M2.5 4h11m-11 4h11m-11 4h11",
  pip: "M2 3h12v10H2zM8.5 8.5h3v2h-3z",
  play: "M4.7 3v10L13 8z",
  plug: "M5.7 2v3m4.6-3v3M3.7 5h8.6v2.3a4.3 4.3 0 0 1-8.6 0zM8 11.6v2.6",
  plus: "M8 3.5v9M3.5 8h9",
  prompts: "M2.5 3h11v8H7.5l-3 2.6V11h-2z",
  reload: "M13.2 9.3A5.4 5.4 0 1 1 12.4 4.8l1.1 1.4m0-3.5v3.5H10",
  resources: "M3.5 2h5.7l3.3 3.3V14h-9zM9 2v3.5h3.5",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 7.8 3.2 3.2",
  stream: "M2.5 4h11m-11 4h7m-7 4h2.5m2.5 0h.1m2.4 0h.1",
  system: "M2 3h12v8H2zM5.5 13.7h5",
  tools: "M9 1.8 3.2 9.2h4.3L7 14.2l5.8-7.4H8.5z",
  undo: "M5.7 3 2.7 6l3 3M2.7 6h7a3.5 3.5 0 0 1 0 7H7",
  view: "M2 3h12v10H2zM2 6.2h12",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
  path.setAttribute("d", PATHS[name]);
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.classList.add("icon");
  svg.ariaHidden = "true";
  svg.append(path);
  return svg;
}
