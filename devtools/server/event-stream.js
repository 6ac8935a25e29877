// Reads server-sent events from a response body, which `EventSource` cannot do for a POST.

/**
 * Yields the data of each event that has any.
 * @param {ReadableStream<Uint8Array>} body
 */
export async function* readEvents(body) {
  const reader = body.getReader();
  const decoder = new TextDecoder();
  let unfinished = "";
  /** @type {string[]} */
  let data = [];
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      // Only the new text is searched, so a long line costs no more than its length.
      const lines = decoder.decode(chunk.value, { stream: true }).split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop() ?? "";
      for (const line of lines.map((text) => text.replace(/\r$/, ""))) {
        if (line.startsWith("data:")) data.push(line.replace(/^data: ?/, ""));
        if (line !== "") continue;
        const text = data.join("\n");
        data = [];
        if (text) yield text;
      }
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}
