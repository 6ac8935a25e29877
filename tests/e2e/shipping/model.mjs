// A scripted model on loopback, and a real host that is run against it. Prints what the model was
// offered and told, as JSON. With SERVER, that program serves HTTP meanwhile.
// Usage: node model.mjs codex|gemini SCRIPT CALLS_AS_JSON [SERVER]

import { once } from "node:events";
import http from "node:http";
import { attempt, start } from "../../support/process.mjs";

const [hostName, script, calls, program] = process.argv.slice(2);
const waiting = JSON.parse(calls);
const seen = { offered: [], results: [] };

const HOSTS = {
  codex: {
    args: (origin) => [
      ...["exec", "--skip-git-repo-check", "-c", "model=scripted", "-c", "model_provider=local"],
      ...["-c", `model_providers.local={name="local",base_url="${origin}",wire_api="responses"}`],
      "Go",
    ],
    tools: ({ tools = [] }) =>
      tools.flatMap((it) => it.tools?.map(({ name }) => ({ namespace: it.name, name })) ?? [it]),
    results: ({ input }) =>
      input.filter((it) => it.type === "function_call_output").map((it) => it.output),
    answer(tool, args, id) {
      const item = tool
        ? { type: "function_call", call_id: id, ...tool, arguments: JSON.stringify(args) }
        : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done" }] };
      return [
        { type: "response.created", response: { id } },
        { type: "response.output_item.done", item },
        { type: "response.completed", response: { id } },
      ];
    },
  },
  gemini: {
    args: () => ["-m", "gemini-2.5-flash", "-p", "Go"],
    env: (origin) => ({ GEMINI_API_KEY: "none", GOOGLE_GEMINI_BASE_URL: origin }),
    tools: ({ tools = [] }) => tools.flatMap((it) => it.functionDeclarations ?? []),
    results: ({ contents }) =>
      contents.flatMap((it) => it.parts).flatMap((it) => it.functionResponse?.response ?? []),
    answer(tool, args) {
      const part = tool ? { functionCall: { name: tool.name, args } } : { text: "Done" };
      return [
        { candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] },
      ];
    },
  },
};
const host = HOSTS[hostName];

/** As a model would, it waits for a call that is still running before it makes the next. */
function nextCall() {
  const last = seen.results.at(-1)?.replaceAll("\\", "") ?? "";
  const taskId = last.includes("wait_for_task") && last.match(/taskId\W+([\w-]+)/)?.[1];
  return taskId ? ["wait_for_task", { taskId }] : (waiting.shift() ?? []);
}

const model = http.createServer(async (request, response) => {
  const text = Buffer.concat(await request.toArray()).toString();
  const tools = text ? host.tools(JSON.parse(text)) : [];
  if (tools.length === 0) return response.writeHead(404).end();
  seen.offered = tools.map((it) => it.name);
  seen.results = host.results(JSON.parse(text)).map((it) => JSON.stringify(it));
  const [name, args] = nextCall();
  const tool = name && tools.find((it) => it.name?.endsWith(name));
  const events = host.answer(tool, args, `call_${seen.results.length}`);
  response.setHeader("content-type", "text/event-stream");
  response.end(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
});
await once(model.listen(0, "127.0.0.1"), "listening");
const origin = `http://127.0.0.1:${model.address().port}`;
const server = program && start(program, []);
await server?.printed(/listening on/);
const ran = await attempt(process.execPath, [script, ...host.args(origin)], {
  env: host.env?.(origin),
});
await server?.stop();
model.close().closeAllConnections();
console.log(JSON.stringify({ ...seen, code: ran.code, log: ran.stdout + ran.stderr }));
