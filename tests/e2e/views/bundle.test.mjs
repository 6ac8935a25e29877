// What goes into a view's HTML, how big it is, and what it does in a browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  eventually,
  FRAMEWORKS,
  startBrowser,
  structured,
  viewOf,
  viewProject,
} from "./support.mjs";

const open = await startBrowser();

const BUDGETS = { preact: 28_000, solid: 28_000, hono: 30_000, react: 240_000 };
const PIXEL = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64");

for (const ui of FRAMEWORKS) {
  test(`a ${ui} view with a tool call fits in ${BUDGETS[ui]} bytes`, async (t) => {
    const project = await viewProject("size", { ui });
    const hook = ui === "solid" ? "createToolCall" : "useToolCall";
    project.addView(
      "small",
      `import { defineApp } from "chapplin";
       import { ${hook} } from "chapplin/${ui}";
       function View() {
         const greet = ${hook}("greet");
         return <button onClick={() => greet.call({ name: "Ada" })}>{greet.data?.message ?? "Go"}</button>;
       }
       export const app = defineApp({ ui: View });`,
    );
    const { stderr } = await project.chapplin("gen");
    const bytes = Buffer.byteLength(project.html("small"));
    t.diagnostic(`${bytes} bytes`);
    assert.ok(bytes <= BUDGETS[ui], `${bytes} bytes`);
    assert.ok(stderr.includes(`Bundled small (${(bytes / 1000).toFixed(1)} KB)`), stderr);

    const callTool = (call) => structured({ message: `Hello, ${call.arguments.name}` });
    const view = await open(t, project.html("small"), { callTool });
    await view.frame.getByRole("button", { name: "Go" }).click();
    await view.frame.getByRole("button", { name: "Hello, Ada" }).waitFor();
  });
}

test("a Preact view that only shows its result fits in 20,000 bytes", async (t) => {
  const project = await viewProject("least");
  project.addView("least", viewOf("<p>{props.output?.structuredContent?.message}</p>"));
  await project.chapplin("gen");
  const bytes = Buffer.byteLength(project.html("least"));
  t.diagnostic(`${bytes} bytes`);
  assert.ok(bytes <= 20_000, `${bytes} bytes`);
  const view = await open(t, project.html("least"), { result: structured({ message: "Hello" }) });
  await view.frame.getByText("Hello").waitFor();
});

test("a query of a tool that is not read-only calls nothing, whatever the types say", async (t) => {
  const project = await viewProject("query");
  const prelude = 'import { useToolQuery } from "chapplin/preact";';
  project.addView("writes", viewOf('<p>{useToolQuery("writes", {}).error}</p>', prelude));
  await project.chapplin("gen");
  const view = await open(t, project.html("writes"));
  await view.frame.getByText("`writes` must be `.read_only()`").waitFor();
  assert.deepEqual(await view.sent("tools/call"), []);
});

// Solid's views take the other way through the bundler, under Node.
for (const ui of ["react", "solid"]) {
  test(`styles, data and images are inlined, and paths are mapped (${ui})`, async (t) => {
    const project = await viewProject("assets", { ui });
    project.write(
      "tsconfig.json",
      `{ // The comment makes this more than JSON.
         "extends": "./.chapplin/tsconfig.json",
         "compilerOptions": { "verbatimModuleSyntax": true, "paths": { "@/*": ["./ui/*"] } } }`,
    );
    project.write("ui/dot.gif", PIXEL);
    project.write("ui/mark.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>');
    project.write("ui/data.json", '{ "word": "天気 ✓" }');
    project.write("ui/global.css", "main { & p { width: 33px; background: url(./dot.gif) } }");
    project.write("ui/card.module.css", ".card { height: 44px }");
    project.write("../outside/Badge.tsx", "export const Badge = () => <b>outside</b>;");
    project.addView(
      "rich",
      viewOf(
        "<main><p className={css.card}>{data.word}</p><img src={dot} /><img src={mark} /><Badge /></main>",
        `import { type tool } from "./rich.rs";
         import "@/global.css";
         import css from "@/card.module.css";
         import data from "@/data.json";
         import dot from "@/dot.gif";
         import mark from "@/mark.svg";
         import { Badge } from "../../outside/Badge";`,
      ),
    );
    await project.chapplin("gen", "--deny-warnings");

    const view = await open(t, project.html("rich"));
    await view.frame.getByText("天気 ✓").waitFor();
    await view.frame.getByText("outside").waitFor();
    const look = () =>
      view.frame.evaluate(() => {
        const { width, height, backgroundImage } = getComputedStyle(document.querySelector("p"));
        const images = [...document.images].map((image) => image.naturalWidth);
        return [width, height, backgroundImage.slice(0, 19), ...images];
      });
    await eventually(look, ["33px", "44px", 'url("data:image/gif', 1, 7]);
    assert.deepEqual(view.errors, []);
  });

  test(`every string survives being inlined (${ui})`, async (t) => {
    const pieces = ["<", "/", "!", "--", ">", "script", "ScRiPt", "style", " ", "<!--", "</", "é"];
    let seed = 7;
    const piece = () => {
      seed = (seed * 48271) % 2147483647;
      return pieces[seed % pieces.length];
    };
    const random = Array.from({ length: 300 }, () => Array.from({ length: 6 }, piece).join(""));
    const texts = ["</ScRiPt>", "<!-- <script ", "</style>", "]]> --> $& $1", ...random];
    const each = (write) => `[${texts.map(write).join(",\n")}]`;

    const project = await viewProject("escapes", { ui });
    const properties = texts.map((text, n) => `#t${n}::after { content: "${text}" }`);
    project.write("tools/a.css", `${properties.join("\n")}\n:root { --bare: </style> }`);
    const prelude = `import "./a.css";
      /*! </script> <!-- <script */
      let a = 2, b = 2;
      window.found = {
        strings: ${each(JSON.stringify)},
        raw: ${each((text) => `String.raw\`${text}\``)},
        odd: "\\0\\r\\u2028\\ud800",
        patterns: [/[</script]/u.test("/"), /<!--/u.test("<!--"), /(?<!--)x/.test("--x"), a < !--b],
      };`;
    project.addView("escapes", viewOf('<p>{"</ScRiPt>"}&lt;!-- &lt;script</p>', prelude));
    await project.chapplin("gen");

    const view = await open(t, project.html("escapes"));
    await view.frame.getByText("</ScRiPt><!-- <script", { exact: true }).waitFor();
    const found = await view.frame.evaluate(() => {
      const content = (_, n) => {
        const element = document.head.appendChild(document.createElement("i"));
        element.id = `t${n}`;
        return getComputedStyle(element, "::after").content.slice(1, -1);
      };
      return JSON.stringify({ ...found, css: found.strings.map(content) });
    });
    const patterns = [true, true, false, false];
    const odd = "\0\r\u2028\ud800";
    assert.deepEqual(JSON.parse(found), { strings: texts, raw: texts, css: texts, odd, patterns });
    assert.deepEqual(view.errors, []);
  });
}

test("Solid's directives and refs are compiled", async (t) => {
  const project = await viewProject("directives", { ui: "solid" });
  project.write("tools/mark.ts", "export const mark = (node, value) => { node.title = value(); };");
  project.addView(
    "marked",
    `import { defineApp } from "chapplin";
     import { onMount } from "solid-js";
     import { mark } from "./mark";
     enum Word { Yes = "marked" }
     function View() {
       let node!: HTMLParagraphElement;
       onMount(() => node.append("mounted" satisfies string));
       return <p ref={node} use:mark={Word.Yes} />;
     }
     export const app = defineApp({ ui: View });`,
  );
  await project.chapplin("gen");
  const view = await open(t, project.html("marked"));
  assert.equal(await view.frame.getByTitle("marked").textContent(), "mounted");
});

test("a React component that mounts late in StrictMode hears the call", async (t) => {
  const project = await viewProject("strict", { ui: "react" });
  project.addView(
    "late",
    `import { defineApp } from "chapplin";
     import { useApp } from "chapplin/react";
     import { StrictMode, useEffect, useState } from "react";
     function Late() {
       const app = useApp();
       const [hue, setHue] = useState();
       useEffect(() => {
         const listener = (input) => setHue(input.arguments.hue);
         app.addEventListener("toolinput", listener);
         return () => app.removeEventListener("toolinput", listener);
       }, [app]);
       return <p>hue {hue}</p>;
     }
     function View(props) {
       const [asked, setAsked] = useState(false);
       const button = props.output && <button onClick={() => setAsked(true)}>Mount</button>;
       return <StrictMode>{asked ? <Late /> : button}</StrictMode>;
     }
     export const app = defineApp({ ui: View });`,
  );
  await project.chapplin("gen");
  const view = await open(t, project.html("late"), { input: { hue: 9 }, result: structured({}) });
  await view.frame.getByRole("button").click();
  await view.frame.getByText("hue 9").waitFor();
});

test("measuring keeps a list's scroll position", async (t) => {
  const project = await viewProject("scroll");
  const list = '<div id="list" style="height:100%;overflow:auto"><p style="height:900px" /></div>';
  project.write("tools/a.css", "html, body, #root { height: 100% }");
  project.addView("list", viewOf(list, 'import "./a.css";'));
  await project.chapplin("gen");
  const view = await open(t, project.html("list"));
  await view.page.addStyleTag({ content: "iframe { max-height: 200px }" });
  t.after(() => view.page.evaluate(() => document.querySelector("style").remove()));
  await eventually(() => view.frame.evaluate(() => innerHeight), 200);
  await view.frame.evaluate(() => {
    // As when the measuring comes before the frame that would tell of the scrolling.
    addEventListener("scroll", (event) => event.stopPropagation(), true);
    const list = document.getElementById("list");
    list.scrollTop = 300;
    list.firstChild.style.height = "1000px";
  });
  const height = async () =>
    (await view.sent("ui/notifications/size-changed")).at(-1).params.height;
  await eventually(height, 1032);
  assert.equal(await view.frame.evaluate(() => document.getElementById("list").scrollTop), 300);
});

test("a view that is opened as a page renders, and its calls fail plainly", async (t) => {
  const project = await viewProject("alone");
  project.addView("alone", viewOf("<p>alone</p>", "window.app = getApp();"));
  await project.chapplin("gen");
  const view = await open(t, project.html("alone"));
  const page = await view.page.context().browser().newPage();
  t.after(() => page.close());
  await page.setContent(project.html("alone"));
  assert.equal(await page.innerText("body"), "alone");
  assert.match(await page.evaluate(() => app.ping().catch(String)), /not inside an MCP Apps host/);
  assert.equal(await page.innerText("body"), "alone");
});

test("importing the official App selects it for that view, at its own size", async (t) => {
  const project = await viewProject("official");
  const prelude = `import { App } from "@modelcontextprotocol/ext-apps";
    import { getOfficialApp } from "chapplin/ext-apps";
    window.host = getOfficialApp().then((it) => it instanceof App && it.getHostVersion().name);`;
  project.addView("official", viewOf("<p />", prelude));
  project.addView("own", viewOf("<p />"));
  await project.chapplin("gen");
  const added = project.html("official").length - project.html("own").length;
  t.diagnostic(`${added} bytes more`);
  assert.ok(added > 100_000 && added < 240_000, `${added} bytes more`);
  const view = await open(t, project.html("official"));
  assert.equal(await view.frame.evaluate(() => host), "test-host");
});
