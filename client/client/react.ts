// `chapplin/client/react`: mounts a React view.

import { createElement, type FunctionComponent } from "react";
import { createRoot } from "react-dom/client";
import { props } from "../core/events.ts";
import { start } from "../core/start.ts";
import type { AppDefinition, ToolTypes, ViewProps } from "../core/types.ts";

export function init<Tool extends ToolTypes>(app: AppDefinition<Tool>): void {
  const root = createRoot(start(app.config));
  const draw = () =>
    root.render(createElement(app.ui as FunctionComponent<ViewProps>, props.get()));
  props.subscribe(draw);
  draw();
}
