// The view runtime in Chromium under the official AppBridge: one suite, for every framework and bridge.

import { before, describe } from "node:test";
import { hostCases } from "./cases/host.mjs";
import { pageCases } from "./cases/page.mjs";
import { propsCases } from "./cases/props.mjs";
import { requestCases } from "./cases/requests.mjs";
import { FRAMEWORKS, fixture, startBrowser, viewOf, viewProject } from "./support.mjs";

const open = await startBrowser();

const VIEWS = {
  early: viewOf(
    "<p>{text}</p>",
    `getApp().registerTool("early", {}, () => ({ content: [] }));
     const { structuredContent } = await getApp().callServerTool({ name: "greet", arguments: {} });
     const text = structuredContent.message;`,
  ),
  broken: viewOf("<p>never</p>", 'throw new TypeError("no such module");'),
  plain: viewOf('<div id="box">text</div>', "window.app = getApp();"),
  fixed: viewOf("<p>text</p>", "", { options: { height: 321 } }),
  manual: viewOf("<p>text</p>", "window.app = getApp();", { options: { autoResize: false } }),
};

for (const ui of FRAMEWORKS) {
  for (const bridge of ["chapplin", "ext-apps"]) {
    describe(`${ui} on the ${bridge} bridge`, () => {
      let project;
      before(async () => {
        project = await viewProject(`views-${ui}`, { ui, bridge });
        const probe = ui === "solid" ? "probe.solid.tsx" : "probe.tsx";
        project.addView("probe", fixture(probe).replace("FRAMEWORK", ui));
        for (const [name, source] of Object.entries(VIEWS)) project.addView(name, source);
        await project.chapplin("gen");
      });

      async function show(t, name, options) {
        const view = await open(t, project.html(name), options);
        const json = (id) => async () => JSON.parse(await view.frame.textContent(`#${id}`));
        if (name === "probe") await view.frame.waitForSelector("#props");
        return { ...view, json, run: (code, argument) => view.frame.evaluate(code, argument) };
      }

      for (const cases of [propsCases, requestCases, hostCases, pageCases]) cases(show);
    });
  }
}
