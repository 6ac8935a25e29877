// Clients that try to fill or hold up a server over HTTP. Each is bounded in count, and gives its sockets.

import { inEra, postText, rawSocket, toolCall } from "./support.mjs";

const MIB = 1 << 20;
const ERAS = [2025, 2026];

async function many(count, open) {
  const sockets = [];
  for (let from = 0; from < count; from += 25) {
    const batch = Array.from({ length: Math.min(25, count - from) }, (_, at) => open(from + at));
    sockets.push(...(await Promise.all(batch)));
  }
  return sockets;
}

/** Sends all of `messages` over one connection, and waits for as many responses. */
async function pipelined(url, messages) {
  const last = postText({ headers: { connection: "close" }, body: "{}" });
  const socket = await rawSocket(url, messages.map((it) => postText(it)).join("") + last);
  await socket.ended;
  return socket;
}

const longUri = (index) => `file://${index}/${"u".repeat(8000)}`;

export const MISBEHAVIOURS = {
  "bodies of tiny values": (url) => {
    const lists = [`${"0,".repeat(2_000_000)}0`, `${"{},".repeat(99_000)}{}`];
    return many(16, (index) => {
      const { headers, body } = toolCall(ERAS[index % 2], "hold", { list: "LIST" });
      const text = JSON.stringify(body).replace('"LIST"', `[${lists[(index >> 1) % 2]}]`);
      return rawSocket(url, postText({ headers, body: text }));
    });
  },
  "half-sent bodies": (url) => {
    const text = Buffer.from(postText({ body: " ".repeat(3.9 * MIB) }, 4 * MIB));
    return many(100, () => rawSocket(url, text));
  },
  "half-sent headers and idle connections": (url) => {
    const head = `POST /mcp HTTP/1.1\r\nhost: localhost\r\nx-padding: ${"p".repeat(30_000)}`;
    return many(2500, (index) => rawSocket(url, index % 2 ? head : ""));
  },
  "unread results": (url) =>
    many(60, (index) => {
      const call = toolCall(ERAS[index % 2], "large", { amount: 8 * MIB });
      return rawSocket(url, postText(call), { read: false });
    }),
  "invented sessions with subscriptions": (url) =>
    many(20, (session) => {
      const subscribe = (_, index) =>
        inEra(2025, "resources/subscribe", { uri: longUri(index) }, `subscriber${session}`);
      return pipelined(url, Array.from({ length: 256 }, subscribe));
    }),
  "streams with long lists of resources": (url) => {
    const resourceSubscriptions = Array.from({ length: 256 }, (_, index) => longUri(index));
    const listen = inEra(2026, "subscriptions/listen", {
      notifications: { resourceSubscriptions },
    });
    return many(30, () => rawSocket(url, postText(listen)));
  },
  "a session for each log level": async (url) => {
    const set = (_, index) => inEra(2025, "logging/setLevel", { level: "info" }, `level${index}`);
    return [await pipelined(url, Array.from({ length: 10_100 }, set))];
  },
  "unanswered questions": (url) =>
    many(1100, (index) => rawSocket(url, postText(toolCall(2025, "ask", {}, `asked${index}`)))),
  // Calls that never end look like any other, so only the address can tell this client apart.
  "calls that never end": (url) =>
    many(1100, (index) => {
      const call = toolCall(ERAS[index % 2], "hold", {}, "holder");
      return rawSocket(url, postText(call), { localAddress: "127.0.0.2" });
    }),
};
