// `chapplin/solid`: primitives for Solid.

import { type Accessor, createComputed, createMemo } from "solid-js";
import { props } from "./core/events.ts";
import { createQuery, type ToolQuery } from "./core/query.ts";
import { members, track } from "./core/reactive.ts";
import {
  createToolCallStore,
  createToolCallsStore,
  type ToolCall,
  type ToolCalls,
} from "./core/tool-call.ts";
import type { HostContext, ReadOnlyToolName, ToolName, ToolNamed } from "./core/types.ts";
import { type SetViewState, viewState, viewStateSetter } from "./core/view-state.ts";

export { getApp as useApp } from "./core/app.ts";

/** Calls a tool of the server, with pending and error state. Like props, do not destructure it. */
export function createToolCall<Name extends ToolName>(name: Name): ToolCall<Name> {
  return members(track(createToolCallStore(name)));
}

/** Calls several tools, with one pending and error state for them all. Do not destructure it. */
export function createToolCalls(): ToolCalls {
  return members(track(createToolCallsStore()));
}

/** Calls a read-only tool now, and whenever `input()` changes. With `undefined`, it waits. */
export function createToolQuery<Name extends ReadOnlyToolName>(
  name: Name,
  input: Accessor<ToolNamed<Name>["input"] | undefined>,
): ToolQuery<Name> {
  const { store, follow } = createQuery(name);
  createComputed(() => follow(JSON.stringify(input())));
  return members(track(store));
}

/** Like `createSignal`, for an object that the host gives back when it opens the view again. */
export function createViewState<State extends object>(
  initial: State,
): [Accessor<State>, SetViewState<State>] {
  const saved = track(viewState);
  return [createMemo(() => ({ ...initial, ...saved() })), viewStateSetter(initial)];
}

/** `props.hostContext`, in any component. */
export function useHostContext(): Accessor<HostContext | undefined> {
  const current = track(props);
  return createMemo(() => current().hostContext);
}
