// `chapplin/client/solid`: mounts a Solid view.

import { type Component, createComponent } from "solid-js";
import { render } from "solid-js/web";
import { props } from "../core/events.ts";
import { members, track } from "../core/reactive.ts";
import { start } from "../core/start.ts";
import type { AppDefinition, ToolTypes, ViewProps } from "../core/types.ts";

/** Returns the function that unmounts the view. */
export function init<Tool extends ToolTypes>(app: AppDefinition<Tool>): () => void {
  const view = () => createComponent(app.ui as Component<ViewProps>, members(track(props)));
  return render(view, start(app.config));
}
