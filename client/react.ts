// `chapplin/react`: hooks for React.

import { useMemo, useSyncExternalStore } from "react";
import { createHooks } from "./core/hooks.ts";

export { getApp as useApp } from "./core/app.ts";

export const { useToolCall, useToolCalls, useViewState, useHostContext } = createHooks({
  useMemo,
  useStore: (store) => useSyncExternalStore(store.subscribe, store.get),
});
