// Raw requests, for what the official clients hide or refuse to send.

import http from "node:http";

/** Resolves once the response's headers are in. `body` grows, and `ended` resolves at its end. */
export function send(url, { method = "POST", headers = {}, body } = {}) {
  const usual = {
    "content-type": "application/json",
    accept: "application/json, text/event-stream",
  };
  return new Promise((resolve, reject) => {
    const options = { method, headers: { ...usual, ...headers }, agent: false };
    const request = http.request(url, options, (response) => {
      const reply = {
        status: response.statusCode,
        headers: response.headers,
        body: "",
        ended: new Promise((done) => response.on("close", done)),
        close: () => request.destroy(),
        /** The last message, whether it came as JSON or as an event. */
        async message() {
          await reply.ended;
          return JSON.parse([...reply.body.matchAll(/^data: (.*)$/gm)].at(-1)?.[1] ?? reply.body);
        },
      };
      response.setEncoding("utf8").on("data", (text) => {
        reply.body += text;
      });
      resolve(reply);
    });
    request.on("error", reject).end(typeof body === "object" ? JSON.stringify(body) : body);
  });
}

let lastId = 0;

export function request(method, params) {
  return { jsonrpc: "2.0", id: ++lastId, method, params };
}

export function initialize(protocolVersion = "2025-11-25") {
  const clientInfo = { name: "wire", version: "1.0.0" };
  return request("initialize", { protocolVersion, capabilities: {}, clientInfo });
}

/** A call that reports progress, so that its response starts as soon as its handler does. */
export function hold(millis) {
  return request("tools/call", {
    name: "hold",
    arguments: { millis },
    _meta: { progressToken: 1 },
  });
}

/** Calls a tool as a 2025 client with no session, and gives the result. */
export async function call(url, name, args = {}) {
  const reply = await send(url, { body: request("tools/call", { name, arguments: args }) });
  return (await reply.message()).result;
}
