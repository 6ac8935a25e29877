// The part of `host.mjs` that runs in the browser.

import { AppBridge, PostMessageTransport } from "@modelcontextprotocol/ext-apps/app-bridge";

const HANDLERS = {
  oncalltool: "tools/call",
  onreadresource: "resources/read",
  onlistresources: "resources/list",
  onlistresourcetemplates: "resources/templates/list",
  onlistprompts: "prompts/list",
  oncreatesamplingmessage: "sampling/createMessage",
  onmessage: "ui/message",
  onopenlink: "ui/open-link",
  ondownloadfile: "ui/download-file",
  onrequestdisplaymode: "ui/request-display-mode",
  onupdatemodelcontext: "ui/update-model-context",
  onsetviewstate: "ui/set-view-state",
};

// The transport logs every message.
console.debug = () => {};

const host = {};
window.host = host;

addEventListener("message", ({ source, data }) => {
  if (source === frames[0]) host.received.push(data);
});

host.open = async ({ document: html, input, result, hostContext, capabilities }) => {
  await host.bridge?.close();
  host.received = [];
  document.documentElement.style.colorScheme = hostContext.theme ?? "normal";
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-scripts";
  frame.style.cssText = "display:block;width:100%;height:150px;border:0";
  document.body.replaceChildren(frame);

  const info = { name: "test-host", version: "1.0.0" };
  const bridge = new AppBridge(null, info, capabilities, { hostContext });
  host.bridge = bridge;
  for (const [handler, method] of Object.entries(HANDLERS)) {
    if (handler === "onsetviewstate" && !capabilities.viewState) continue;
    bridge[handler] = (params) => window.answer(method, params);
  }
  bridge.onsizechange = ({ height }) => {
    if (height !== undefined) frame.style.height = `${height}px`;
  };
  const initialized = new Promise((resolve) => {
    bridge.oninitialized = () => {
      if (input) bridge.sendToolInput({ arguments: input });
      if (result) bridge.sendToolResult(result);
      resolve();
    };
  });

  // Until it is released, the host hears but says nothing.
  const transport = new PostMessageTransport(frame.contentWindow, frame.contentWindow);
  const send = transport.send.bind(transport);
  const released = new Promise((resolve) => {
    host.release = () => {
      resolve();
      const late = new Promise((_, reject) => {
        setTimeout(reject, 120_000, new Error("the view never shook hands"));
      });
      return Promise.race([initialized, late]);
    };
  });
  transport.send = (message) => released.then(() => send(message));
  await bridge.connect(transport);

  const loaded = new Promise((resolve) => frame.addEventListener("load", resolve));
  frame.srcdoc = html;
  await loaded;
};
