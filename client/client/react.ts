// `chapplin/client/react`: mounts a React view.

import { createElement, type FunctionComponent } from "react";
import { createRoot } from "react-dom/client";
import { props } from "../core/events.ts";
import { start } from "../core/start.ts";
import type { AppDefinition, ToolTypes, ViewProps } from "../core/types.ts";

/** Returns the function that unmounts the view. */
export function init<Tool extends ToolTypes>(app: AppDefinition<Tool>): () => void {
  const root = createRoot(start(app.config), import.meta.env.DEV ? { onUncaughtError } : {});
  const draw = () =>
    root.render(createElement(app.ui as FunctionComponent<ViewProps>, props.get()));
  const unsubscribe = props.subscribe(draw);
  draw();
  return () => {
    unsubscribe();
    root.unmount();
  };
}

/** The stack of an error that React itself raises has no frame of the view's own. */
function onUncaughtError(error: unknown, info: { componentStack?: string | undefined }): void {
  if (error instanceof Error) error.stack += info.componentStack ?? "";
  reportError(error);
}
