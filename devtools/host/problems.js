// What the page says of a view's exceptions and blocked loads.

/** @import { McpUiResourceCsp } from "@modelcontextprotocol/ext-apps" */
/** @import { JsonObject } from "../types.js" */
/** @import { Script } from "./development.js" */
/** @import { Host } from "./view.js" */
import { terminalBlock } from "../ui/build.js";
import { codeBlock, paragraph } from "../ui/text.js";
import { locateException } from "./development.js";
import { explainViolation } from "./policy.js";
import { settings } from "./settings.js";

/**
 * @param {Host} host
 * @param {JsonObject} report
 * @param {Script[]} scripts Those that the frame has run.
 */
export async function reportException(host, report, scripts) {
  const exception = { text: String(report.text), stack: String(report.stack) };
  const notice = host.report("danger", `The view threw \`${exception.text}\``);
  const located = await locateException(host.tool.name, exception, scripts);
  const body = notice?.lastElementChild;
  if (located?.line) {
    // The first line repeats the title.
    body?.append(terminalBlock(located.rendered.replace(/^.*?\n(?= *-->)/s, ""), "error"));
  } else if (located && settings.build.value === "production") {
    body?.append(paragraph("Switch to the development build to see the file and the line."));
  }
}

/**
 * @param {Host} host
 * @param {JsonObject} report
 * @param {McpUiResourceCsp | undefined} csp
 */
export function reportViolation(host, { directive, blocked }, csp) {
  const { title, rust, redirected } = explainViolation(String(directive), String(blocked), csp);
  const place = `\`app()\` of \`${host.source()}\``;
  let advice = "No declaration allows this, so the view must do without it.";
  if (redirected) {
    advice = `That origin is declared, and the browser does not tell a page where it led. Look up its \`Location\` header, and declare that origin too in ${place}.`;
  } else if (rust) {
    advice = `To allow it, declare it in ${place}:`;
  } else if (blocked === "eval") {
    advice =
      "No declaration allows this. It is harmless if a library only tests for it, as zod does.";
  }
  host.report("warning", title, paragraph(advice), rust && codeBlock(rust));
}
