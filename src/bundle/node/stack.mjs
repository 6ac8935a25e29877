// Follows a stack trace through the source maps of development scripts, to the project's files.

import { existsSync } from "node:fs";
import { SourceMap } from "node:module";
import path from "node:path";
import { isOwnModule, readText } from "./project.mjs";

const POSITION = /(chapplin-view-\w+\.js):(\d+):(\d+)/g;
const MAP_PREFIX = "//# sourceMappingURL=data:application/json;base64,";
const MAX_FRAMES = 5;
/** The runtime is staged beside this script. */
const STAGE = path.basename(path.dirname(new URL(import.meta.url).pathname));

/**
 * Innermost first. Lines and columns count from 1.
 * @param {{ stack: string, scripts: Record<string, string> }} exception
 */
export function ownFrames({ stack, scripts }) {
  const maps = new Map(Object.entries(scripts).map(([name, code]) => [name, mapOf(code)]));
  const frames = new Map();
  for (const [, name = "", line, column] of stack.matchAll(POSITION)) {
    const { map, payload } = maps.get(name) ?? {};
    const entry = map?.findEntry(Number(line) - 1, Number(column) - 1);
    if (!entry || !("originalSource" in entry)) continue;
    const file = decodeURIComponent(entry.originalSource);
    if (!isOwnModule(file) || file.includes(`${STAGE}/`) || /^[a-z-]{2,}:/.test(file)) continue;
    const source = payload.sourcesContent[payload.sources.indexOf(entry.originalSource)];
    const frame = { file, line: entry.originalLine + 1, column: entry.originalColumn + 1, source };
    frames.set(`${file}:${frame.line}:${frame.column}`, frame);
  }
  return [...frames.values()].slice(0, MAX_FRAMES).map(inCurrentFile);
}

/**
 * A function can outlive the version of its module, as a timer's callback does, while edits move it.
 * @param {{ file: string, line: number, source: string }} frame
 */
function inCurrentFile(frame) {
  if (!existsSync(frame.file)) return frame;
  const source = readText(frame.file);
  const text = frame.source.split(/\r?\n/)[frame.line - 1];
  /** @param {string} code */
  const matches = (code) =>
    code.split(/\r?\n/).flatMap((it, index) => (it === text ? index + 1 : []));
  const [before, now] = [matches(frame.source), matches(source)];
  const line = before.length === now.length && now[before.indexOf(frame.line)];
  return line ? { ...frame, line, source } : frame;
}

/** @param {string} code */
function mapOf(code) {
  const [encoded = ""] = code.slice(code.lastIndexOf(MAP_PREFIX) + MAP_PREFIX.length).split("\n");
  const payload = JSON.parse(Buffer.from(encoded, "base64").toString());
  return { payload, map: new SourceMap(payload) };
}
