// @ts-check
// Projects on mcp-use, from npm.

import path from "node:path";
import { filesFor, range, writeFiles } from "../support/files.mjs";
import { install, typescriptTool } from "./project.mjs";

export const PACKAGES = {
  "mcp-use": "2.5.2",
  react: "19.3.1",
  "react-dom": "19.3.1",
  zod: "4.6.7",
};

/** @param {number[]} tools */
const main = (tools) => `import { MCPServer } from "mcp-use";
${tools.map((index) => `import add${index} from "./tools/add_${index}.ts";`).join("\n")}

const server = new MCPServer({ name: "bench", version: "0.1.0", logging: { enabled: false } });
${tools.map((index) => `add${index}(server);`).join("\n")}

export default server;
`;

/** @param {number} index */
const tool = (index, extra = 0) => ({
  [`tools/add_${index}.ts`]: `${typescriptTool(index, extra)}
const schemas = { inputSchema: z.object(input), outputSchema: z.object(output) };

export default (server) =>
  server.tool({ name: "add_${index}", description: "Add two amounts", ...schemas }, add);
`,
});

/**
 * @param {number} tools
 * @returns {Promise<import("./project.mjs").DevProject>}
 */
export async function mcpUse(tools) {
  const { folder, node } = await install("mcp-use", PACKAGES);
  const root = path.join(folder, `${tools}-none`);
  const cli = [node, path.join(folder, "node_modules/mcp-use/dist/bin.js")];
  const address = (/** @type {number} */ port) => ["--host", "127.0.0.1", "--port", `${port}`];
  writeFiles(root, {
    "package.json": JSON.stringify({ name: "bench", type: "module", dependencies: PACKAGES }),
    "tsconfig.json": "{}",
    "index.ts": main(range(tools)),
    ...filesFor(tools, tool),
  });
  return {
    root,
    editHandler: (extra) => writeFiles(root, tool(0, extra)),
    build: { argv: [...cli, "build"], cwd: root },
    dev: (port) => ({ argv: [...cli, "dev", "--no-open", ...address(port)], cwd: root }),
    serve: (port) => ({
      argv: [...cli, "start", ...address(port)],
      cwd: root,
      env: { NODE_ENV: "production" },
    }),
  };
}
