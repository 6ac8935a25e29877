// The calls that became tasks. The protocol cannot list them, so the browser remembers their ids.

/** @import { Task } from "../server/call.js" */
/** @import { JsonObject } from "../types.js" */
import { succession, watchAll } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { href } from "../lib/route.js";
import { recall, remember } from "../lib/storage.js";
import { Call, tasks } from "../server/call.js";
import { tasksExtension } from "../server/mcp.js";
import { status } from "../server/status.js";
import { button, picker } from "../ui/controls.js";
import { ask } from "../ui/question.js";
import { emptyState, paragraph } from "../ui/text.js";
import { progressBar, showVerdict } from "./outcome.js";
import { latestCall } from "./workbench.js";

/** @typedef {{ params: JsonObject, task: Task }} Saved */

const MAX_SAVED = 20;

/** Finds the tasks from before the page was loaded, once a server runs, and saves new ones. */
export function followTasks() {
  const started = new AbortController();
  status.onChange((server) => {
    if (!server?.generation) return;
    started.abort();
    const key = `tasks:${server.name}`;
    const saved = () => /** @type {Saved[]} */ ([recall(key) ?? []].flat());
    // The tasks of an earlier run of `dev` went with its store, unless the project names one.
    for (const { params, task } of saved()) {
      const call = new Call("tools/call", params, ask, { task });
      const isThisRun = task.server.run === server.sandboxUrl;
      if (isThisRun) latestCall("tools", String(params.name)).value = call;
      call.done.then(({ kind }) => kind === "error" && !isThisRun && forget([call]));
    }
    let known = tasks.value;
    tasks.onChange((now) => {
      // Another tab may have saved tasks of its own.
      const ours = new Set([...known, ...now].map((call) => call.task?.taskId));
      const others = saved().filter(({ task }) => !ours.has(task.taskId));
      remember(
        key,
        [...others, ...now.map(({ params, task }) => ({ params, task }))].slice(-MAX_SAVED),
      );
      known = now;
    });
  }, started.signal);
}

/** @param {AbortSignal} signal */
export function tasksPage(signal) {
  const list = h("ol", { class: "tasks", "aria-label": "Tasks" });
  const none = emptyState(
    "clock",
    "No tasks yet",
    paragraph("Run a tool that is `.long_running()`."),
  );
  const nextList = succession(signal);
  tasks.watch((calls) => {
    const current = nextList();
    fill(list, calls.map((call) => row(call, current)).reverse());
    none.hidden = calls.length > 0;
  }, signal);

  const extension = picker(
    "Tasks extension",
    tasksExtension,
    ["declared", "undeclared"],
    (choice) => (choice === "declared" ? "With the tasks extension" : "Without it, as most hosts"),
  );
  const clear = button("Clear finished", { look: "quiet small" }, () =>
    forget(tasks.value.filter((call) => call.outcome.value)),
  );
  const lead =
    "Calls of long-running tools. They go on while you edit, and after you reload this page.";
  return h(
    "article",
    { class: "document" },
    h("header", { class: "heading" }, h("h1", {}, "Tasks"), h("p", { class: "lead" }, lead)),
    h("section", { class: "card" }, h("header", {}, extension, clear), list, none),
  );
}

/**
 * @param {Call} call
 * @param {AbortSignal} signal
 */
function row(call, signal) {
  const name = String(call.params.name);
  const show = () => {
    latestCall("tools", name).value = call;
  };
  const verdict = h("p", { class: "verdict" });
  const cancel = button("Cancel", { look: "small" }, () => call.cancel());
  const progress = progressBar(call.progress, signal);
  const update = () => {
    showVerdict(verdict, call);
    cancel.hidden = progress.hidden = call.outcome.value !== undefined;
  };
  watchAll([call.outcome, status], update, signal);
  const time = new Date(call.task?.createdAt ?? 0).toLocaleTimeString();
  return h(
    "li",
    {},
    h(
      "div",
      {},
      h("a", { href: href("tools", name), onclick: show }, name),
      h("time", {}, time),
      verdict,
      cancel,
    ),
    h("code", {}, JSON.stringify(call.params.arguments ?? {})),
    progress,
  );
}

/** @param {Call[]} calls */
function forget(calls) {
  tasks.value = tasks.value.filter((call) => !calls.includes(call));
}
