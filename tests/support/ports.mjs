// Ports on loopback, chosen by the system.

import { once } from "node:events";
import net from "node:net";

/** Has a Node server listen for the length of a test, and gives its port. */
export async function listen(t, server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    server.closeAllConnections();
  });
  return server.address().port;
}

/** For a program that must know its port before it starts. */
export async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}
