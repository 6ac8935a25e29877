// `chapplin/client/preact`: mounts a Preact view.

import { type FunctionComponent, h, render } from "preact";
import { props } from "../core/events.ts";
import { start } from "../core/start.ts";
import type { AppDefinition, ToolTypes, ViewProps } from "../core/types.ts";

/** Returns the function that unmounts the view. */
export function init<Tool extends ToolTypes>(app: AppDefinition<Tool>): () => void {
  const root = start(app.config);
  const draw = () => render(h(app.ui as FunctionComponent<ViewProps>, props.get()), root);
  const unsubscribe = props.subscribe(draw);
  draw();
  return () => {
    unsubscribe();
    render(null, root);
  };
}
