// Ways to show text: prose, code, JSON, notices and empty states.

/** @import { Child } from "../lib/dom.js" */
/** @import { IconName } from "./icons.js" */
import { fill, h } from "../lib/dom.js";
import { pretty, size } from "../lib/values.js";
import { button, copyButton } from "./controls.js";
import { icon } from "./icons.js";

/** Longer text is cut, and not coloured, until the user asks for all of it. */
const SHOWN_CHARACTERS = 50_000;

const JSON_TOKEN = /("(?:[^"\\]|\\.)*":?|-?\d[\d.eE+-]*|true|false|null)/;

/**
 * Text in which `backticks` mark code, as in a doc comment.
 * @param {string} text
 */
export function prose(text) {
  return text.split(/`([^`\n]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

/**
 * @param {string} text
 * @param {(text: string) => Child[]} [colour]
 */
export function codeBlock(text, colour = (plain) => [plain]) {
  const long = text.length > SHOWN_CHARACTERS;
  const pre = h("pre", {}, long ? text.slice(0, SHOWN_CHARACTERS) : colour(text));
  const more = button(`Show all ${size(text.length)}`, { look: "small" }, () => {
    fill(pre, text);
    more.remove();
  });
  return h("div", { class: "code" }, pre, copyButton(text), long && more);
}

/** @param {unknown} value */
export function jsonBlock(value) {
  return codeBlock(pretty(value), (text) =>
    text.split(JSON_TOKEN).map((token, index) => {
      if (index % 2 === 0) return token;
      const kind = token.endsWith(":") ? "key" : token.startsWith('"') ? "string" : "literal";
      return h("span", { class: `json-${kind}` }, token);
    }),
  );
}

/**
 * @param {"danger" | "warning" | "info"} tone
 * @param {string} title
 * @param {...(Child | Child[])} details
 */
export function notice(tone, title, ...details) {
  return h(
    "div",
    { class: `notice ${tone}` },
    icon(tone === "info" ? "prompts" : "alert"),
    h("div", {}, h("p", { class: "notice-title" }, prose(title)), ...details),
  );
}

/**
 * @param {IconName} name
 * @param {string} title
 * @param {...(Child | Child[])} details
 */
export function emptyState(name, title, ...details) {
  return h(
    "div",
    { class: "empty" },
    h("span", { class: "empty-mark" }, icon(name)),
    h("p", { class: "empty-title" }, prose(title)),
    ...details,
  );
}

/** @param {string} text */
export function paragraph(text) {
  return h("p", {}, prose(text));
}

/**
 * A titled part of a panel.
 * @param {string} title
 * @param {string | undefined} note
 * @param {...(Child | Child[])} content
 */
export function part(title, note, ...content) {
  return h(
    "section",
    { class: "part", "aria-label": title },
    h("header", {}, h("h3", {}, title), note && h("span", { class: "part-note" }, note)),
    ...content,
  );
}

/** @param {URL} url */
export function externalLink(url) {
  return h("a", { href: url.href, target: "_blank", rel: "noopener noreferrer" }, url.href);
}
