// The dev page's modules that need no browser, tried on seeded random input.

import assert from "node:assert/strict";
import { test } from "node:test";
import { UriTemplate } from "@modelcontextprotocol/sdk/shared/uriTemplate.js";
import { kindOf, resolve } from "../../../devtools/form/schema.js";
import { partials } from "../../../devtools/host/partial.js";
import { explainViolation, frameRights, policyFor } from "../../../devtools/host/policy.js";
import { expand, variables } from "../../../devtools/lib/uri-template.js";
import { parseExactly, pretty } from "../../../devtools/lib/values.js";
import { readEvents } from "../../../devtools/server/event-stream.js";

const PIECES = [...'ab /?#&=%;,:{}[]"\\\n天😀\u2028', "[ ", " ]", "data:", "%41"];

function generator(seed) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const several = (make) => Array.from({ length: below(5) }, make);
  const text = () => several(() => PIECES[below(PIECES.length)]).join("");
  const object = (depth = 3) => Object.fromEntries(several(() => [text(), value(depth - 1)]));
  const value = (depth) =>
    [
      text,
      () => below(2000) / 8,
      () => [true, false, null][below(3)],
      () => several(() => value(depth - 1)),
      () => object(depth),
    ][below(depth > 0 ? 5 : 3)]();
  return { below, several, text, object };
}

function property(name, check) {
  test(name, async (t) => {
    for (let seed = 1; seed <= 300; seed++) {
      try {
        await check(generator(seed * 7919));
      } catch (error) {
        t.diagnostic(`seed ${seed}`);
        throw error;
      }
    }
  });
}

property("indenting JSON keeps its value", ({ object }) => {
  const value = object();
  assert.deepEqual(JSON.parse(pretty(value)), value);
});

test("short rows of JSON stay on one line", () => {
  assert.equal(
    pretty({ rows: [{ a: 1 }, [2, 3]] }),
    '{\n  "rows": [\n    { "a": 1 },\n    [2, 3]\n  ]\n}',
  );
});

property("each partial input is a beginning of the next", ({ object }) => {
  const begins = (part, whole) => {
    if (typeof part === "string") return part.isWellFormed() && whole.startsWith(part);
    if (typeof part !== "object" || part === null) return part === whole;
    return Object.entries(part).every(([key, item]) => key in whole && begins(item, whole[key]));
  };
  const value = object();
  const steps = partials(value, 10);
  assert.ok(steps.length <= 10);
  for (const [index, step] of steps.entries()) {
    const next = steps[index + 1] ?? value;
    assert.ok(begins(step, next));
    assert.notDeepEqual(step, next);
  }
});

property("events survive any line ending and any split into chunks", async (random) => {
  const sent = random.several(() => JSON.stringify(random.object(), null, random.below(2)));
  const end = random.below(2) ? "\n" : "\r\n";
  const frame = (data) => [
    ": alive",
    "",
    "id: 1",
    ...data.split("\n").map((line) => `data: ${line}`),
    "",
    "",
  ];
  let bytes = Buffer.from(sent.map((data) => frame(data).join(end)).join(""));
  const body = new ReadableStream({
    pull(controller) {
      if (bytes.length === 0) return controller.close();
      const length = 1 + random.below(9);
      controller.enqueue(bytes.subarray(0, length));
      bytes = bytes.subarray(length);
    },
  });
  const received = [];
  for await (const data of readEvents(body)) received.push(data);
  assert.deepEqual(received, sent);
});

property("URI templates expand as the official SDK's do", ({ text }) => {
  const template = "notes://{folder}/all{?tag,sort}";
  const values = { folder: `a${text()}`, sort: `b${text()}` };
  assert.equal(expand(template, values), new UriTemplate(template).expand(values));
});

test("a reserved variable keeps its slashes, and only a query is optional", () => {
  assert.equal(
    expand("file:///{+path}{?v}", { path: "a b/天%20?v=1#x" }),
    "file:///a%20b/%E5%A4%A9%2520%3Fv=1%23x",
  );
  assert.deepEqual(variables("x://{+a}{?b}"), [
    { name: "a", required: true },
    { name: "b", required: false },
  ]);
});

test("a declared domain cannot add a keyword or a directive to the policy", () => {
  const domains = [
    "*",
    "data:",
    "'unsafe-eval'",
    "https://a.test; script-src *",
    "https://a.test b",
  ];
  assert.equal(policyFor({ resourceDomains: domains, connectDomains: domains }), policyFor());
  const policy = policyFor({ connectDomains: ["wss://*.a.test:8443"] });
  assert.match(policy, /connect-src wss:\/\/\*\.a\.test:8443;/);
});

test("each violation names the method that allows it, where one does", () => {
  const rust = (directive, blocked = "https://a.test/x?y") =>
    explainViolation(directive, blocked).rust;
  assert.equal(rust("script-src-elem"), 'define_app().resource_domains(["https://a.test"])');
  assert.equal(rust("frame-src"), 'define_app().frame_domains(["https://a.test"])');
  assert.equal(rust("base-uri"), 'define_app().base_uri_domains(["https://a.test"])');
  assert.equal(rust("font-src", "data"), undefined);
  assert.equal(rust("object-src"), undefined);
  assert.equal(rust("img-src", 'https://a.test"]);x(["'), undefined);
});

test("a blocked load of a declared origin is a redirect, and no line of Rust would help", () => {
  const explain = (blocked, ...connectDomains) =>
    explainViolation("connect-src", blocked, { connectDomains });
  for (const source of ["https://api.a.test", "*.a.test", "https://api.a.test:443/v1/"]) {
    const { redirected, rust } = explain("https://api.a.test/v1/x", source);
    assert.deepEqual([redirected, rust], [true, undefined], source);
  }
  for (const source of ["https://a.test", "https://api.a.test:8443", "https://api.a.test/v2/"]) {
    assert.match(explain("https://api.a.test/v1/x", source).rust, /api\.a\.test/, source);
  }
});

property("JSON keeps every digit of an integer, or is refused", ({ below }) => {
  const text = `{"n":[${2n ** 53n + BigInt(below(1e9))},1.5,"12345678901234567"]}`;
  if ("rawJSON" in JSON) assert.equal(JSON.stringify(parseExactly(text)), text);
  else assert.throws(() => parseExactly(text), /exactly/);
});

test("a view has an origin only if it declares a domain or a device", () => {
  const hasOrigin = (meta) => frameRights(meta).sandbox.includes("allow-same-origin");
  assert.equal(hasOrigin({ permissions: { clipboardWrite: {} } }), false);
  assert.equal(hasOrigin({ permissions: { camera: {} } }), true);
  assert.equal(hasOrigin({ domain: "a.test" }), true);
});

test("references that go round in a circle, or nowhere, become a JSON field", () => {
  const root = {
    $defs: { a: { $ref: "#/$defs/b" }, b: { $ref: "#/$defs/a" }, 天: { type: "string" } },
  };
  const kind = ($ref) => kindOf(resolve({ $ref }, root));
  assert.equal(kind("#/$defs/a"), "json");
  assert.equal(kind("#/$defs/missing"), "json");
  assert.equal(kind("#/$defs/%E5%A4%A9"), "text");
});
