// State that the host keeps for the view where it can, and that lives in the frame where it cannot.

import { getApp } from "./app.ts";
import { asJson, handshake, hasHost, whenConnected } from "./session.ts";
import { createStore } from "./store.ts";

/** Takes the members to change, or a function from the current state to them. */
export type SetViewState<State> = (
  change: Partial<State> | ((state: State) => Partial<State>),
) => void;

/** One object for the whole view. Each hook merges it into its own initial state. */
export const viewState = createStore<object>({});

/** ChatGPT's own API for view state. It shows the model all but `privateContent`. */
interface OpenAi {
  widgetState?: { privateContent?: object } | null;
  setWidgetState?(state: { privateContent: object }): unknown;
}
const openAi = () => (window as { openai?: OpenAi }).openai;

// The host sends the saved state once, in the handshake.
const restore = () =>
  viewState.set(
    handshake.get()?.hostContext?.viewState ?? openAi()?.widgetState?.privateContent ?? {},
  );
handshake.subscribe(restore);
restore();

export function viewStateSetter<State extends object>(initial: State): SetViewState<State> {
  const set: SetViewState<State> = (change) => {
    // A change before the handshake ends would overwrite the saved state, which comes with it.
    if (hasHost && !handshake.get()) return void whenConnected().then(() => set(change));
    const saved = viewState.get();
    const members = typeof change === "function" ? change({ ...initial, ...saved }) : change;
    const state = { ...saved, ...members };
    viewState.set(state);
    save(state).catch((error) => console.warn("The view's state was not saved:", error));
  };
  return set;
}

async function save(state: Record<string, unknown>) {
  const capability = getApp().getHostCapabilities()?.viewState;
  if (!capability) await openAi()?.setWidgetState?.({ privateContent: asJson(state) });
  else if (!capability.readOnly) await getApp().setViewState(state);
}
