// Reads `[rule, values]` pairs, and prints for each which values fit, or null for a broken rule.

import fs from "node:fs";
import Ajv from "ajv/dist/2020.js";

const ajv = new Ajv({
  strict: false,
  validateFormats: false,
  allErrors: true,
  // schemars escapes more punctuation than the `u` flag allows.
  code: { regExp: (source, flags) => new RegExp(source.replace(/\\([-#&~])/g, "[$1]"), flags) },
});

// Its tracking of evaluated fields throws on some schemas, and no case here needs it.
ajv.opts.unevaluated = false;

const compile = {
  schemas: (schema) => ajv.compile(schema),
  patterns(source) {
    // Left to search, V8 also tries an empty match between the halves of a surrogate pair.
    const pattern = new RegExp(source, "uy");
    return (text) =>
      [...text.matchAll(/(?:)/gu)].some(({ index }) => {
        pattern.lastIndex = index;
        return pattern.test(text);
      });
  },
}[process.argv[2]];

const verdicts = JSON.parse(fs.readFileSync(0, "utf8")).map(([rule, values]) => {
  try {
    const fits = compile(rule);
    return values.map((value) => fits(value));
  } catch (error) {
    if (error instanceof SyntaxError) return null;
    throw error;
  }
});
console.log(JSON.stringify(verdicts));
