// The hooks, once, for the three frameworks that have them. Each has a factory of its own, so that
// a view carries only those that it uses.
// biome-ignore-all lint/correctness/noComponentHookFactories: each is made once, as a module loads

import { props } from "./events.ts";
import { createQuery, type ToolQuery } from "./query.ts";
import type { Store } from "./store.ts";
import {
  createToolCallStore,
  createToolCallsStore,
  type ToolCall,
  type ToolCalls,
} from "./tool-call.ts";
import type { HostContext, ReadOnlyToolName, ToolName, ToolNamed } from "./types.ts";
import { type SetViewState, viewState, viewStateSetter } from "./view-state.ts";

export interface Framework {
  useState<T>(initial: () => T): [T, unknown];
  useLayoutEffect(effect: () => void, dependencies: unknown[]): void;
  useStore<T>(store: Store<T>): T;
}

export function toolCallHook({ useState, useStore }: Framework) {
  /** Calls a tool of the server, with pending and error state. */
  return function useToolCall<Name extends ToolName>(name: Name): ToolCall<Name> {
    return useStore(useKept(useState, name, () => createToolCallStore(name)));
  };
}

export function toolCallsHook({ useState, useStore }: Framework) {
  /** Calls several tools, with one pending and error state for them all. */
  return function useToolCalls(): ToolCalls {
    return useStore(useState(createToolCallsStore)[0]);
  };
}

export function toolQueryHook({ useState, useLayoutEffect, useStore }: Framework) {
  /** Calls a read-only tool now, and whenever `input` changes. With `undefined`, it waits. */
  return function useToolQuery<Name extends ReadOnlyToolName>(
    name: Name,
    input: ToolNamed<Name>["input"] | undefined,
  ): ToolQuery<Name> {
    const { store, follow } = useKept(useState, name, () => createQuery(name));
    const json = JSON.stringify(input);
    useLayoutEffect(() => follow(json), [follow, json]);
    return useStore(store);
  };
}

export function viewStateHook({ useState, useStore }: Framework) {
  /** Like `useState`, for an object that the host gives back when it opens the view again. */
  return function useViewState<State extends object>(initial: State): [State, SetViewState<State>] {
    const [[first, set]] = useState(() => [initial, viewStateSetter(initial)] as const);
    const saved = useStore(viewState);
    return [useKept(useState, saved, () => ({ ...first, ...saved })), set];
  };
}

export function hostContextHook({ useStore }: Framework) {
  /** `props.hostContext`, in any component. */
  return function useHostContext(): HostContext | undefined {
    return useStore(props).hostContext;
  };
}

/** `useMemo` for one key. The real one forgets its value at each hot update. */
function useKept<T>(useState: Framework["useState"], key: unknown, create: () => T): T {
  const [kept] = useState(() => ({ key, value: create() }));
  if (kept.key !== key) Object.assign(kept, { key, value: create() });
  return kept.value;
}

/** React's `useSyncExternalStore`, as far as a renderer that never pauses needs it. */
export function createUseStore(
  useState: (initial: object) => [object, (value: object) => void],
  useLayoutEffect: (effect: () => () => void, dependencies: unknown[]) => void,
): Framework["useStore"] {
  return function useStore(store) {
    const [, render] = useState({});
    const value = store.get();
    useLayoutEffect(() => {
      if (store.get() !== value) render({});
      return store.subscribe(() => render({}));
    }, [store]);
    return value;
  };
}
