// The server's name and state, the list of its definitions, and the page's own settings.

/** @import { Kind } from "../types.js" */
import { Cell, watchAll } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { href, route } from "../lib/route.js";
import { themeChoice } from "../lib/theme.js";
import { tasks } from "../server/call.js";
import { catalog, KINDS, uiOf } from "../server/catalog.js";
import { credential } from "../server/credential.js";
import { files, status } from "../server/status.js";
import { buildProgress, statusLight } from "./build.js";
import { iconButton, segmented } from "./controls.js";
import { icon } from "./icons.js";

/** @typedef {{ name: string, text: string, hasView: boolean }} Entry */

const HEADINGS = { tools: "Tools", resources: "Resources", prompts: "Prompts" };

/** @param {() => void} focusMain */
export function sidebar(focusMain) {
  const query = new Cell("");
  const list = h("nav", { class: "definitions", "aria-label": "Definitions" });
  const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });
  const menu = iconButton("menu", "Menu", () => setOpen(menu.ariaExpanded !== "true"));
  const element = h(
    "aside",
    { class: "sidebar" },
    h("header", {}, identity(), menu),
    h("div", { class: "filter" }, icon("search"), filter, h("kbd", {}, "/")),
    list,
    footer(),
  );

  /** On a narrow screen the list is behind the menu button. @param {boolean} open */
  function setOpen(open) {
    menu.ariaExpanded = String(open);
    element.classList.toggle("open", open);
  }

  function markCurrent() {
    const { section, name } = route.value;
    const current = href(section, name || undefined);
    for (const link of element.querySelectorAll("a")) {
      link.ariaCurrent = link.hash === current ? "page" : null;
    }
  }

  watchAll([catalog, files, query], () => {
    const focused = list.querySelector("a:focus")?.getAttribute("href");
    const groups = KINDS.map((kind) => group(kind, query.value.trim().toLowerCase()));
    const none = query.value && !groups.some(Boolean);
    fill(list, groups, none && h("p", { class: "muted" }, "Nothing matches."));
    markCurrent();
    [...list.querySelectorAll("a")].find((link) => link.hash === focused)?.focus();
  });
  route.watch(markCurrent);
  setOpen(false);

  filter.addEventListener("input", () => {
    query.value = filter.value;
  });
  element.addEventListener("click", (event) => {
    if (!(event.target instanceof Element && event.target.closest("a"))) return;
    setOpen(false);
    focusMain();
  });
  element.addEventListener("keydown", (event) => {
    const stops = [filter, ...list.querySelectorAll("a")];
    const at = stops.findIndex((stop) => stop.matches(":focus"));
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (at === 0 && event.key === "Enter") stops[1]?.click();
    else if (at >= 0 && step) stops[at + step]?.focus();
    else return;
    event.preventDefault();
  });
  addEventListener("keydown", (event) => {
    const typing = document.activeElement?.matches("textarea, input:not([type=radio]), dialog *");
    if (event.key !== "/" || typing || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    setOpen(true);
    filter.select();
    filter.focus();
  });
  return element;
}

function identity() {
  const name = h("strong");
  const version = h("span", { class: "version" });
  status.watch((current) => {
    fill(name, current?.name ?? "chapplin");
    fill(version, current?.version);
  });
  return h(
    "a",
    { class: "identity", href: href(""), "aria-label": "Overview" },
    h("img", { src: "/devtools/icon.svg", alt: "", width: 32, height: 32 }),
    h("div", {}, h("p", {}, name, version), statusLight()),
  );
}

function footer() {
  const signedIn = h("span", { class: "count" });
  credential.watch((value) => fill(signedIn, value && "set"));
  const count = h("span", { class: "count" });
  const tasksLink = h("a", { href: href("tasks") }, icon("clock"), h("span", {}, "Tasks"), count);
  watchAll([tasks, catalog], () => {
    const hasLongTool = catalog.value?.tools.some((tool) => tool._meta?.["chapplin/longRunning"]);
    tasksLink.hidden = !hasLongTool && tasks.value.length === 0;
    fill(count, tasks.value.length > 0 && String(tasks.value.length));
  });
  const themes = segmented("Page theme", themeChoice, [
    { value: "system", label: "System", icon: "system" },
    { value: "light", label: "Light", icon: "light" },
    { value: "dark", label: "Dark", icon: "dark" },
  ]);
  return h(
    "footer",
    {},
    buildProgress(),
    tasksLink,
    h("a", { href: href("connect") }, icon("plug"), h("span", {}, "Connect a host")),
    h("a", { href: href("auth") }, icon("key"), h("span", {}, "Authorization"), signedIn),
    h("div", { class: "colophon" }, h("span", {}, "chapplin"), themes),
  );
}

/**
 * @param {Kind} kind
 * @param {string} query
 */
function group(kind, query) {
  const links = entries(kind)
    .filter(({ text }) => text.toLowerCase().includes(query))
    .sort((a, b) => a.name.localeCompare(b.name))
    .map(({ name, hasView }) =>
      h(
        "a",
        { href: href(kind, name), title: name },
        icon(kind),
        h("span", {}, name),
        hasView && h("small", { "aria-hidden": "true" }, "view"),
      ),
    );
  return links.length > 0 && h("section", {}, h("h2", {}, HEADINGS[kind]), links);
}

/**
 * Until a server runs, the names come from the source.
 * @param {Kind} kind
 * @returns {Entry[]}
 */
function entries(kind) {
  if (!catalog.value) {
    return files.value[kind].map(({ mcpName: name, hasApp }) => ({
      name,
      text: name,
      hasView: hasApp,
    }));
  }
  return catalog.value[kind].map((definition) => ({
    name: definition.name,
    text: `${definition.name} ${definition.title ?? ""}`,
    hasView: "inputSchema" in definition && uiOf(definition).resourceUri !== undefined,
  }));
}
