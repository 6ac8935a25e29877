// The document around a view: theme, size, and failures.

import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "../support.mjs";

const heights = async (view) =>
  (await view.sent("ui/notifications/size-changed")).map((message) => message.params.height);

/** Resolves once the frame's own timers have run for `ms` without a report of size. */
async function quiet(view, ms = 250) {
  for (let rounds = 0, before; rounds < 10; rounds++) {
    await view.run((ms) => new Promise((resolve) => setTimeout(resolve, ms)).then(app.ping), ms);
    const now = (await heights(view)).length;
    if (now === before) return;
    before = now;
  }
  assert.fail(`the reports do not end: ${await heights(view)}`);
}

export function pageCases(show) {
  test("the host's theme, variables and fonts apply, and survive a partial change", async (t) => {
    const view = await show(t, "plain", { hostContext: { theme: "dark" } });
    const look = () =>
      view.run(() => {
        const { colorScheme, color } = getComputedStyle(document.getElementById("box"));
        const fonts = [...document.fonts].map((font) => font.family);
        return [colorScheme, color, document.documentElement.lang, ...fonts];
      });
    const change = (context) => view.bridge("sendHostContextChange", context);

    await eventually(look, ["dark", "rgb(244, 244, 245)", ""]);
    await change({ locale: "de" });
    await eventually(look, ["dark", "rgb(244, 244, 245)", "de"]);
    const variables = { "--color-text-primary": "rgb(1, 2, 3)" };
    const css = { fonts: "@font-face { font-family: Host; src: local(Arial) }" };
    await change({ styles: { variables, css } });
    await eventually(look, ["dark", "rgb(1, 2, 3)", "de", "Host"]);
    await change({ theme: "light", styles: { variables: {} } });
    await eventually(look, ["normal", "rgb(24, 24, 27)", "de", "Host"]);

    await change({ theme: "dark" });
    await view.frame.addStyleTag({ content: "html { color-scheme: light }" });
    await eventually(look, ["light", "rgb(244, 244, 245)", "de", "Host"]);
  });

  test("the frame follows the content, and a feedback loop ends", async (t) => {
    const view = await show(t, "plain");
    const frameHeight = () => view.run(() => innerHeight);
    const style = (css) =>
      view.run((css) => {
        document.getElementById("box").style.cssText = css;
      }, css);

    await eventually(frameHeight, 24);
    await style("height: 400px");
    await eventually(frameHeight, 400);
    await style("height: 90px; transition: height 100ms linear");
    await eventually(frameHeight, 90);

    await view.frame.addStyleTag({ content: "html, body, #root { height: 100% }" });
    await style("height: 100%");
    await eventually(frameHeight, 24);
    await style("height: 100%; min-height: 200px");
    await eventually(frameHeight, 200);

    const before = (await heights(view)).length;
    await style("min-height: 100vh; padding: 12px");
    await eventually(async () => (await frameHeight()) > 200, true);
    await quiet(view);
    assert.ok((await heights(view)).length - before <= 4, `${await heights(view)}`);
    await style("height: 50px");
    await eventually(frameHeight, 50);
  });

  test("a view can fix its height, or report none", async (t) => {
    const fixed = await show(t, "fixed");
    await eventually(() => heights(fixed), [321]);
    const manual = await show(t, "manual");
    await manual.run(() => app.sendSizeChanged({ height: 77 }));
    await eventually(() => heights(manual), [77]);
  });

  test("an exception is painted and logged, whenever it is thrown", async (t) => {
    const notice = (view) => () => view.frame.textContent("#chapplin-error");
    const loading = await show(t, "broken");
    await eventually(notice(loading), "This view failed. TypeError: no such module");
    await eventually(async () => (await heights(loading)).at(-1) > 24, true);

    const view = await show(t, "probe");
    await view.run(() => void setTimeout(() => Promise.reject(new Error("<b>late</b>"))));
    await eventually(notice(view), "This view failed. Error: <b>late</b>");
    await view.bridge("sendToolInput", { arguments: { explode: true } });
    await eventually(notice(view), "This view failed. RangeError: out of paint");
    const logged = async () => (await view.sent("notifications/message")).at(-1).params.data;
    await eventually(logged, "RangeError: out of paint");
  });
}
