// Runs the simulated editor, and with it a command that is given its port.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { SimulatedEditor } from "./editor.mjs";
import { parameter } from "./tool.mjs";

const USAGE = `Usage: node main.mjs [--in-band] [COMMAND...]

Runs a simulated Unity Editor on UNITY_TCP_PORT, or else on a free port, and COMMAND with that
variable set. It announces things by push, or with --in-band as released editors do.`;

/** @type {import("./tool.mjs").Tool} */
const COUNT_OBJECTS = {
  description: "Count the objects that have a component",
  gate: "allowThirdPartyTools",
  parameters: { Component: parameter("Such as Rigidbody", "Transform") },
  run: ({ Component }, { project }) => ({
    Count: project.scene.filter((object) => object.components.includes(Component)).length,
  }),
};

/** @type {Record<string, [help: string, act: (editor: SimulatedEditor) => unknown]>} */
const ACTIONS = {
  reload: ["reload the domain, for three seconds", (editor) => editor.reload()],
  stop: ["stop the server, as a user would", (editor) => editor.stop()],
  quit: ["quit the editor", (editor) => editor.quit()],
  start: ["come back after stop or quit", (editor) => editor.start()],
  allow: [
    "turn on all three security settings",
    (editor) => {
      editor.security.enableTestsExecution = true;
      editor.security.allowMenuItemExecution = true;
      editor.security.allowThirdPartyTools = true;
      editor.toolsChanged();
    },
  ],
  add: [
    "add the custom tool count-objects",
    (editor) => {
      editor.tools.set("count-objects", COUNT_OBJECTS);
      editor.toolsChanged();
    },
  ],
};
const HELP = Object.entries(ACTIONS).map(([word, [help]]) => `\n  ${word.padEnd(8)}${help}`);

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message, code = 1) {
  console.error(message);
  process.exit(code);
}

const words = process.argv.slice(2);
const inBand = words[0] === "--in-band";
const [command, ...args] = words.slice(inBand ? 1 : 0);
if (command?.startsWith("-")) fail(USAGE, ["-h", "--help"].includes(command) ? 0 : 2);

const port = Number(process.env.UNITY_TCP_PORT ?? 0);
const editor = new SimulatedEditor({ port, dialect: inBand ? "in-band" : "push" });
/** @param {Error} error */
const cannotListen = (error) => fail(`error: ${error.message}; choose another UNITY_TCP_PORT`);
await editor.start().catch(cannotListen);
console.error(`A simulated Unity Editor is on port ${editor.port}. Type a word:${HELP.join("")}\n`);

if (command) {
  const env = { ...process.env, UNITY_TCP_PORT: String(editor.port) };
  const child = spawn(command, args, { env, stdio: ["ignore", "inherit", "inherit"] });
  child.on("error", (error) => fail(`error: cannot run ${command}: ${error.message}`));
  child.on("exit", (code) => process.exit(code ?? 1));
  // The terminal sends Ctrl-C to the command as well, so this only has to outlast it.
  process.on("SIGINT", () => {});
  process.on("SIGTERM", () => child.kill());
}

for await (const line of createInterface({ input: process.stdin })) {
  const word = line.trim();
  if (Object.hasOwn(ACTIONS, word))
    await Promise.resolve(ACTIONS[word][1](editor)).catch(cannotListen);
  else console.error(`The words are:${HELP.join("")}`);
}
