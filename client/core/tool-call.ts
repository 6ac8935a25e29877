// The state of the calls that one component makes, to one tool or to several.

import { getApp } from "./app.ts";
import { errorOf, messageOf } from "./result.ts";
import { createStore, type Store } from "./store.ts";
import type { NeedsNoInput, RequestOptions, ToolName, ToolNamed, ToolResult } from "./types.ts";

type CallParameters<Name extends ToolName> =
  NeedsNoInput<Name> extends true
    ? [input?: ToolNamed<Name>["input"], options?: RequestOptions]
    : [input: ToolNamed<Name>["input"], options?: RequestOptions];
type Outcome<Name extends ToolName> = ToolResult<ToolNamed<Name>> | undefined;

export interface ToolCall<Name extends ToolName> {
  /** Calls the tool, and never rejects: a failure is in `error`, and resolves to `undefined`. */
  readonly call: (...parameters: CallParameters<Name>) => Promise<Outcome<Name>>;
  readonly pending: boolean;
  /** Why the latest call failed, whether in the tool or on the way there. */
  readonly error: string | undefined;
  /** The latest good result. It stays while another call runs or fails. */
  readonly result: ToolResult<ToolNamed<Name>> | undefined;
  /** The `structuredContent` of `result`. */
  readonly data: ToolNamed<Name>["output"] | undefined;
}

export interface ToolCalls {
  /** Calls any tool, and never rejects: a failure is in `error`, and resolves to `undefined`. */
  readonly call: <Name extends ToolName>(
    name: Name,
    ...parameters: CallParameters<Name>
  ) => Promise<Outcome<Name>>;
  /** Whether any of the calls is under way. */
  readonly pending: boolean;
  /** The latest failure. The next call clears it. */
  readonly error: string | undefined;
}

/** Where calls overlap, the state is that of the one made last. */
export function createToolCallStore<Name extends ToolName>(name: Name): Store<ToolCall<Name>> {
  let calls = 0;

  async function call(input?: unknown, options?: RequestOptions) {
    const number = ++calls;
    const update = (change: Partial<ToolCall<Name>>) => {
      if (number === calls) store.set({ ...store.get(), ...change });
    };
    update({ pending: true, error: undefined });
    const { result, error } = await attempt(name, input, options);
    const outcome = error === undefined ? { result, data: result?.structuredContent } : { error };
    update({ pending: false, ...outcome });
    return result;
  }

  const store: Store<ToolCall<Name>> = createStore<ToolCall<Name>>({
    call,
    pending: false,
    error: undefined,
    result: undefined,
    data: undefined,
  });
  return store;
}

/** These calls do different things, so a later one does not hide the failure of an earlier one. */
export function createToolCallsStore(): Store<ToolCalls> {
  let running = 0;

  async function call<Name extends ToolName>(
    name: Name,
    input?: unknown,
    options?: RequestOptions,
  ) {
    running++;
    store.set({ call, pending: true, error: undefined });
    const { result, error } = await attempt(name, input, options);
    store.set({ call, pending: --running > 0, error: error ?? store.get().error });
    return result;
  }

  const store: Store<ToolCalls> = createStore<ToolCalls>({
    call,
    pending: false,
    error: undefined,
  });
  return store;
}

async function attempt<Name extends ToolName>(
  name: Name,
  input: unknown,
  options: RequestOptions | undefined,
): Promise<{ result?: ToolResult<ToolNamed<Name>>; error?: string }> {
  try {
    const result = await getApp().callServerTool<Name>(
      { name, arguments: input } as never,
      options,
    );
    const error = errorOf(result);
    return error === undefined ? { result } : { error };
  } catch (thrown) {
    return { error: messageOf(thrown) };
  }
}
