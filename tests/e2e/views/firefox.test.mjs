// The view runtime's cases in a second browser. `hot.test.mjs` has the dev page in it.

import { launchFirefox } from "../../support/browser.mjs";
import { describeRuntime } from "./cases/all.mjs";
import { startBrowser } from "./support.mjs";

describeRuntime(await startBrowser(launchFirefox), "preact", "chapplin");
