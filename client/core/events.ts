// The host's notifications, as the view's props and as events.

import type { AppEventMap } from "@modelcontextprotocol/ext-apps";
import type { Params } from "./bridge.ts";
import { errorOf, messageOf, NO_ERROR, restore } from "./result.ts";
import { endpoint, handshake } from "./session.ts";
import { createStore } from "./store.ts";
import { finalResult, taskOf } from "./task.ts";
import type { HostContext, ToolResult, ViewProps } from "./types.ts";

export interface EventMap extends AppEventMap {
  toollistchanged: Params;
  resourcelistchanged: Params;
  promptlistchanged: Params;
}

export type Listener<Name extends keyof EventMap> = (params: EventMap[Name]) => void;

const ENDED = { ...NO_ERROR, pending: false, progress: undefined, cancelled: undefined };
const BEFORE_RESULT = { ...ENDED, output: undefined, pending: true };

export const props = createStore<ViewProps>({
  ...BEFORE_RESULT,
  partialInput: undefined,
  input: undefined,
  hostContext: undefined,
});

const listeners = new Map<string, Set<(params: never) => void>>();

/** Adds a listener, and replays the latest such event to it. */
export function addEventListener<Name extends keyof EventMap>(
  name: Name,
  listener: Listener<Name>,
): void {
  const known = listeners.get(name) ?? new Set();
  if (known.has(listener)) return;
  listeners.set(name, known.add(listener));
  const { partialInput, input, output, cancelled, hostContext } = props.get();
  const missed: Record<string, unknown> = {
    toolinputpartial: partialInput,
    toolinput: input,
    toolresult: output,
    toolcancelled: cancelled,
    hostcontextchanged: hostContext,
  };
  if (missed[name]) listener(missed[name] as EventMap[Name]);
}

export function removeEventListener<Name extends keyof EventMap>(
  name: Name,
  listener: Listener<Name>,
): void {
  listeners.get(name)?.delete(listener);
}

export function mergeHostContext(change: HostContext): void {
  update({ hostContext: { ...props.get().hostContext, ...change } });
}

function update(change: Partial<ViewProps>): void {
  props.set({ ...props.get(), ...change });
}

export function emit(name: keyof EventMap, params: object, change: Partial<ViewProps>): void {
  // Copied first: a listener that is added while the new props render gets the replay instead.
  const earlier = [...(listeners.get(name) ?? [])];
  // A listener that throws is reported, and the others still run.
  for (const step of [() => update(change), ...earlier]) {
    try {
      step(params as never);
    } catch (error) {
      reportError(error);
    }
  }
}

function on(name: string, handler: (params: Params) => void): void {
  endpoint.notifications.set(`ui/notifications/${name}`, handler);
}

function hostContextChanged(change: HostContext): void {
  emit("hostcontextchanged", change, { hostContext: { ...props.get().hostContext, ...change } });
}

handshake.subscribe(() => hostContextChanged(handshake.get()?.hostContext ?? {}));
on("host-context-changed", hostContextChanged);

on("tool-input-partial", (params) => {
  const partialInput = { arguments: params.arguments ?? {} };
  emit("toolinputpartial", partialInput, { partialInput });
});

/** The result whose task is being waited for. Any later news of the call replaces it. */
let awaited: Params | undefined;

on("tool-input", (params) => {
  awaited = undefined;
  const input = { arguments: params.arguments ?? {} };
  // A second input is a new call in the same frame, to which the old result does not belong.
  const reset = props.get().input && BEFORE_RESULT;
  emit("toolinput", input, { ...reset, partialInput: undefined, input });
});

on("tool-result", (params) => {
  awaited = params;
  const finish = (output: ToolResult) =>
    awaited === params && emit("toolresult", output, { ...ENDED, ...errorOf(output), output });
  if (!taskOf(params)) return finish(restore(params));
  finalResult(params, { onprogress: (progress) => awaited === params && update({ progress }) })
    .catch((error) =>
      restore({ isError: true, content: [{ type: "text", text: messageOf(error) }] }),
    )
    .then(finish);
});

on("tool-cancelled", (cancelled) => {
  awaited = undefined;
  emit("toolcancelled", cancelled, { cancelled, pending: false, progress: undefined });
});

// Progress of the call that opened the view. A bridge passes on only that of the view's own requests.
window.addEventListener("message", ({ source, data }) => {
  if (source !== parent || data?.method !== "notifications/progress") return;
  const { progressToken, ...progress } = data.params;
  const { pending, hostContext } = props.get();
  if (pending && progressToken === hostContext?.toolInfo?.id) update({ progress });
});
