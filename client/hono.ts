// `chapplin/hono`: hooks for `hono/jsx/dom`.

import { useLayoutEffect, useState } from "hono/jsx/dom";
import * as hooks from "./core/hooks.ts";

export { getApp as useApp } from "./core/app.ts";

const framework: hooks.Framework = {
  useState,
  useLayoutEffect,
  useStore: hooks.createUseStore(useState, useLayoutEffect),
};

export const useToolCall = /* @__PURE__ */ hooks.toolCallHook(framework);
export const useToolCalls = /* @__PURE__ */ hooks.toolCallsHook(framework);
export const useToolQuery = /* @__PURE__ */ hooks.toolQueryHook(framework);
export const useViewState = /* @__PURE__ */ hooks.viewStateHook(framework);
export const useHostContext = /* @__PURE__ */ hooks.hostContextHook(framework);
