// `chapplin/client/hono`: mounts a `hono/jsx/dom` view.

import { ErrorBoundary, jsx, render, useLayoutEffect, useState } from "hono/jsx/dom";
import { props } from "../core/events.ts";
import { createUseStore } from "../core/hooks.ts";
import { start } from "../core/start.ts";
import type { AppDefinition, ToolTypes } from "../core/types.ts";

type Component = Parameters<typeof jsx>[0];

const useStore = createUseStore(useState, useLayoutEffect);

export function init<Tool extends ToolTypes>(app: AppDefinition<Tool>): void {
  const children = jsx(Root as Component, { ui: app.ui });
  // Outside a boundary, Hono drops an exception of any render but the first without a word.
  const onError = (error: unknown) => reportError(error);
  const fallback = jsx("span", {});
  render(jsx(ErrorBoundary as Component, { children, onError, fallback }), start(app.config));
}

/** A second `render` would start afresh and lose all state, so a component follows the props. */
function Root({ ui }: { ui: Component }) {
  return jsx(ui, { ...useStore(props) });
}
