// The small pieces that both views use.

import type { ViewProps } from "chapplin";
import { useHostContext } from "chapplin/preact";

const RING = "M8 1.75a6.25 6.25 0 1 0 0 12.5 6.25 6.25 0 0 0 0-12.5Z";
const ICONS = {
  open: `${RING}M8 7.25a.75.75 0 1 0 0 1.5.75.75 0 0 0 0-1.5Z`,
  closed: `${RING}M5.5 8.25l1.75 1.75 3.25-3.75`,
  comments: "M2.5 3h11v8H7.5l-3 2.5V11h-2Z",
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class={`icon ${name}`} viewBox="0 0 16 16" role="img" aria-label={name}>
      <path d={ICONS[name]} />
    </svg>
  );
}

export function Byline(props: { number?: number; author: string; created: string }) {
  const { locale, timeZone } = useHostContext() ?? {};
  const day = new Date(props.created).toLocaleDateString(locale, { dateStyle: "medium", timeZone });
  return (
    <span class="byline">
      {props.number && `#${props.number} · `}
      {props.author} · <time dateTime={props.created}>{day}</time>
    </span>
  );
}

export function Problem({ text }: { text: string | undefined }) {
  return text ? (
    <p class="problem" role="alert">
      {text}
    </p>
  ) : null;
}

/** What a view shows while it has no data. */
export function Waiting(props: Pick<ViewProps, "pending" | "error" | "cancelled">) {
  const ended = props.cancelled ? "Cancelled." : "The host sent no data.";
  return <p class="note">{props.pending ? "Loading…" : (props.error ?? ended)}</p>;
}
