// The frame's side of hot updates. `src/bundle/node/hot.mjs` writes the code that calls it, and
// `devtools/sandbox.js` hands it each update. Only the dev page's builds have anything of `dev/`.

/** A framework's refresh library. */
export interface Refresh {
  register?(type: unknown, id: string): void;
  signature?(): unknown;
  /** Shows the components that have been registered since the last time. */
  apply(): void;
}

const modules = new Map<string, object>();
const moduleData = new Map<string, object>();
let accepted: (() => void)[] = [];
/** Whether a script has begun and not reached its end, as after an exception. */
let unfinished = true;
let isUpdate = false;

export function install(refresh: Refresh): void {
  const chapplinHot = {
    modules,
    refresh,

    /** Whether this frame can take an update that builds on the modules of `needs`. */
    begin(needs: string[]): boolean {
      const banner = document.getElementById("chapplin-error");
      const hasCrashed = unfinished || (banner && !document.querySelector("#root > *"));
      if (hasCrashed || !needs.every((id) => modules.has(id))) return false;
      banner?.remove();
      [unfinished, isUpdate, accepted] = [true, true, []];
      return true;
    },

    finish(): void {
      if (isUpdate) refresh.apply();
      unfinished = false;
    },

    /** As much of Vite's `import.meta.hot` as solid-refresh uses. */
    context(id: string) {
      if (!moduleData.has(id)) moduleData.set(id, {});
      return {
        data: moduleData.get(id),
        accept: (callback: (module: unknown) => void) =>
          accepted.push(() => callback(modules.get(id))),
        dispose() {},
        decline: () => isUpdate && reload(),
        invalidate: reload,
      };
    },
  };
  Object.assign(globalThis, { chapplinHot });
}

/** Runs the `accept` callbacks of the modules that this update has run. */
export function runAccepted(): void {
  for (const callback of accepted) callback();
}

function reload(): void {
  parent.postMessage({ chapplin: "reload" }, "*");
}
