// The 13 standard tools, over the made-up project. Each has its main parameters, and honours them.

import { MENU, PROVIDERS } from "./project.mjs";
import { choice, describe, parameter } from "./tool.mjs";

/** @type {Record<string, (text: string, pattern: string) => boolean>} */
const MATCHERS = {
  all: () => true,
  exact: (text, pattern) => text === pattern,
  contains: (text, pattern) => text.toLowerCase().includes(pattern.toLowerCase()),
  startswith: (text, pattern) => text.startsWith(pattern),
  regex: (text, pattern) => new RegExp(pattern).test(text),
};

/** @type {(mode: string, text: string, pattern: string) => boolean} */
const matches = (mode, text, pattern) =>
  !pattern || (MATCHERS[mode.toLowerCase()] ?? MATCHERS.exact)(text, pattern);

/** @type {Record<string, import("./tool.mjs").Tool>} */
export const STANDARD_TOOLS = {
  ping: {
    description: "Check that the editor answers",
    developmentOnly: true,
    parameters: { Message: parameter("Text to echo", "") },
    run: ({ Message }) => ({ Message: `Unity MCP Bridge received: ${Message}` }),
  },

  "set-client-name": {
    description: "Tell the editor which client is attached",
    developmentOnly: true,
    parameters: {
      ClientName: parameter("The client's name", ""),
      PushNotificationEndpoint: parameter("Where the editor is to push", ""),
    },
    run({ ClientName, PushNotificationEndpoint }, editor) {
      editor.attach(ClientName, PushNotificationEndpoint);
      return { Message: "Client registered", ClientName };
    },
  },

  "get-tool-details": {
    description: "List the editor's tools",
    developmentOnly: true,
    parameters: { IncludeDevelopmentOnly: parameter("List development tools too", false) },
    run: ({ IncludeDevelopmentOnly }, editor) => ({
      Tools: [...editor.tools]
        .filter(([, tool]) => IncludeDevelopmentOnly || !tool.developmentOnly)
        .map(([name, tool]) => describe(name, tool, editor.blocks(tool))),
    }),
  },

  compile: {
    description: "Compile the project's scripts",
    parameters: { ForceRecompile: parameter("Compile all, which reloads the domain", false) },
    async run({ ForceRecompile }, editor) {
      if (ForceRecompile) await editor.reload();
      const Warnings = [{ Message: "Unused field", File: "Assets/Scripts/Patrol.cs", Line: 12 }];
      return { Success: true, ErrorCount: 0, WarningCount: 1, Errors: [], Warnings };
    },
  },

  "get-logs": {
    description: "Read the console",
    parameters: {
      LogType: choice("Which entries", { Log: 0, Warning: 1, Error: 2, All: 3, None: -1 }, "All"),
      MaxCount: parameter("The most entries to return", 100),
      SearchText: parameter("Text that an entry must hold", ""),
      UseRegex: parameter("Take SearchText as a regular expression", false),
      IncludeStackTrace: parameter("Return stack traces", true),
    },
    run(args, { project }) {
      const mode = args.UseRegex ? "regex" : "contains";
      const found = project.logs
        .filter((log) => args.LogType === "All" || log.Type === args.LogType)
        .filter((log) => matches(mode, log.Message, args.SearchText));
      const Logs = found
        .slice(0, args.MaxCount)
        .map((log) => (args.IncludeStackTrace ? log : { ...log, StackTrace: null }));
      return { TotalCount: found.length, DisplayedCount: Logs.length, Logs };
    },
  },

  "clear-console": {
    description: "Empty the console",
    parameters: { AddConfirmationMessage: parameter("Log that it was emptied", true) },
    run({ AddConfirmationMessage }, { project }) {
      const ClearedLogCount = project.logs.splice(0).length;
      const Message = "Console cleared";
      if (AddConfirmationMessage) project.logs.push({ Type: "Log", Message, StackTrace: "" });
      return { Success: true, ClearedLogCount, Message };
    },
  },

  "get-hierarchy": {
    description: "Read the open scene as a tree",
    parameters: {
      IncludeInactive: parameter("Include inactive objects", true),
      MaxDepth: parameter("How deep to go; -1 for no limit", -1),
      RootPath: parameter("Start at this object", null, "string"),
    },
    run({ IncludeInactive, MaxDepth, RootPath }, { project }) {
      const scene = project.scene.filter((object) => IncludeInactive || object.isActive);
      let nodeCount = 0;
      /** @type {(parent: string, depth: number, only?: string) => object[]} */
      const below = (parent, depth, only) =>
        scene
          .filter(({ path, name }) => path === (only ?? parent + name))
          .filter(() => MaxDepth < 0 || depth <= MaxDepth)
          .map(({ name, path, isActive, components }) => {
            const id = ++nodeCount;
            return {
              id,
              name,
              depth,
              isActive,
              components,
              children: below(`${path}/`, depth + 1),
            };
          });
      const hierarchy = below("", 0, RootPath || undefined);
      return { hierarchy, context: { sceneType: "editor", sceneName: "Harbour", nodeCount } };
    },
  },

  "find-game-objects": {
    description: "Find objects in the open scene",
    parameters: {
      NamePattern: parameter("The name or path to look for", ""),
      SearchMode: choice("How to match it", { Exact: 0, Path: 1, Regex: 2, Contains: 3 }, "Exact"),
      RequiredComponents: parameter("Components that an object must have", []),
      Tag: parameter("The tag that it must have", ""),
      Layer: parameter("The layer that it must be on", null, "number"),
      IncludeInactive: parameter("Include inactive objects", false),
      MaxResults: parameter("The most objects to return", 20),
    },
    run(args, { project }) {
      const key = args.SearchMode === "Path" ? "path" : "name";
      const found = project.scene
        .filter((it) => matches(args.SearchMode, it[key], args.NamePattern))
        .filter((it) => matches("exact", it.tag, args.Tag) && it.layer === (args.Layer ?? it.layer))
        .filter((it) => args.IncludeInactive || it.isActive)
        .filter((it) => [...args.RequiredComponents].every((name) => it.components.includes(name)));
      return { results: found.slice(0, args.MaxResults), totalFound: found.length };
    },
  },

  "unity-search": {
    description: "Search the project's assets",
    parameters: {
      SearchQuery: parameter("Text in the asset's path", ""),
      FileExtensions: parameter("Only these extensions, such as cs", []),
      MaxResults: parameter("The most assets to return", 50),
    },
    run({ SearchQuery, FileExtensions, MaxResults }, { project }) {
      const found = project.assets
        .filter(({ Path }) => matches("contains", Path, SearchQuery))
        .filter(
          ({ Path }) => !FileExtensions.length || FileExtensions.includes(Path.split(".")[1]),
        );
      const Results = found.slice(0, MaxResults).map((asset) => ({ ...asset, Provider: "asset" }));
      return { Success: true, Results, TotalCount: found.length, DisplayedCount: Results.length };
    },
  },

  "get-provider-details": {
    description: "List the search providers",
    parameters: {
      ProviderId: parameter("Only this provider", ""),
      ActiveOnly: parameter("Only active providers", false),
    },
    run({ ProviderId, ActiveOnly }) {
      const Providers = PROVIDERS.filter(
        ({ Id, IsActive }) => matches("exact", Id, ProviderId) && (IsActive || !ActiveOnly),
      );
      return { Providers, TotalCount: Providers.length };
    },
  },

  "get-menu-items": {
    description: "List the editor's menu items",
    parameters: {
      FilterText: parameter("Text in the item's path", ""),
      FilterType: choice("How to match it", { contains: 0, exact: 1, startswith: 2 }, "contains"),
    },
    run({ FilterText, FilterType }) {
      const all = Object.keys(MENU).map((Path) => ({ Path }));
      const MenuItems = all.filter(({ Path }) => matches(FilterType, Path, FilterText));
      return { MenuItems, TotalCount: all.length, FilteredCount: MenuItems.length };
    },
  },

  "execute-menu-item": {
    description: "Choose a menu item",
    gate: "allowMenuItemExecution",
    parameters: { MenuItemPath: parameter("Such as GameObject/3D Object/Cube", "") },
    run({ MenuItemPath }, { project }) {
      const found = Object.hasOwn(MENU, MenuItemPath);
      if (found) MENU[MenuItemPath](project);
      return { Success: found, MenuItemFound: found };
    },
  },

  "run-tests": {
    description: "Run the project's tests",
    gate: "enableTestsExecution",
    parameters: {
      TestMode: choice("Which kind of test", { EditMode: 1, PlayMode: 2 }, "EditMode"),
      FilterType: choice("How to choose", { all: 0, exact: 1, regex: 2, assembly: 3 }, "all"),
      FilterValue: parameter("The name, pattern or assembly", ""),
      TimeoutSeconds: parameter("How long the editor lets the tests run", 30),
    },
    run({ TestMode, FilterType, FilterValue }, { project }) {
      const key = FilterType === "assembly" ? "assembly" : "name";
      const ran = project.tests.filter(
        (test) => test.mode === TestMode && matches(FilterType, test[key], FilterValue),
      );
      const FailedCount = ran.filter((test) => !test.passes).length;
      const PassedCount = ran.length - FailedCount;
      return { Success: FailedCount === 0, TestCount: ran.length, PassedCount, FailedCount };
    },
  },
};
