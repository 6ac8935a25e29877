// Hot updates through Prefresh.

import "@prefresh/core";
import { flush } from "@prefresh/utils";
import { install } from "./hot.ts";

install({
  register: __PREFRESH__.register,
  apply: flush,
  // The function is called with a component as its module loads, and with nothing as it renders.
  signature() {
    let status = "begin";
    let signed: unknown;
    return (type: unknown, key: unknown, reset: unknown, hooks: unknown) => {
      signed ??= type;
      status = __PREFRESH__.sign(type ?? signed, key, reset, hooks, type ? "begin" : status);
      return type;
    };
  },
});
