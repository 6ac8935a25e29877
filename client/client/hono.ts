// `chapplin/client/hono`: mounts a `hono/jsx/dom` view.

import { ErrorBoundary, jsx, render, useLayoutEffect, useState } from "hono/jsx/dom";
import { props } from "../core/events.ts";
import { createUseStore } from "../core/hooks.ts";
import { start } from "../core/start.ts";
import { createStore, type Store } from "../core/store.ts";
import type { AppDefinition, ToolTypes } from "../core/types.ts";

type Component = Parameters<typeof jsx>[0];

const useStore = createUseStore(useState, useLayoutEffect);

/** Returns the function that unmounts the view. */
export function init<Tool extends ToolTypes>(app: AppDefinition<Tool>): () => void {
  const mounted = createStore(true);
  const children = jsx(Root as Component, { ui: app.ui, mounted });
  // Outside a boundary, Hono drops an exception of any render but the first silently.
  const onError = (error: unknown) => reportError(error);
  const fallback = jsx("span", {});
  render(jsx(ErrorBoundary as Component, { children, onError, fallback }), start(app.config));
  return () => mounted.set(false);
}

/** A second `render` would start afresh and lose all state, so a component follows the props. */
function Root({ ui, mounted }: { ui: Component; mounted: Store<boolean> }) {
  const current = useStore(props);
  return useStore(mounted) ? jsx(ui, { ...current }) : null;
}
