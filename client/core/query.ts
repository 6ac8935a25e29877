// A read-only tool's result, fetched again whenever its arguments change.

import { NO_ERROR } from "./result.ts";
import { whenConnected } from "./session.ts";
import { createStore } from "./store.ts";
import { attempt, type ToolCall } from "./tool-call.ts";
import type { ToolName } from "./types.ts";

/** The names, with spaces between them. Only chapplin's bundler defines it. */
declare const CHAPPLIN_READ_ONLY: string | undefined;

export interface ToolQuery<Name extends ToolName> extends Omit<ToolCall<Name>, "call"> {
  /** Fetches again with the same arguments. */
  readonly refetch: () => Promise<void>;
}

export function createQuery<Name extends ToolName>(name: Name) {
  if (typeof CHAPPLIN_READ_ONLY === "string" && !CHAPPLIN_READ_ONLY.split(" ").includes(name)) {
    throw new Error(`A query runs by itself, so the tool \`${name}\` must be \`.read_only()\``);
  }
  const empty = { ...NO_ERROR, refetch, pending: false, progress: undefined };
  const store = createStore<ToolQuery<Name>>({ ...empty, result: undefined, data: undefined });
  let json: string | undefined;
  let controller: AbortController | undefined;

  async function refetch() {
    controller?.abort();
    controller = new AbortController();
    const { signal } = controller;
    const update = (change: Partial<ToolQuery<Name>>) =>
      signal.aborted || store.set({ ...store.get(), ...change });
    if (json === undefined) return void update({ ...empty, result: undefined, data: undefined });
    update({ ...empty, pending: true });
    // Saved view state comes with the handshake, and may change the arguments before they are sent.
    await Promise.allSettled([whenConnected()]);
    await new Promise((resolve) => setTimeout(resolve));
    if (signal.aborted) return;
    const { result, ...failure } = await attempt(name, JSON.parse(json), {
      signal,
      onprogress: (progress) => update({ progress }),
    });
    update({ ...empty, ...failure, result, data: result?.structuredContent });
  }

  /** Takes the arguments as JSON, or `undefined` to fetch nothing. */
  function follow(next: string | undefined): void {
    if (next === json) return;
    json = next;
    refetch();
  }

  return { store, follow };
}
