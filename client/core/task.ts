// A long-running tool may answer with a task id in place of its result.

import { restore } from "./result.ts";
import { request } from "./session.ts";
import type { RequestOptions, ToolResult } from "./types.ts";

/** The id in a "still running" result, whose `_meta` a host may remove, or in a task itself. */
export function taskOf(result: Partial<ToolResult>): string | undefined {
  const { _meta, structuredContent } = result;
  return (Object(_meta)["chapplin/task"] ?? Object(structuredContent).stillRunning ?? result)
    .taskId;
}

/** The tool's own result: `result` itself, or what its task ends with. */
export async function finalResult(result: Partial<ToolResult>, options: RequestOptions) {
  for (let taskId = taskOf(result); taskId; taskId = taskOf(result)) {
    const send = (name: string, options?: RequestOptions) =>
      request<ToolResult>("tools/call", { name, arguments: { taskId } }, options);
    result = await send("wait_for_task", options).catch((error) => {
      // Cancelling the wait does not stop the task.
      if (options.signal?.aborted) send("cancel_task").catch(console.warn);
      throw error;
    });
  }
  return restore(result);
}
