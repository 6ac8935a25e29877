// The host's notifications, as the view's props and as events.

import type { AppEventMap } from "@modelcontextprotocol/ext-apps";
import type { Params } from "./bridge.ts";
import { errorOf, restore } from "./result.ts";
import { endpoint, greeting } from "./session.ts";
import { createStore } from "./store.ts";
import type { HostContext, ToolResult, ViewProps } from "./types.ts";

export interface EventMap extends AppEventMap {
  toollistchanged: Params;
  resourcelistchanged: Params;
  promptlistchanged: Params;
}

export type Listener<Name extends keyof EventMap> = (params: EventMap[Name]) => void;

const BEFORE_RESULT = { output: undefined, pending: true, error: undefined, cancelled: undefined };

export const props = createStore<ViewProps>({
  ...BEFORE_RESULT,
  partialInput: undefined,
  input: undefined,
  hostContext: undefined,
});

const listeners = new Map<string, Set<(params: never) => void>>();

/** Adds a listener, and tells it at once what it has missed. */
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

function emit(name: keyof EventMap, params: object, change: Partial<ViewProps>): void {
  // A listener that the new props make a component add is told by the replay, and not again here.
  const earlier = [...(listeners.get(name) ?? [])];
  // One failure is shown, and keeps nobody else from hearing.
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

greeting.subscribe(() => hostContextChanged(greeting.get()?.hostContext ?? {}));
on("host-context-changed", hostContextChanged);

on("tool-input-partial", (params) => {
  const partialInput = { arguments: params.arguments ?? {} };
  emit("toolinputpartial", partialInput, { partialInput });
});

on("tool-input", (params) => {
  const input = { arguments: params.arguments ?? {} };
  // A second input is a new call in the same frame, to which the old result does not belong.
  const reset = props.get().input && BEFORE_RESULT;
  emit("toolinput", input, { ...reset, partialInput: undefined, input });
});

on("tool-result", (params) => {
  const output = restore(params as Partial<ToolResult>);
  const error = errorOf(output);
  emit("toolresult", output, { output, error, pending: false, cancelled: undefined });
});

on("tool-cancelled", (cancelled) =>
  emit("toolcancelled", cancelled, { cancelled, pending: false }),
);

for (const kind of ["tool", "resource", "prompt"] as const) {
  endpoint.notifications.set(`notifications/${kind}s/list_changed`, (params) =>
    emit(`${kind}listchanged`, params, {}),
  );
}
