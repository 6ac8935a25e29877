// A value that can be watched: all the reactivity that the page has.

/** @template T */
export class Cell {
  #value;
  /** @type {Set<(value: T) => void>} */
  #watchers = new Set();

  /** @param {T} value */
  constructor(value) {
    this.#value = value;
  }

  get value() {
    return this.#value;
  }

  set value(value) {
    if (value === this.#value) return;
    this.#value = value;
    for (const watcher of [...this.#watchers]) {
      if (this.#watchers.has(watcher)) watcher(this.#value);
    }
  }

  /**
   * Calls `watcher` at each change, until `signal` aborts.
   * @param {(value: T) => void} watcher
   * @param {AbortSignal} [signal]
   */
  onChange(watcher, signal) {
    if (signal?.aborted) return;
    this.#watchers.add(watcher);
    signal?.addEventListener("abort", () => this.#watchers.delete(watcher));
  }

  /**
   * Calls `watcher` now and at each change, until `signal` aborts.
   * @param {(value: T) => void} watcher
   * @param {AbortSignal} [signal]
   */
  watch(watcher, signal) {
    this.onChange(watcher, signal);
    watcher(this.#value);
  }
}

/**
 * Calls `watcher` now and whenever one of `cells` changes.
 * @param {{ onChange(watcher: () => void, signal?: AbortSignal): void }[]} cells
 * @param {() => void} watcher
 * @param {AbortSignal} [signal]
 */
export function watchAll(cells, watcher, signal) {
  for (const cell of cells) cell.onChange(watcher, signal);
  watcher();
}

/**
 * Makes a source of signals: each one lasts until the next is asked for, or until `parent` aborts.
 * @param {AbortSignal} [parent]
 */
export function succession(parent) {
  let current = new AbortController();
  parent?.addEventListener("abort", () => current.abort());
  return () => {
    current.abort();
    current = new AbortController();
    if (parent?.aborted) current.abort();
    return current.signal;
  };
}

/** How many log lines, or bridge messages, are kept. */
export const LOG_LIMIT = 500;

/**
 * Adds to a log, which forgets its oldest entry when full.
 * @template T
 * @param {Cell<T[]>} log
 * @param {T} entry
 */
export function append(log, entry) {
  log.value = [...log.value.slice(1 - LOG_LIMIT), entry];
}
