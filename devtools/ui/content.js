// The protocol's content blocks and resource contents.

/** @import { BlobResourceContents, ContentBlock, TextResourceContents } from "@modelcontextprotocol/client" */
import { h } from "../lib/dom.js";
import { parseJson, size } from "../lib/values.js";
import { codeBlock, jsonBlock } from "./text.js";

/**
 * @param {ContentBlock} block
 * @returns {HTMLElement}
 */
export function contentBlock(block) {
  switch (block?.type) {
    case "text":
      return text(String(block.text));
    case "image":
    case "audio":
      return h(
        "figure",
        {},
        binary(block.data, block.mimeType, block.type),
        caption(block.mimeType),
      );
    case "resource":
      return resourceContents(block.resource);
    default:
      return jsonBlock(block);
  }
}

/** @param {TextResourceContents | BlobResourceContents} contents */
export function resourceContents(contents) {
  const { uri, mimeType = "" } = contents;
  const body =
    "text" in contents
      ? [mimeType === "image/svg+xml" && svg(contents.text, uri), text(contents.text)]
      : [binary(contents.blob, mimeType, uri)];
  return h("figure", {}, body, caption(uri, mimeType));
}

/**
 * A link that saves the contents. It never opens them: they would run on the page's origin.
 * @param {TextResourceContents | BlobResourceContents} contents
 */
export function downloadLink(contents) {
  const name = contents.uri.split("/").at(-1) || "download";
  const data =
    "text" in contents
      ? `,${encodeURIComponent(contents.text.toWellFormed())}`
      : `;base64,${contents.blob}`;
  return h("a", { href: `data:application/octet-stream${data}`, download: name }, `Save ${name}`);
}

/**
 * JSON is indented, unless that would change it, as it does a number too long for JavaScript.
 * @param {string} source
 */
function text(source) {
  const value = parseJson(source);
  const exact =
    typeof value === "object" &&
    [JSON.stringify(value), JSON.stringify(value, null, 2)].includes(source);
  return exact ? jsonBlock(value) : codeBlock(source);
}

/**
 * As an image, an SVG runs no script and loads nothing.
 * @param {string} source
 * @param {string} name
 */
function svg(source, name) {
  const src = `data:image/svg+xml,${encodeURIComponent(source.toWellFormed())}`;
  return h("img", { src, alt: name });
}

/**
 * @param {string} base64
 * @param {string} mimeType
 * @param {string} name
 */
function binary(base64, mimeType, name) {
  const src = `data:${mimeType};base64,${base64}`;
  if (mimeType.startsWith("image/")) return h("img", { src, alt: name });
  if (mimeType.startsWith("audio/")) return h("audio", { src, controls: true, "aria-label": name });
  const bytes = Math.floor((base64.replace(/=+$/, "").length * 3) / 4);
  return h("p", {}, downloadLink({ uri: name, blob: base64 }), ` (${size(bytes)})`);
}

/** @param {...string} facts */
function caption(...facts) {
  return h("figcaption", {}, facts.filter(Boolean).join(" · "));
}
