// @ts-check
// Projects on the TypeScript chapplin, from npm.

import path from "node:path";
import { filesFor, writeFiles } from "../support/files.mjs";
import { install, typescriptTool, viewMarkup } from "./project.mjs";

export const PACKAGES = {
  "@babel/core": "7.29.21",
  "@modelcontextprotocol/ext-apps": "1.7.5",
  "@modelcontextprotocol/sdk": "1.32.3",
  "@preact/preset-vite": "2.10.6",
  "@vitejs/plugin-react": "5.2.0",
  chapplin: "1.3.1",
  preact: "10.29.8",
  react: "19.3.1",
  "react-dom": "19.3.1",
  // Under Vite 8.4.5 it fails to build a view.
  vite: "7.3.8",
  zod: "4.6.7",
};

/** A server for each request, as its manual asks. */
const MAIN = `import { register } from "chapplin:register";
import http from "node:http";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";

http.createServer(async (request, response) => {
  const server = new McpServer({ name: "bench", version: "0.1.0" });
  register(server);
  const transport = new StreamableHTTPServerTransport({ enableJsonResponse: true });
  response.on("close", () => server.close());
  await server.connect(transport);
  await transport.handleRequest(request, response);
}).listen(Number(process.env.PORT), "127.0.0.1");
`;

/** @param {string} ui */
function viteConfig(ui) {
  const plugin = { preact: "@preact/preset-vite", react: "@vitejs/plugin-react" }[ui];
  return `import { chapplin } from "chapplin/vite";
${plugin ? `import ui from "${plugin}";` : ""}
export default { plugins: [${plugin ? `ui(), chapplin({ target: "${ui}" })` : "chapplin({})"}] };
`;
}

/**
 * With a `ui`, every tool has a view.
 * @param {number} tools
 * @returns {Promise<import("./project.mjs").ViewProject>}
 */
export async function original(tools, ui = "none") {
  const { folder, node } = await install("original", PACKAGES);
  const root = path.join(folder, `${tools}-${ui}`);
  const vite = [node, path.join(folder, "node_modules/vite/bin/vite.js")];

  /** @param {number} index */
  function tool(index, extra = 0, text = `view ${index}`) {
    const source = `import { defineTool${ui === "none" ? "" : ", defineApp"} } from "chapplin";
${typescriptTool(index, extra)}
export const tool = defineTool({
  name: "add_${index}",
  config: { description: "Add two amounts", inputSchema: input, outputSchema: output },
  handler: add,
});
`;
    if (ui === "none") return { [`tools/add_${index}.ts`]: source };
    const app = `export const app = defineApp<typeof tool>({
  config: { appInfo: { name: "bench", version: "0.1.0" } },
  ui: () => ${viewMarkup(text)},
});
`;
    return { [`tools/add_${index}.tsx`]: source + app };
  }

  const jsx = { jsx: "react-jsx", jsxImportSource: ui };
  writeFiles(root, {
    "package.json": JSON.stringify({ name: "bench", type: "module", dependencies: PACKAGES }),
    "tsconfig.json": JSON.stringify({ compilerOptions: ui === "none" ? {} : jsx }),
    "vite.config.ts": viteConfig(ui),
    "src/index.ts": MAIN,
    ...filesFor(tools, tool),
  });
  return {
    root,
    editHandler: (extra) => writeFiles(root, tool(0, extra)),
    editView: (text) => writeFiles(root, tool(0, 0, text)),
    build: { argv: [...vite, "build"], cwd: root },
    dev: (port) => ({
      argv: [...vite, "--host", "127.0.0.1", "--port", `${port}`, "--strictPort"],
      cwd: root,
    }),
    serve: (port) => ({
      argv: [node, "dist/index.js"],
      cwd: root,
      env: { NODE_ENV: "production", PORT: `${port}` },
    }),
  };
}
