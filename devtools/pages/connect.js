// How to point a real host at this server. The entries are those that `chapplin install` writes.

/** @import { Child } from "../lib/dom.js" */
/** @import { HostGuide, HostGuides, Status } from "../types.js" */
import { fill, h } from "../lib/dom.js";
import { challenge, credential } from "../server/credential.js";
import { tabs } from "../ui/controls.js";
import { codeBlock, notice, paragraph } from "../ui/text.js";

/** The header that the server wants a key in. With OAuth there is none: a host signs in by itself. */
export function keyHeader() {
  if (challenge.value?.includes("resource_metadata=")) return undefined;
  return credential.value?.header ?? (challenge.value === undefined ? undefined : "Authorization");
}

/** @param {Status} status */
export function connectPage({ publicUrl }) {
  const card = h("section", { class: "card" });
  loadGuides().then(
    (guides) => {
      const { list, panels } = hostTabs(guides, publicUrl);
      fill(card, h("header", {}, list), panels);
    },
    (error) => fill(card, notice("danger", "Cannot load the hosts", paragraph(String(error)))),
  );
  const lead = "A host that has the URL stays connected while you edit, and hears of each rebuild.";
  return h(
    "article",
    { class: "document" },
    h(
      "header",
      { class: "heading" },
      h("h1", {}, "Connect a host"),
      h("p", { class: "lead" }, lead),
    ),
    card,
  );
}

/** @returns {Promise<HostGuides>} */
async function loadGuides() {
  const header = keyHeader();
  const response = await fetch(`/api/hosts?${new URLSearchParams(header ? { header } : {})}`);
  return response.json();
}

/**
 * @param {HostGuides} guides
 * @param {string | null} publicUrl
 */
function hostTabs({ hosts, keyVariable }, publicUrl) {
  const chatGpt = "In ChatGPT's settings, turn on developer mode and create an app with this URL:";
  const all = [
    ...hosts.map((host) => ({ label: host.title, ways: waysInto(host, keyVariable, publicUrl) })),
    { label: "ChatGPT", ways: [throughTunnel(chatGpt, keyVariable, publicUrl)] },
  ];
  return tabs(
    "Hosts",
    all.map(({ label, ways }) => ({ label, content: h("div", { class: "ways" }, ways) })),
  );
}

/**
 * @param {HostGuide} host
 * @param {string | null} keyVariable
 * @param {string | null} publicUrl
 */
function waysInto({ title, file, http, stdio, link, nextStep }, keyVariable, publicUrl) {
  const open = link && h("p", {}, h("a", { href: link, rel: "noreferrer" }, `Add it to ${title}`));
  /** @param {{ command: string, snippet: string }} entry */
  const install = ({ command, snippet }) => [
    paragraph("Run this in the project:"),
    codeBlock(command),
    h(
      "details",
      {},
      h("summary", {}, "Or edit ", h("code", {}, file ?? "its configuration"), " yourself"),
      codeBlock(snippet.trimEnd()),
    ),
  ];
  const setKey = keyVariable && [
    paragraph(`Set \`${keyVariable}\` to your key, in the environment that ${title} starts in.`),
  ];
  const connector = "Under Settings, Connectors, add a custom connector with this URL:";
  return [
    http
      ? way("While you edit, by URL", [...install(http), open], setKey, [paragraph(nextStep)])
      : throughTunnel(connector, keyVariable, publicUrl, open),
    way("As a built program, on stdio", install(stdio), [paragraph(nextStep)]),
  ];
}

/**
 * @param {string} last
 * @param {string | null} keyVariable
 * @param {string | null} publicUrl
 * @param {Child} [link]
 */
function throughTunnel(last, keyVariable, publicUrl, link) {
  const restart =
    "This host calls from the internet. Restart with a tunnel, which opens `/mcp` to anyone who has its URL:";
  return way(
    "While you edit, through a tunnel",
    keyVariable && [
      paragraph("This host cannot send a key: give the server OAuth, or no sign-in."),
    ],
    !publicUrl && [paragraph(restart), codeBlock("chapplin dev --tunnel")],
    [paragraph(last), codeBlock(publicUrl ?? "https://TUNNEL_HOST/mcp"), link],
  );
}

/**
 * @param {string} title
 * @param {...(Child[] | false | null | "")} steps
 */
function way(title, ...steps) {
  const items = steps.map((step) => step && h("li", {}, step));
  return h("section", {}, h("h2", {}, title), h("ol", { class: "steps" }, items));
}
