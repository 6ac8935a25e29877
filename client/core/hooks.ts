// The hooks, once, for the three frameworks that have them.

import { props } from "./events.ts";
import type { Store } from "./store.ts";
import {
  createToolCallStore,
  createToolCallsStore,
  type ToolCall,
  type ToolCalls,
} from "./tool-call.ts";
import type { HostContext, ToolName } from "./types.ts";
import { type SetViewState, viewState, viewStateSetter } from "./view-state.ts";

interface Framework {
  useMemo<T>(create: () => T, dependencies: unknown[]): T;
  useStore<T>(store: Store<T>): T;
}

export function createHooks({ useMemo, useStore }: Framework) {
  return {
    /** Calls a tool of the server, with pending and error state. */
    useToolCall<Name extends ToolName>(name: Name): ToolCall<Name> {
      return useStore(useMemo(() => createToolCallStore(name), [name]));
    },

    /** Calls several tools, with one pending and error state for them all. */
    useToolCalls(): ToolCalls {
      return useStore(useMemo(createToolCallsStore, []));
    },

    /** Like `useState`, for an object that the host gives back when it opens the view again. */
    useViewState<State extends object>(initial: State): [State, SetViewState<State>] {
      const first = useMemo(() => initial, []);
      const saved = useStore(viewState);
      return [
        useMemo(() => ({ ...first, ...saved }), [first, saved]),
        useMemo(() => viewStateSetter(first), [first]),
      ];
    },

    /** `props.hostContext`, in any component. */
    useHostContext(): HostContext | undefined {
      return useStore(props).hostContext;
    },
  };
}

/** React's `useSyncExternalStore`, as far as a renderer that never pauses needs it. */
export function createUseStore(
  useState: (initial: object) => [object, (value: object) => void],
  useLayoutEffect: (effect: () => () => void, dependencies: unknown[]) => void,
): Framework["useStore"] {
  // biome-ignore lint/correctness/noComponentHookFactories: it is made once, as a module loads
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
