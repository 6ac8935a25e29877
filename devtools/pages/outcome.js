// The card that follows a call: its progress, its outcome and its logs.

/** @import { Cell } from "../lib/cell.js" */
/** @import { Child } from "../lib/dom.js" */
/** @import { Call, LogLine, Outcome, Progress } from "../server/call.js" */
/** @import { JsonObject } from "../types.js" */
import { succession, watchAll } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { duration, messageOf } from "../lib/values.js";
import { tasks } from "../server/call.js";
import { challenge } from "../server/credential.js";
import { RpcError } from "../server/mcp.js";
import { signIn } from "../server/oauth.js";
import { status } from "../server/status.js";
import { button, tabs } from "../ui/controls.js";
import { logPanel } from "../ui/log.js";
import { codeBlock, emptyState, jsonBlock, notice, paragraph } from "../ui/text.js";

/**
 * @typedef {object} Presentation
 * @property {(result: JsonObject) => Child[]} render
 * @property {object} definition
 * @property {Child} [after] Shown below the result.
 * @property {{ label: string, badge: Node, content: Child[] }} [tab] One more tab.
 */

/**
 * @param {Cell<Call | undefined>} latest
 * @param {Presentation} presentation
 * @param {AbortSignal} signal
 */
export function outcomeCard(latest, { render, definition, after, tab }, signal) {
  const shortcut = navigator.userAgent.includes("Mac") ? "⌘" : "Ctrl";
  const hint = h("p", {}, h("kbd", {}, shortcut), " ", h("kbd", {}, "Enter"), " runs it.");
  const body = h("div", { class: "parts" }, emptyState("play", "No result yet", hint));
  const raw = h("div", { class: "parts" }, emptyState("play", "No result yet"));
  const verdict = h("p", { class: "verdict", role: "status", "aria-label": "Call" });
  const logs = logPanel("Logs", emptyState("stream", "Nothing logged"));
  const { list, panels } = tabs("Details", [
    { label: "Result", content: [body, after] },
    logs,
    ...(tab ? [tab] : []),
    { label: "Raw", content: raw },
    { label: "Definition", content: h("div", { class: "parts" }, jsonBlock(definition)) },
  ]);

  const nextCall = succession(signal);
  latest.watch((call) => {
    if (!call) return;
    const current = nextCall();
    logs.follow(call.logs, (line) => logLine(line, call), current);
    watchAll([call.outcome, status, tasks], () => showVerdict(verdict, call), current);
    call.outcome.watch((outcome) => {
      const waiting = !outcome && progressBar(call.progress, current);
      fill(body, outcome?.kind === "result" ? render(outcome.result) : waiting || failure(outcome));
      fill(raw, jsonBlock({ params: call.params, ...rawOutcome(outcome) }));
    }, current);
  }, signal);

  const header = h("header", {}, list, verdict);
  return h("section", { class: "card outcome", "aria-label": "Result" }, header, panels);
}

/**
 * @param {HTMLElement} element
 * @param {Call} call
 */
export function showVerdict(element, { outcome: { value: outcome }, elapsed, isStale, task }) {
  const building = status.value?.status === "building" && !task;
  const failed =
    outcome?.kind === "error" || (outcome?.kind === "result" && outcome.result.isError);
  const [tone, word] = !outcome
    ? ["building", building ? "Waiting for the build" : "Running"]
    : outcome.kind === "cancelled"
      ? ["offline", "Cancelled"]
      : failed
        ? ["error", "Failed"]
        : ["running", "Done"];
  const stale = outcome?.kind === "result" && isStale;
  const parts = [
    task && h("span", { class: "badge", title: task.taskId }, "Task"),
    stale && h("span", { class: "badge" }, "From an earlier build"),
    h("span", { class: `light ${tone}` }, word),
    outcome && h("span", { class: "elapsed" }, duration(elapsed)),
  ];
  if (h("p", {}, parts).textContent !== element.textContent) fill(element, parts);
}

/**
 * @param {Cell<Progress | undefined>} progress
 * @param {AbortSignal} signal
 */
export function progressBar(progress, signal) {
  const bar = h("progress", { "aria-label": "Progress" });
  const caption = h("p");
  progress.watch((now) => {
    if (now?.total) Object.assign(bar, { max: now.total, value: now.progress });
    const count =
      (now?.total || now?.progress) &&
      [now.progress, now.total].filter((n) => n != null).join(" / ");
    fill(
      caption,
      h("span", {}, now?.message ?? "Waiting for the server"),
      h("span", {}, count || ""),
    );
  }, signal);
  return h("div", { class: "waiting" }, bar, caption);
}

/** @param {Outcome | undefined} outcome */
function failure(outcome) {
  if (outcome?.kind !== "error") return emptyState("close", "The call was cancelled");
  const { error } = outcome;
  const rpc = error instanceof RpcError ? error : undefined;
  return notice(
    "danger",
    rpc ? `The server answered with error ${rpc.code}` : "The request failed",
    codeBlock(messageOf(error)),
    rpc?.data !== undefined && jsonBlock(rpc.data),
    challenge.value && paragraph(`It asks for \`${challenge.value}\``),
    challenge.value?.includes("resource_metadata") &&
      h(
        "p",
        {},
        button("Sign in", { icon: "key" }, () => signIn(challenge.value ?? "")),
      ),
    challenge.value !== undefined && h("p", {}, h("a", { href: href("auth") }, "Give it a token")),
  );
}

/** @param {Outcome | undefined} outcome */
function rawOutcome(outcome) {
  if (outcome?.kind !== "error")
    return { result: outcome?.kind === "result" ? outcome.result : undefined };
  return { error: Object.assign({ message: messageOf(outcome.error) }, outcome.error) };
}

/**
 * @param {LogLine} line
 * @param {Call} call
 */
function logLine({ at, level, logger, data }, call) {
  const plain = typeof data === "string";
  const calm = ["debug", "info", "notice"].includes(level);
  return {
    at: at - call.started,
    tag: level,
    tone: calm ? "" : level === "warning" ? "warning" : "danger",
    text: [logger, plain ? data : JSON.stringify(data)].filter(Boolean).join(": "),
    data: plain ? undefined : data,
  };
}
