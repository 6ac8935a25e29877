// `chapplin/client/hono`: mounts a `hono/jsx/dom` view.

import { jsx, render, useLayoutEffect, useState } from "hono/jsx/dom";
import { props } from "../core/events.ts";
import { createUseStore } from "../core/hooks.ts";
import { start } from "../core/start.ts";
import type { AppDefinition, ToolTypes } from "../core/types.ts";

type Component = Parameters<typeof jsx>[0];

const useStore = createUseStore(useState, useLayoutEffect);

export function init<Tool extends ToolTypes>(app: AppDefinition<Tool>): void {
  render(jsx(Root as Component, { ui: app.ui }), start(app.config));
}

/** A second `render` would start afresh and lose all state, so a component follows the props. */
function Root({ ui }: { ui: Component }) {
  return jsx(ui, { ...useStore(props) });
}
