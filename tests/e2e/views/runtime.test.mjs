// The view runtime in Chromium under the official AppBridge: one suite, for every framework and bridge.

import { describeRuntime } from "./cases/all.mjs";
import { FRAMEWORKS, startBrowser } from "./support.mjs";

const open = await startBrowser();

for (const ui of FRAMEWORKS) {
  for (const bridge of ["chapplin", "ext-apps"]) describeRuntime(open, ui, bridge);
}
