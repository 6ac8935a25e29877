// A host for views, on ext-apps' own `AppBridge`: a sandboxed frame under the specification's CSP.

import path from "node:path";
import { build } from "esbuild";
import { repository } from "./paths.mjs";

/** A host that can do everything. */
export const CAPABILITIES = {
  openLinks: {},
  downloadFile: {},
  serverTools: { listChanged: true },
  serverResources: { listChanged: true },
  logging: {},
  message: { text: {} },
  updateModelContext: { text: {}, structuredContent: {} },
  viewState: { maxBytes: 65536 },
  sampling: {},
};

let script;
/** What belongs to the view that a page is showing. */
const hosts = new WeakMap();

/** The policy that a view's `_meta.ui.csp` asks for. With none, it can reach nothing. */
export function policy(csp = {}) {
  const list = (domains, otherwise = "") => (domains?.length ? domains.join(" ") : otherwise);
  const resources = list(csp.resourceDomains);
  return [
    "default-src 'none'",
    `script-src 'self' 'unsafe-inline' ${resources}`,
    `style-src 'self' 'unsafe-inline' ${resources}`,
    `img-src 'self' data: ${resources}`,
    `media-src 'self' data: ${resources}`,
    `font-src ${resources || "'none'"}`,
    `connect-src ${list(csp.connectDomains, "'none'")}`,
    `frame-src ${list(csp.frameDomains, "'none'")}`,
    `base-uri ${list(csp.baseUriDomains, "'self'")}`,
  ].join("; ");
}

/**
 * Shows `html` in a new page of `browser`, and resolves once the view has shaken hands.
 *
 * - `input` (the arguments) and `result` are sent straight after the handshake, if given.
 * - The view's requests go to `client` (an MCP client), to `callTool(params)`, or to
 *   `handlers[method](params)`.
 * - `hostContext`, `capabilities`, `csp` and `width` describe the host.
 * - `page` is used instead of a new one, which is quicker; the view replaces any that it showed.
 * - With `hold`, the handshake waits for `release()`.
 */
export async function showView(browser, options) {
  const { html, csp, client, callTool, handlers = {}, width = 640, hold = false } = options;
  const { input, result, hostContext = { theme: "light" }, capabilities = CAPABILITIES } = options;
  const answers = {
    "tools/call": callTool ?? ((params) => client.callTool(params)),
    "resources/read": (params) => client.readResource(params),
    "resources/list": (params) => client.listResources(params),
    "resources/templates/list": (params) => client.listResourceTemplates(params),
    "prompts/list": (params) => client.listPrompts(params),
    "ui/request-display-mode": ({ mode }) => ({ mode }),
    ...handlers,
  };

  const page = options.page ?? (await browser.newPage({ viewport: { width, height: 720 } }));
  if (!hosts.has(page)) await install(page);
  const errors = [];
  hosts.set(page, { answers, errors });

  const meta = `<meta http-equiv="Content-Security-Policy" content="${policy(csp)}">`;
  const document = html.replace("<head>", () => `<head>${meta}`);
  const settings = { document, input, result, hostContext, capabilities };
  await page.evaluate((settings) => host.open(settings), settings);
  const release = () => page.evaluate(() => host.release());
  if (!hold) await release();

  return {
    page,
    /** The view's frame, with `getByRole`, `locator`, `evaluate` and so on. */
    frame: await (await page.$("iframe")).contentFrame(),
    /** Exceptions and console errors so far, CSP violations among them. */
    errors,
    release,
    /** Calls a method of the `AppBridge`: `bridge("sendToolCancelled", { reason })`. */
    bridge: (method, ...args) =>
      page.evaluate(([method, args]) => host.bridge[method](...args), [method, args]),
    /** Everything that the view has sent, or only its messages of one method. */
    async sent(method) {
      const messages = await page.evaluate(() => host.received);
      return method ? messages.filter((message) => message.method === method) : messages;
    },
    screenshot: (path) => page.locator("iframe").screenshot({ path }),
    close: () => page.close(),
  };
}

async function install(page) {
  page.setDefaultTimeout(120_000);
  const log = (error) => hosts.get(page).errors.push(error);
  page.on("pageerror", (error) => log(String(error)));
  page.on("console", (line) => line.type() === "error" && log(line.text()));
  await page.exposeFunction("answer", async (method, params) => {
    return (await hosts.get(page).answers[method]?.(params)) ?? {};
  });
  script ??= build({
    entryPoints: [path.join(repository, "tests/support/host-page.mjs")],
    bundle: true,
    minify: true,
    write: false,
  });
  await page.setContent("<!doctype html><body style='margin:0'>");
  await page.addScriptTag({ content: (await script).outputFiles[0].text });
}

/** Does what a host does for a tool with a view: reads the view, calls the tool, and shows both. */
export async function showTool(browser, client, name, input = {}, options = {}) {
  const { tools } = await client.listTools();
  const uri = tools.find((tool) => tool.name === name)?._meta?.ui?.resourceUri;
  if (!uri) throw new Error(`the server has no tool \`${name}\` with a view`);
  const [{ text: html, _meta }] = (await client.readResource({ uri })).contents;
  const result = await client.callTool({ name, arguments: input });
  return showView(browser, { html, csp: _meta?.ui?.csp, client, input, result, ...options });
}
