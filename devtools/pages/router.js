// Decides what the main area shows, from the URL and from how far the server has come.

/** @import { Child } from "../lib/dom.js" */
/** @import { Definitions, Status } from "../types.js" */
import { succession, watchAll } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { href, route } from "../lib/route.js";
import { same } from "../lib/values.js";
import { catalog, catalogError, loadCatalog } from "../server/catalog.js";
import { challenge } from "../server/credential.js";
import { status } from "../server/status.js";
import { buildProgress } from "../ui/build.js";
import { button } from "../ui/controls.js";
import { emptyState, paragraph } from "../ui/text.js";
import { authPage } from "./auth.js";
import { connectPage, keyHeader } from "./connect.js";
import { homePage } from "./home.js";
import { promptPage } from "./prompt.js";
import { resourcePage } from "./resource.js";
import { tasksPage } from "./tasks.js";
import { toolPage } from "./tool.js";

/**
 * @typedef {object} Page
 * @property {unknown} key What the page is made from. While that stays the same, so does the page.
 * @property {(signal: AbortSignal) => Child} make
 */

export function currentPage() {
  const element = h("div", { class: "page" });
  const nextPage = succession();
  /** @type {unknown} */
  let shown;
  watchAll([route, status, catalog, catalogError, challenge], () => {
    const { section, name } = route.value;
    document.title = [name, status.value?.name, "chapplin"].filter(Boolean).join(" · ");
    const { key, make } = choose();
    if (same([section, name, key], shown)) return;
    shown = [section, name, key];
    fill(element, make(nextPage()));
  });
  return element;
}

/** @returns {Page} */
function choose() {
  const server = status.value;
  const { section } = route.value;
  if (!server) return { key: "connecting", make: () => undefined };
  if (section === "connect") {
    const key = [server.name, server.mcpUrl, server.publicUrl, keyHeader()];
    return { key, make: () => connectPage(server) };
  }
  if (section === "tasks") return { key: "tasks", make: tasksPage };
  if (section === "auth" || (challenge.value !== undefined && catalogError.value)) {
    return { key: "auth", make: authPage };
  }
  return catalog.value ? definitionPage(server, catalog.value) : waitingPage(server);
}

/**
 * @param {Status} server
 * @param {Definitions} definitions
 * @returns {Page}
 */
function definitionPage(server, definitions) {
  const { section, name } = route.value;
  /**
   * @template {{ name: string }} T
   * @param {T[]} list
   * @param {(definition: T, signal: AbortSignal) => Child} page
   * @returns {Page}
   */
  const named = (list, page) => {
    const found = list.find((definition) => definition.name === name);
    // Under `content_hash` each edit changes the view's URI, and the old one still reads it.
    const key = JSON.stringify(found)?.replace(/(ui:\/\/[^"]*)\?v=[0-9a-f]{16}"/g, '$1"');
    return { key, make: (signal) => (found ? page(found, signal) : missingPage(name)) };
  };
  if (section === "tools") return named(definitions.tools, toolPage);
  if (section === "resources") return named(definitions.resources, resourcePage);
  if (section === "prompts") return named(definitions.prompts, promptPage);
  return { key: [server.name, definitions], make: () => homePage(server, definitions) };
}

/**
 * Before any server has listed its definitions.
 * @param {Status} server
 * @returns {Page}
 */
function waitingPage({ name, status: state }) {
  const error = catalogError.value;
  if (state === "building") {
    const why = paragraph(
      "The first build compiles every dependency. Later ones compile only your code.",
    );
    return {
      key: state,
      make: (signal) => emptyState("tools", `Building ${name}`, why, buildProgress(signal)),
    };
  }
  if (state === "error") {
    const next = paragraph("Fix the problem above and save. This page follows by itself.");
    return { key: state, make: () => emptyState("alert", "No server is running yet", next) };
  }
  const retry = button("Try again", {}, loadCatalog);
  return {
    key: [state, error],
    make: () =>
      error &&
      emptyState("alert", "The server did not list its definitions", paragraph(error), retry),
  };
}

/** @param {string} name */
function missingPage(name) {
  return emptyState(
    "search",
    `The server has no \`${name}\``,
    paragraph("If you are adding it, it opens here once it builds."),
    h("a", { href: href("") }, "See what it has"),
  );
}
