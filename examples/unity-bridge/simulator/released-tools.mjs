// What released editors add to `compile`: a result that is saved in the project, to outlast a reload.

import fs from "node:fs";
import path from "node:path";
import { parameter } from "./tool.mjs";

/**
 * @param {string} ProjectRoot A folder to write in.
 * @returns {Record<string, import("./tool.mjs").Tool>}
 */
export function releasedTools(ProjectRoot) {
  return {
    "get-version": {
      description: "Name the editor's version and folders",
      developmentOnly: true,
      run: () => ({ UnityVersion: "simulated", DataPath: path.join(ProjectRoot, "Assets") }),
    },

    compile: {
      description: "Compile the project's scripts",
      parameters: {
        ForceRecompile: parameter("Compile all, whose reload cuts the reply off", false),
        WaitForDomainReload: parameter("Save the result, for the bridge to wait for", false),
        RequestId: parameter("The name to save it under", ""),
      },
      async run({ ForceRecompile, WaitForDomainReload, RequestId }, editor) {
        const result = { Success: true, ErrorCount: 0, WarningCount: 0, ProjectRoot };
        const temp = path.join(ProjectRoot, "Temp");
        const results = path.join(temp, "uLoopMCP/compile-results");
        fs.mkdirSync(results, { recursive: true });
        if (WaitForDomainReload) {
          const file = path.join(results, `${path.basename(RequestId)}.json`);
          fs.writeFileSync(file, `\ufeff${JSON.stringify(result)}`);
        }
        const lock = path.join(temp, "domainreload.lock");
        fs.writeFileSync(lock, "");
        const reload = () => editor.reload().then(() => fs.rmSync(lock, { force: true }));
        if (ForceRecompile) await reload();
        else setImmediate(reload);
        return result;
      },
    },
  };
}
