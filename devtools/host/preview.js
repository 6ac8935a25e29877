// The card in which a tool's view runs. It shows the latest call. After an edit it updates the view
// in place, or loads it again with the same input and result.

/** @import { ReadResourceResult, Tool } from "@modelcontextprotocol/client" */
/** @import { McpUiDisplayMode } from "@modelcontextprotocol/ext-apps" */
/** @import { Call } from "../server/call.js" */
/** @import { JsonObject } from "../types.js" */
/** @import { Traffic } from "./bridge.js" */
/** @import { Build } from "./development.js" */
/** @import { ViewResource } from "./frames.js" */
/** @import { Host } from "./view.js" */
import { append, Cell, succession, watchAll } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { messageOf, same } from "../lib/values.js";
import { request, VIEW_MIME_TYPE } from "../server/mcp.js";
import { changes, files, sourceEdits, status, viewEdits } from "../server/status.js";
import { codeBlock, emptyState, notice, paragraph } from "../ui/text.js";
import { fetchBuild } from "./development.js";
import { Frames } from "./frames.js";
import { hostContext, MAX_INLINE_HEIGHT, MODES, settings } from "./settings.js";
import { toolbar } from "./toolbar.js";
import { View } from "./view.js";

const MAX_NOTICES = 20;
/** By then a view has loaded, and making the next one's frames does not hold it up. */
const SPARE_AFTER = 250;

/** A view's saved state belongs to its call. @type {WeakMap<Call, Host["viewState"]>} */
const viewStates = new WeakMap();

/**
 * @param {{ tool: Tool, uri: string, source: () => string }} subject
 * @param {Cell<Call | undefined>} latest
 * @param {AbortSignal} signal
 */
export function preview({ tool, uri, source }, latest, signal) {
  const container = h("div", { class: "container" });
  const idle = emptyState("view", "Run the tool to see its view");
  const stage = h("div", { class: "stage" }, idle, container);
  const notices = h("div", { class: "notices", role: "log", "aria-label": "From the view" });
  const traffic = new Cell(/** @type {Traffic[]} */ ([]));

  /** @type {Omit<Host, "viewState" | "teardown">} */
  const host = {
    tool,
    source,
    isBundled: () => files.value.tools.some((it) => it.mcpName === tool.name && it.hasApp),
    reload: () => load(true),
    context: new Cell({}),
    mode: new Cell(/** @type {McpUiDisplayMode} */ ("inline")),
    modes: new Cell(MODES),
    modelContext: new Cell(/** @type {JsonObject | undefined} */ (undefined)),
    resize(height) {
      container.style.setProperty("--height", `${Math.min(height, MAX_INLINE_HEIGHT)}px`);
    },
    record: (entry) => append(traffic, entry),
    report(tone, title, ...details) {
      const added = notice(tone, title, details);
      if ([...notices.children].some((shown) => shown.isEqualNode(added))) return undefined;
      if (notices.childElementCount >= MAX_NOTICES) notices.firstElementChild?.remove();
      return notices.appendChild(added);
    },
  };
  const element = h(
    "section",
    { class: "card preview", "aria-label": "Preview" },
    toolbar(host, host.reload, signal),
    stage,
    notices,
  );

  /**
   * `manifest` is there for a development build, and `failed` where the production bundle stands
   * in for one that could not be made.
   * @type {{ view: View, resource: ViewResource, call: Call, manifest?: object, failed: boolean } | undefined}
   */
  let shown;
  /** The frames for the next load. @type {Frames | undefined} */
  let spare;
  const nextLoad = succession(signal);
  /** Each update builds on the one before it. */
  let updates = Promise.resolve();

  /** @param {boolean} always Even if nothing has changed. */
  async function load(always) {
    const call = latest.value;
    if (!call) return;
    const loading = nextLoad();
    try {
      const resource = await readView(uri, loading);
      if (!always && shown?.call === call) {
        const sameRights = same({ ...resource, html: "" }, { ...shown.resource, html: "" });
        if (sameRights && shown.manifest) return update();
        if (same(resource, shown.resource)) return;
      }
      const isDevelopment = settings.build.value === "development";
      const build = isDevelopment ? await fetchBuild(tool.name, undefined) : undefined;
      if (!loading.aborted) show(resource, call, build);
    } catch (error) {
      if (loading.aborted) return;
      clear();
      idle.hidden = false;
      host.report("danger", `Could not read \`${uri}\``, paragraph(messageOf(error)));
    }
  }

  /** Brings a development build up to date, in place where that can be done. */
  function update() {
    updates = updates.then(async () => {
      const current = shown;
      if (!current?.manifest && !current?.failed) return;
      const build = await fetchBuild(tool.name, current.manifest);
      if (!build) return;
      // A load that has ended meanwhile may have been built before the edit.
      if (shown !== current) return update();
      if (build.kind === "failed" && current.manifest) return load(true);
      if (build.kind === "load") show(current.resource, current.call, build);
      if (build.kind !== "update") return;
      current.manifest = build.manifest;
      if (build.script) for (const old of notices.querySelectorAll(".danger")) old.remove();
      current.view.update(build);
    });
  }

  /**
   * @param {ViewResource} resource
   * @param {Call} call
   * @param {Build | undefined} build
   */
  function show(resource, call, build) {
    if (!shown) host.mode.value = resource.meta.preferredDisplayMode ?? host.mode.value;
    const viewState = viewStates.get(call) ?? new Cell(/** @type {JsonObject | null} */ (null));
    viewStates.set(call, viewState);
    const frames = takeFrames(resource);
    const teardown = clear();
    container.classList.toggle("bordered", resource.meta.prefersBorder !== false);
    const loaded = build?.kind === "load" ? build : undefined;
    const view = new View(frames, resource, loaded ?? resource, call, {
      ...host,
      viewState,
      teardown,
    });
    shown = { view, resource, call, manifest: loaded?.manifest, failed: build?.kind === "failed" };
    idle.hidden = true;
    if (build?.kind === "failed") {
      const title = "This is the production bundle, because the development build failed";
      host.report("warning", title, codeBlock(build.reason));
    } else if (loaded && loaded.missing.length > 0) {
      const command = codeBlock(`npm install --save-dev ${loaded.missing.join(" ")}`);
      host.report("info", "To keep the view's state as you edit, install these", command);
    }
    setTimeout(() => {
      if (shown?.view === view) spare = addFrames(resource);
    }, SPARE_AFTER);
  }

  /** @param {ViewResource} resource */
  function addFrames(resource) {
    const frames = new Frames(resource);
    container.append(frames.element);
    return frames;
  }

  /** @param {ViewResource} resource */
  function takeFrames(resource) {
    if (!spare?.fit(resource)) return addFrames(resource);
    const frames = spare;
    spare = undefined;
    return frames;
  }

  function clear() {
    spare?.remove();
    spare = undefined;
    const teardown = shown?.view.close();
    shown = undefined;
    traffic.value = [];
    host.modelContext.value = undefined;
    fill(notices);
    return teardown;
  }

  function arrange() {
    const width = settings.width.value;
    element.dataset.mode = host.mode.value;
    stage.style.colorScheme = settings.theme.value;
    container.style.setProperty("--width", width === "fill" ? "100%" : `${width}px`);
    host.context.value = hostContext(host.mode.value, container);
  }

  const { theme, width, locale, platform } = settings;
  watchAll([theme, width, locale, platform, host.mode], arrange, signal);
  const observer = new ResizeObserver(arrange);
  observer.observe(container);
  watchAll([latest, changes], () => load(false), signal);
  sourceEdits.onChange(update, signal);
  viewEdits.onChange(async () => {
    await updates;
    if (!shown?.manifest) load(false);
  }, signal);

  /** @param {KeyboardEvent} event */
  const leaveOnEscape = ({ key }) => {
    const free = host.modes.value.includes("inline") && !document.querySelector("dialog");
    if (key === "Escape" && free) host.mode.value = "inline";
  };
  addEventListener("keydown", leaveOnEscape, { signal });
  signal.addEventListener("abort", () => {
    observer.disconnect();
    clear();
  });
  return { element, traffic, modelContext: host.modelContext };
}

/**
 * Reads a view as a host does: through MCP, with its declarations on the contents.
 * @param {string} uri
 * @param {AbortSignal} signal
 * @returns {Promise<ViewResource>}
 */
async function readView(uri, signal) {
  const result = await request("resources/read", { uri }, { signal });
  const contents = /** @type {ReadResourceResult} */ (result).contents[0];
  if (contents?.mimeType !== VIEW_MIME_TYPE) {
    throw new Error(`A view must have the type \`${VIEW_MIME_TYPE}\`.`);
  }
  const html =
    "text" in contents
      ? contents.text
      : new TextDecoder().decode(Uint8Array.from(atob(contents.blob), (c) => c.charCodeAt(0)));
  return { html, meta: contents._meta?.ui ?? {}, sandboxUrl: status.value?.sandboxUrl ?? "" };
}
