// The dev page in Chromium, against one `chapplin dev` that all the topics share.

import { after, before, describe } from "node:test";
import { auth } from "./auth.mjs";
import { forms } from "./forms.mjs";
import { setUp, tearDown } from "./harness.mjs";
import { host } from "./host.mjs";
import { edits, firstBuild } from "./loop.mjs";
import { results } from "./results.mjs";
import { shell } from "./shell.mjs";
import { tasks } from "./tasks.mjs";

describe("the dev page", () => {
  before(setUp);
  after(tearDown);

  describe("before there is a server", firstBuild);
  describe("getting around", shell);
  describe("forms", forms);
  describe("results", results);
  describe("as a host", host);
  describe("tasks", tasks);
  describe("authorization", auth);
  // Last, because these change the project and restart `dev`.
  describe("while the project changes", edits);
});
