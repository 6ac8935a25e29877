// The state of the calls that one component makes, to one tool or to several.

import type { Progress } from "@modelcontextprotocol/client";
import { getApp } from "./app.ts";
import { errorOf, messageOf, NO_ERROR } from "./result.ts";
import { createStore, type Store } from "./store.ts";
import type {
  ErrorDetails,
  NeedsNoInput,
  RequestOptions,
  ToolName,
  ToolNamed,
  ToolResult,
} from "./types.ts";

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
  readonly errorDetails?: ErrorDetails | undefined;
  /** The latest progress report of the call that is pending. */
  readonly progress?: Progress | undefined;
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
  readonly errorDetails?: ErrorDetails | undefined;
}

/** Where calls overlap, the state is that of the one made last. */
export function createToolCallStore<Name extends ToolName>(name: Name): Store<ToolCall<Name>> {
  let calls = 0;

  async function call(input?: unknown, options?: RequestOptions) {
    const number = ++calls;
    const update = (change: Partial<ToolCall<Name>>) => {
      if (number === calls) store.set({ ...store.get(), ...change });
    };
    const onprogress = (progress: Progress) => {
      update({ progress });
      options?.onprogress?.(progress);
    };
    update({ ...NO_ERROR, pending: true, progress: undefined });
    const { result, ...failure } = await attempt(name, input, { ...options, onprogress });
    const outcome = result ? { result, data: result.structuredContent } : failure;
    update({ pending: false, progress: undefined, ...outcome });
    return result;
  }

  const store: Store<ToolCall<Name>> = createStore<ToolCall<Name>>({
    call,
    pending: false,
    ...NO_ERROR,
    progress: undefined,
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
    store.set({ call, pending: true, ...NO_ERROR });
    const { result, ...failure } = await attempt(name, input, options);
    store.set({ ...store.get(), pending: --running > 0, ...failure });
    return result;
  }

  const store: Store<ToolCalls> = createStore<ToolCalls>({ call, pending: false, ...NO_ERROR });
  return store;
}

export async function attempt<Name extends ToolName>(
  name: Name,
  input: unknown,
  options: RequestOptions | undefined,
): Promise<{ result?: Outcome<Name> } & Partial<Pick<ToolCalls, "error" | "errorDetails">>> {
  try {
    const result = await getApp().callServerTool<Name>(
      { name, arguments: input } as never,
      options,
    );
    return result.isError ? errorOf(result) : { result };
  } catch (thrown) {
    return { ...NO_ERROR, error: messageOf(thrown) };
  }
}
