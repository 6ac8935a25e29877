// Reading a tool's result.

import type { ErrorDetails, ToolResult } from "./types.ts";

/** Some hosts pass on `content` alone. The server mirrors its output there as JSON text. */
export function restore(received: Partial<ToolResult>): ToolResult {
  const result = { ...received, content: received.content ?? [] };
  if (result.isError || result.structuredContent != null) return result;
  for (const text of texts(result)) {
    try {
      if (/^\s*\{/.test(text)) return { ...result, structuredContent: JSON.parse(text) };
    } catch {
      // It was only text that starts with a brace.
    }
  }
  return result;
}

export const NO_ERROR = { error: undefined, errorDetails: undefined };

export function errorOf(result: ToolResult) {
  if (!result.isError) return NO_ERROR;
  const errorDetails: ErrorDetails | undefined = Object(result._meta)["chapplin/error"];
  return { error: texts(result).join("\n") || "The tool failed", errorDetails };
}

export function messageOf(thrown: unknown): string {
  return (thrown instanceof Error && thrown.message) || String(thrown);
}

function texts(result: ToolResult): string[] {
  return result.content.flatMap((block) => (block.type === "text" ? [block.text] : []));
}
