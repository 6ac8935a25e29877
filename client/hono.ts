// `chapplin/hono`: hooks for `hono/jsx/dom`.

import { useLayoutEffect, useMemo, useState } from "hono/jsx/dom";
import { createHooks, createUseStore } from "./core/hooks.ts";

export { getApp as useApp } from "./core/app.ts";

export const { useToolCall, useToolCalls, useViewState, useHostContext } = createHooks({
  useMemo,
  useStore: createUseStore(useState, useLayoutEffect),
});
