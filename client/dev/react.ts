// Hot updates through react-refresh, which must hook in before `react-dom` loads.

import runtime from "react-refresh/runtime";
import { install } from "./hot.ts";

runtime.injectIntoGlobalHook(window);
install({
  register: runtime.register,
  signature: runtime.createSignatureFunctionForTransform,
  apply: runtime.performReactRefresh,
});
