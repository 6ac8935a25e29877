// No `plots.rs` stands beside this file, so it is an ordinary component and not a view.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Point } from "./chart.rs";

const TOP = 22;
const BOTTOM = 190;
/** About the width of a character of a label, in pixels. */
const CHARACTER = 7;

interface Plot {
  points: Point[];
  /** The host's, for numbers. */
  locale: string | undefined;
}

const colour = (index: number): string => `oklch(0.66 0.15 ${262 + index * 67})`;

/** Bars or a line. It is drawn in pixels, since a scaled drawing would shrink its text. */
export function Series({ points, kind, locale }: Plot & { kind: "bar" | "line" }) {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const measure = () => setWidth(box.current?.clientWidth ?? 0);
    measure();
    addEventListener("resize", measure);
    return () => removeEventListener("resize", measure);
  }, []);

  const { format } = new Intl.NumberFormat(locale, { notation: "compact" });
  const lengths = points.flatMap(({ label, value }) => [label.length, format(value).length]);
  const needed = Math.max(...lengths) * CHARACTER + 6;
  const fits = needed * points.length <= width;
  return (
    <div ref={box}>
      {(fits || kind === "line") && (
        <Columns points={points} kind={kind} width={width} format={fits ? format : undefined} />
      )}
      {!fits && <Rows points={points} format={format} />}
    </div>
  );
}

/** Over a base line at zero. Without `format` there is no room for text. */
function Columns(props: {
  points: Point[];
  kind: "bar" | "line";
  width: number;
  format: ((value: number) => string) | undefined;
}) {
  const { points, kind, width, format } = props;
  const { high, span } = range(points);
  const step = width / points.length;
  const bar = Math.min(step * 0.62, 64);
  const x = (index: number) => (index + 0.5) * step;
  const y = (value: number) => TOP + ((high - value) / span) * (BOTTOM - TOP);

  return (
    <svg width={width} height={BOTTOM + 26} role="img" aria-label={`A ${kind} chart`}>
      <line class="axis" x2={width} y1={y(0)} y2={y(0)} />
      {kind === "line" && (
        <polyline class="line" points={points.map((it, i) => `${x(i)},${y(it.value)}`).join(" ")} />
      )}
      {points.map(({ label, value }, index) => (
        <g key={index} class="point">
          <title>{label}</title>
          {kind === "line" ? (
            <circle cx={x(index)} cy={y(value)} r={4} />
          ) : (
            <rect
              x={x(index) - bar / 2}
              y={y(Math.max(value, 0))}
              width={bar}
              height={Math.abs(y(value) - y(0))}
              rx={4}
            />
          )}
          {format && (
            <>
              <text
                class="value"
                x={x(index)}
                y={y(kind === "bar" ? Math.max(value, 0) : value) - 9}
              >
                {format(value)}
              </text>
              <text x={x(index)} y={BOTTOM + 20}>
                {label}
              </text>
            </>
          )}
        </g>
      ))}
    </svg>
  );
}

/** A row for each point, where the labels do not fit side by side. */
function Rows({ points, format }: { points: Point[]; format: (value: number) => string }) {
  const { low, span } = range(points);
  const share = (amount: number) => `${(100 * amount) / span}%`;
  return (
    <ul class="rows">
      {points.map(({ label, value }, index) => (
        <li key={index}>
          <span>{label}</span>
          <i
            style={{
              marginInlineStart: share(Math.min(value, 0) - low),
              width: share(Math.abs(value)),
            }}
          />
          <b>{format(value)}</b>
        </li>
      ))}
    </ul>
  );
}

/** The range of the values, which always takes in zero. */
function range(points: Point[]) {
  const values = points.map((point) => point.value);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  return { low, high, span: high - low || 1 };
}

/** Each slice is one dash of a circle whose stroke is as wide as its diameter. */
export function Pie({ points, locale }: Plot) {
  const percent = new Intl.NumberFormat(locale, { style: "percent" });
  const sum = (some: Point[]) => some.reduce((total, point) => total + point.value, 0);
  const total = sum(points) || 1;
  return (
    <div class="pie">
      <svg viewBox="-100 -100 200 200" role="img" aria-label="A pie chart">
        {points.map((point, index) => (
          <circle
            key={index}
            r={50}
            pathLength={100}
            stroke={colour(index)}
            stroke-dasharray={`${(100 * point.value) / total} 100`}
            stroke-dashoffset={(-100 * sum(points.slice(0, index))) / total}
          />
        ))}
      </svg>
      <ul>
        {points.map(({ label, value }, index) => (
          <li key={index}>
            <i style={{ background: colour(index) }} />
            {label}
            <b>{percent.format(value / total)}</b>
          </li>
        ))}
      </ul>
    </div>
  );
}
