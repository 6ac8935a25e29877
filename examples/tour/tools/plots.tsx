// No `plots.rs` stands beside this file, so it is an ordinary component and not a view.

import type { Point } from "./chart.rs";

const WIDTH = 560;
const TOP = 22;
const BOTTOM = 190;

const short = new Intl.NumberFormat(undefined, { notation: "compact" });
const percent = new Intl.NumberFormat(undefined, { style: "percent" });
const colour = (index: number): string => `oklch(0.66 0.15 ${262 + index * 67})`;

/** Bars or a line, over a base line at zero. */
export function Series({ points, kind }: { points: Point[]; kind: "bar" | "line" }) {
  const values = points.map((point) => point.value);
  const high = Math.max(0, ...values);
  const span = high - Math.min(0, ...values) || 1;
  const step = WIDTH / points.length;
  const bar = Math.min(step * 0.62, 64);
  const x = (index: number) => (index + 0.5) * step;
  const y = (value: number) => TOP + ((high - value) / span) * (BOTTOM - TOP);
  const labelEvery = Math.ceil(points.length / 12);

  return (
    <svg viewBox={`0 0 ${WIDTH} ${BOTTOM + 26}`} role="img" aria-label={`A ${kind} chart`}>
      <line class="axis" x2={WIDTH} y1={y(0)} y2={y(0)} />
      {kind === "line" && (
        <polyline class="line" points={values.map((v, i) => `${x(i)},${y(v)}`).join(" ")} />
      )}
      {points.map(({ label, value }, index) => (
        <g key={index} class="point">
          <title>{`${label}: ${value}`}</title>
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
          {index % labelEvery === 0 && (
            <>
              <text
                class="value"
                x={x(index)}
                y={y(kind === "bar" ? Math.max(value, 0) : value) - 9}
              >
                {short.format(value)}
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

/** Each slice is one dash of a circle whose stroke is as wide as its diameter. */
export function Pie({ points }: { points: Point[] }) {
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
