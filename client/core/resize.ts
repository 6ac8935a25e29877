// Tells the host how high the content is.
//
// Content that is sized by the viewport (`min-height: 100vh` and a padding) changes whenever the
// host follows a report, and would be reported for ever. So a change that arrives together with a
// change of the frame's height is not believed at once: it is reported when things are quiet, and
// if the host's answer moves the content again, that is a loop, and the reports stop. Where the
// document was edited meanwhile, the edit may be the cause, so it gets a few more chances.

import { props } from "./events.ts";
import { notify } from "./session.ts";

const FRAME = 16;
const QUIET = 150;
const CHANCES_AFTER_EDITS = 5;
const UNMEASURED = { width: -1, height: -1, frame: -1 };

type Timer = ReturnType<typeof setTimeout> | undefined;

export function reportSize(size: { width?: number; height: number }): void {
  notify("ui/notifications/size-changed", size);
}

export function reportSizes(): void {
  let last = UNMEASURED;
  let edited = false;
  let retries = 0;
  let retry: Timer;
  let next: Timer;

  const report = () => reportSize({ width: last.width, height: last.height });

  function check() {
    next = undefined;
    const chances = edited ? CHANCES_AFTER_EDITS : 1;
    edited = false;
    const { displayMode, containerDimensions = {} } = props.get().hostContext ?? {};
    if (displayMode === "fullscreen" || "height" in containerDimensions) {
      last = UNMEASURED;
      return clearTimeout(retry);
    }
    const before = last;
    last = { width: innerWidth, height: measure(), frame: innerHeight };
    if (last.width === before.width && last.height === before.height) return;
    clearTimeout(retry);
    if (last.width !== before.width || last.frame === before.frame) {
      retries = 0;
      report();
    } else if (retries < chances) {
      retry = setTimeout(() => {
        retries++;
        report();
      }, QUIET);
    }
  }

  // A timer, because browsers give no animation frames to a frame that is still out of sight.
  function schedule() {
    if (!next) next = setTimeout(check, FRAME);
  }

  new ResizeObserver(schedule).observe(document.body);
  // Under `body { height: 100% }` the content can change while the body does not.
  const everything = { subtree: true, childList: true, attributes: true, characterData: true };
  new MutationObserver(() => {
    edited = true;
    schedule();
  }).observe(document.body, everything);
  for (const name of ["load", "transitionend"]) document.addEventListener(name, schedule, true);
  addEventListener("resize", schedule);
  props.subscribe(schedule);
  check();
}

/** The content's own height. Letting it unfold for a moment resets what is scrolled inside it. */
function measure(): number {
  // Not from scroll events, which wait for the next frame and so may come after this.
  const scrolled = [...document.querySelectorAll("*")].filter((element) => element.scrollTop);
  const positions = scrolled.map((element) => [element, element.scrollTop] as const);
  const root = document.documentElement;
  const { height } = root.style;
  root.style.height = "max-content";
  const measured = Math.ceil(root.getBoundingClientRect().height);
  root.style.height = height;
  for (const [element, top] of positions) {
    if (element.scrollTop !== top) element.scrollTo({ top, behavior: "instant" });
  }
  return measured;
}
