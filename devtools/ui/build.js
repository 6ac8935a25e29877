// The state of the build: its progress, its diagnostics, and the output of a crashed server.

/** @import { Diagnostic, Status } from "../types.js" */
import { watchAll } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { counted, same } from "../lib/values.js";
import { offline, status } from "../server/status.js";
import { codeBlock, notice, paragraph } from "./text.js";

/** A dot and a word. */
export function statusLight() {
  const element = h("span", { role: "status", "aria-label": "Server" });
  watchAll([status, offline], () => {
    const state = offline.value ? "offline" : (status.value?.status ?? "connecting");
    const label = state.replace(/^./, (first) => first.toUpperCase());
    element.className = `light ${state}`;
    if (element.textContent !== label) fill(element, label);
  });
  return element;
}

/** @param {AbortSignal} [signal] */
export function buildProgress(signal) {
  const bar = h("progress", { "aria-label": "Build progress" });
  const message = h("span", { class: "build-message" });
  const count = h("span");
  const element = h("div", { class: "build-progress" }, bar, h("p", {}, message, count));
  const show = () => {
    const { message: text = "Starting", done, total } = status.value?.progress ?? {};
    element.hidden = offline.value || status.value?.status !== "building";
    if (total) Object.assign(bar, { max: total, value: done ?? 0 });
    else bar.removeAttribute("value");
    fill(message, text);
    fill(count, total ? `${done ?? 0} / ${total}` : "");
  };
  watchAll([status, offline], show, signal);
  return element;
}

/** Whatever is wrong with the project. It empties itself when that is fixed. */
export function buildProblems() {
  const element = h("section", { class: "problems", "aria-label": "Build problems" });
  element.ariaLive = "polite";
  /** @type {unknown} */
  let shown;
  watchAll([status, offline], () => {
    const { diagnostics, output, generation } = status.value ?? {};
    // Progress comes many times a second, and must not undo a selection or close a warning.
    const restarted = output && status.value?.status === "running";
    const facts = [offline.value, diagnostics, output, Boolean(generation), restarted];
    if (same(facts, shown)) return;
    shown = facts;
    fill(element, offline.value ? offlineNotice() : status.value && problemsOf(status.value));
  });
  return element;
}

function offlineNotice() {
  const next = paragraph("Start it again, and this page carries on where it was.");
  return notice("warning", "`chapplin dev` has stopped", next);
}

/** @param {Status} status */
function problemsOf({ status: state, diagnostics, output, generation }) {
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const typeErrors = diagnostics.filter(({ message }) => message.startsWith("type error: "));
  const warnings = diagnostics.filter((it) => !errors.includes(it) && !typeErrors.includes(it));
  const crashed = output !== null && output !== undefined;
  return [
    crashed &&
      notice(
        "danger",
        state === "running" ? "The server stopped, and was started again" : "The server stopped",
        paragraph("This is the last that it printed. It stays here until the next build."),
        errors.map(rendered),
        output && codeBlock(output),
      ),
    !crashed &&
      errors.length > 0 &&
      notice(
        "danger",
        `The build failed with ${counted(errors.length, "error")}`,
        generation > 0 && paragraph("The last good build still answers."),
        errors.map(rendered),
      ),
    errors.length === 0 &&
      typeErrors.length > 0 &&
      h(
        "details",
        { class: "warnings", open: true },
        h("summary", {}, `${counted(typeErrors.length, "type error")} in the views`),
        typeErrors.map(rendered),
      ),
    warnings.length > 0 &&
      h(
        "details",
        { class: "warnings" },
        h("summary", {}, counted(warnings.length, "warning")),
        warnings.map(rendered),
      ),
  ];
}

/** @param {Diagnostic} diagnostic */
function rendered({ rendered, message, severity }) {
  return terminalBlock(rendered || message, severity);
}

/**
 * A diagnostic as the terminal shows it.
 * @param {string} diagnostic
 * @param {string} severity
 */
export function terminalBlock(diagnostic, severity) {
  const block = codeBlock(diagnostic.trimEnd(), (text) =>
    text.split(/(^(?:error|warning)\b.*|\^+.*$)/m).map((piece, index) => {
      return index % 2 ? h("span", { class: `mark-${severity}` }, piece) : piece;
    }),
  );
  block.classList.add("terminal");
  return block;
}
