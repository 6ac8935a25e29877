// The whole suite of the view runtime, for one framework and bridge.

import { before, describe } from "node:test";
import { fixture, viewOf, viewProject } from "../support.mjs";
import { hostCases } from "./host.mjs";
import { pageCases } from "./page.mjs";
import { propsCases } from "./props.mjs";
import { requestCases } from "./requests.mjs";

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

export function describeRuntime(open, ui, bridge) {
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
