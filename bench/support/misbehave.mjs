// @ts-check
// `node misbehave.mjs URL`: plays each misbehaving client of the tests against a server, one after another.

import { setTimeout as delay } from "node:timers/promises";
import { MISBEHAVIOURS } from "../../tests/e2e/limits/misbehaving.mjs";

for (const misbehave of Object.values(MISBEHAVIOURS)) {
  const sockets = await misbehave(process.argv[2]);
  await delay(1000);
  for (const socket of sockets) socket.destroy();
}
