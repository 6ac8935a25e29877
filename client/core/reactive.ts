// A store as Solid's kind of state.

import { type Accessor, createMemo, createSignal, onCleanup } from "solid-js";
import type { Store } from "./store.ts";

export function track<T>(store: Store<T>): Accessor<T> {
  const [value, setValue] = createSignal(store.get());
  onCleanup(store.subscribe(() => setValue(store.get)));
  return value;
}

/** An object like Solid's props: reading a member follows that member alone. */
export function members<T extends object>(value: Accessor<T>): T {
  const object = {} as T;
  for (const key of Object.keys(value()) as (keyof T)[]) {
    Object.defineProperty(object, key, { enumerable: true, get: createMemo(() => value()[key]) });
  }
  return object;
}
