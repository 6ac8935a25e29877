// The state of the calls that one component makes to one tool.

import { getApp } from "./app.ts";
import { errorOf, messageOf } from "./result.ts";
import { createStore, type Store } from "./store.ts";
import type { NeedsNoInput, RequestOptions, ToolName, ToolNamed, ToolResult } from "./types.ts";

export interface ToolCall<Name extends ToolName> {
  /** Calls the tool, and never rejects: a failure is in `error`, and resolves to `undefined`. */
  readonly call: (
    ...parameters: NeedsNoInput<Name> extends true
      ? [input?: ToolNamed<Name>["input"], options?: RequestOptions]
      : [input: ToolNamed<Name>["input"], options?: RequestOptions]
  ) => Promise<ToolResult<ToolNamed<Name>> | undefined>;
  readonly pending: boolean;
  /** Why the latest call failed, whether in the tool or on the way there. */
  readonly error: string | undefined;
  /** The latest good result. It stays while another call runs or fails. */
  readonly result: ToolResult<ToolNamed<Name>> | undefined;
  /** The `structuredContent` of `result`. */
  readonly data: ToolNamed<Name>["output"] | undefined;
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
    let result: ToolResult<ToolNamed<Name>> | undefined;
    let error: string | undefined;
    try {
      result = await getApp().callServerTool<Name>({ name, arguments: input } as never, options);
      error = errorOf(result);
    } catch (thrown) {
      error = messageOf(thrown);
    }
    const outcome = error === undefined ? { result, data: result?.structuredContent } : { error };
    update({ pending: false, ...outcome });
    return error === undefined ? result : undefined;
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
