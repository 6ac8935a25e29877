import { defineApp } from "chapplin";
import type { tool } from "./chart.rs";
import { Pie, Series } from "./plots";
import "./chart.css";

export const app = defineApp<typeof tool>({
  config: { appInfo: { name: "chart", version: "1.0.0" } },
  ui: ({ input, output, pending, error, hostContext }) => {
    if (pending) return <p class="note">Waiting for the data…</p>;
    const summary = output?.structuredContent;
    const points = output?._meta?.points;
    if (!summary || !points) return <p class="note">{error ?? "The host sent no points."}</p>;
    const locale = hostContext?.locale;
    return (
      <figure>
        <figcaption>
          <h1>{input?.arguments.title ?? "Chart"}</h1>
          <p>
            Total {summary.total.toLocaleString(locale)}, highest {summary.highest}
          </p>
        </figcaption>
        {summary.kind === "pie" ? (
          <Pie points={points} locale={locale} />
        ) : (
          <Series points={points} kind={summary.kind} locale={locale} />
        )}
      </figure>
    );
  },
});
