// The official TypeScript client (sdk 1.x), connected for the length of a test.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

async function connect(t, transport) {
  const client = new Client({ name: "chapplin-tests", version: "1.0.0" });
  t.after(() => client.close());
  await client.connect(transport);
  return client;
}

export function connectHttp(t, url, options) {
  return connect(t, new StreamableHTTPClientTransport(new URL(url), options));
}

export function connectStdio(t, command, options) {
  const parameters = { command, args: ["--stdio"], stderr: "ignore", ...options };
  return connect(t, new StdioClientTransport(parameters));
}
