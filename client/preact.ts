// `chapplin/preact`: hooks for Preact.

import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { createHooks, createUseStore } from "./core/hooks.ts";

export { getApp as useApp } from "./core/app.ts";

export const { useToolCall, useToolCalls, useViewState, useHostContext } = createHooks({
  useMemo,
  useStore: createUseStore(useState, useLayoutEffect),
});
