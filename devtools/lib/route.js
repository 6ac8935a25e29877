// What is open, as the URL's fragment names it: `#/tools/get_weather`, `#/connect`.

import { Cell } from "./cell.js";

export const route = new Cell(read());
addEventListener("hashchange", () => {
  route.value = read();
});

/**
 * @param {string} section
 * @param {string} [name]
 */
export function href(section, name) {
  return name === undefined ? `#/${section}` : `#/${section}/${encodeURIComponent(name)}`;
}

function read() {
  const [, section = "", ...rest] = location.hash.split("/");
  const name = rest.join("/");
  try {
    return { section, name: decodeURIComponent(name) };
  } catch {
    return { section, name };
  }
}
