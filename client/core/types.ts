// The types that a view's author sees.

import type { Register } from "chapplin:register";
import type { ContentBlock, Implementation, Progress } from "@modelcontextprotocol/client";
import type { McpUiAppCapabilities, McpUiHostContext } from "@modelcontextprotocol/ext-apps";

export type HostContext = McpUiHostContext;

/** What the generator knows of one tool. */
export interface ToolTypes {
  input: unknown;
  output: unknown;
  meta: unknown;
}

export type ToolName = keyof Register["tools"] & string;
export type ToolNamed<Name extends ToolName> = Register["tools"][Name];

/** The tools whose definitions call `.read_only()`. */
export type ReadOnlyToolName = {
  [Name in ToolName]: ToolNamed<Name> extends { readOnly: true } ? Name : never;
}[ToolName];

/** What a handler gave its error with `.code()` and `.data()`. */
export interface ErrorDetails {
  code?: string;
  data?: unknown;
}

/** Whether a tool can be called without arguments. */
export type NeedsNoInput<Name extends ToolName> =
  Record<never, never> extends ToolNamed<Name>["input"] ? true : false;

/** A failed call has no `structuredContent` and not the tool's `_meta`. A host may remove either. */
export interface ToolResult<Tool extends ToolTypes = ToolTypes> {
  content: ContentBlock[];
  structuredContent?: Tool["output"];
  _meta?: Tool["meta"];
  isError?: boolean;
}

/** A value that the model is still writing: any member may be missing, any string cut short. */
export type Unfinished<T> = T extends string
  ? string
  : T extends readonly (infer Item)[]
    ? Unfinished<Item>[]
    : T extends object
      ? { [Key in keyof T]?: Unfinished<T[Key]> }
      : T;

/** The call that the view was opened for, as far as the host has told it. */
export interface ViewProps<Tool extends ToolTypes = ToolTypes> {
  /** The arguments so far, until `input` arrives. */
  readonly partialInput: { arguments: Unfinished<Tool["input"]> } | undefined;
  readonly input: { arguments: Tool["input"] } | undefined;
  readonly output: ToolResult<Tool> | undefined;
  /** True until the call has a result or is cancelled. */
  readonly pending: boolean;
  /** The message of a result with `isError`. */
  readonly error: string | undefined;
  readonly errorDetails?: ErrorDetails | undefined;
  /** The latest progress report, while the call is pending. */
  readonly progress?: Progress | undefined;
  readonly cancelled: { reason?: string } | undefined;
  readonly hostContext: HostContext | undefined;
}

export interface AppConfig {
  /** By default, the tool's name. */
  appInfo?: Implementation;
  capabilities?: McpUiAppCapabilities;
  options?: {
    /** Tell the host the content's height whenever it changes. On by default. */
    autoResize?: boolean;
    /** Ask for this height in pixels instead, whatever the content. */
    height?: number;
  };
}

export interface AppDefinition<Tool extends ToolTypes = ToolTypes> {
  config?: AppConfig;
  /** A component of the project's framework. */
  ui: (props: ViewProps<Tool>) => unknown;
}

export interface RequestOptions {
  /** Cancels the request. */
  signal?: AbortSignal;
  /** Milliseconds to wait for the answer or the next progress: a minute, or 11 for a tool call. */
  timeout?: number;
  onprogress?: (progress: Progress) => void;
}
