// State that the host keeps for the view where it can, and that lives in the frame where it cannot.

import { getApp } from "./app.ts";
import { greeting, hasHost, whenConnected } from "./session.ts";
import { createStore } from "./store.ts";

/** Takes the members to change, or a function from the current state to them. */
export type SetViewState<State> = (
  change: Partial<State> | ((state: State) => Partial<State>),
) => void;

/** One object for the whole view. Each user lays it over an initial state of its own. */
export const viewState = createStore<object>({});

// The host sends it once, in the handshake.
greeting.subscribe(() => viewState.set(greeting.get()?.hostContext?.viewState ?? {}));

export function viewStateSetter<State extends object>(initial: State): SetViewState<State> {
  const set: SetViewState<State> = (change) => {
    // A change before the handshake ends would overwrite the saved state, which comes with it.
    if (hasHost && !greeting.get()) return void whenConnected().then(() => set(change));
    const saved = viewState.get();
    const members = typeof change === "function" ? change({ ...initial, ...saved }) : change;
    const state = { ...saved, ...members };
    viewState.set(state);
    const kept = getApp().getHostCapabilities()?.viewState;
    if (!kept || kept.readOnly) return;
    getApp()
      .setViewState(state)
      .catch((error) => console.warn("The view's state was not saved:", error));
  };
  return set;
}
