// The official TypeScript clients, in each protocol era that they speak.

import * as v2 from "@modelcontextprotocol/client";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const info = { name: "chapplin-tests", version: "1.0.0" };

function era(name, Client, Transport, elicitation, options) {
  return {
    name,
    transport: (url, options) => new Transport(new URL(url), options),
    /** A client for the length of a test. With `answer`, it can be shown forms. */
    client(t, answer) {
      const capabilities = answer ? { elicitation: { form: {} } } : {};
      const client = new Client(info, { capabilities, ...options });
      if (answer) client.setRequestHandler(elicitation, ({ params }) => answer(params));
      t.after(() => client.close());
      return client;
    },
    async connect(t, url, { answer, ...options } = {}) {
      const client = this.client(t, answer);
      await client.connect(this.transport(url, options));
      return client;
    },
  };
}

export const ERA_2025 = era("2025", Client, StreamableHTTPClientTransport, ElicitRequestSchema);
export const ERA_2026 = era(
  "2026",
  v2.Client,
  v2.StreamableHTTPClientTransport,
  "elicitation/create",
  { versionNegotiation: { mode: { pin: "2026-07-28" } } },
);
export const ERAS = [ERA_2025, ERA_2026];
