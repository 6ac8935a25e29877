// `chapplin`: what a view needs in any framework.

/// <reference path="./assets.d.ts" />

import type { AppDefinition, ToolTypes } from "./core/types.ts";

export { getApp, type HostApp } from "./core/app.ts";
export type { ToolQuery } from "./core/query.ts";
export type { ToolCall, ToolCalls } from "./core/tool-call.ts";
export type {
  AppConfig,
  AppDefinition,
  ErrorDetails,
  HostContext,
  ReadOnlyToolName,
  RequestOptions,
  ToolName,
  ToolResult,
  ViewProps,
} from "./core/types.ts";

/** Describes a view. Export the result as `app`, and give it the `tool` type of its Rust twin. */
export function defineApp<Tool extends ToolTypes = ToolTypes>(
  definition: AppDefinition<Tool>,
): AppDefinition<Tool> {
  return definition;
}
