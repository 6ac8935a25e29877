import { defineApp, type ViewProps } from "chapplin";
import { useToolCall } from "chapplin/preact";
import { useEffect, useState } from "preact/hooks";
import type { Event, Output, State, tool } from "./status.rs";
import "./status.css";

const LIVE_INTERVAL = 1000;

const STATES: Record<State, { label: string; tone: "good" | "waiting" | "bad" }> = {
  searching: { label: "Searching", tone: "waiting" },
  connected: { label: "Connected", tone: "good" },
  reloading: { label: "Reloading", tone: "waiting" },
  reconnecting: { label: "Reconnecting", tone: "waiting" },
  disconnected: { label: "Disconnected", tone: "bad" },
  shut_down: { label: "Shut down", tone: "bad" },
};

export const app = defineApp<typeof tool>({ ui: StatusView });

function StatusView({ output, pending, error }: ViewProps<typeof tool>) {
  const latest = useToolCall("unity_status");
  // Off at first: a view stays in a conversation long after anyone looks at it.
  const [live, setLive] = useState(false);
  useEffect(() => {
    if (!live || latest.pending) return;
    const timer = setTimeout(() => latest.call(), LIVE_INTERVAL);
    return () => clearTimeout(timer);
  }, [live, latest]);

  const status = latest.data ?? output?.structuredContent;
  if (!status) {
    return (
      <main class="faint">{pending ? "Asking the bridge…" : (error ?? "No status came.")}</main>
    );
  }
  const { label, tone } = STATES[status.state];
  return (
    <main class={tone}>
      <header>
        <span class="beacon" />
        <div role="status">
          <h1>{label}</h1>
          <small class="faint">
            since <Time at={status.since} />
          </small>
          <p class="faint">{status.summary}</p>
        </div>
        <div class="controls">
          <label>
            <input type="checkbox" checked={live} onChange={() => setLive(!live)} /> Live
          </label>
          <button type="button" onClick={() => latest.call()}>
            Refresh
          </button>
        </div>
      </header>
      {latest.error && (
        <p class="notice bad" role="alert">
          Could not refresh: {latest.error}
        </p>
      )}
      {status.advice && <p class="notice">{status.advice}</p>}
      <Facts status={status} />
      {status.tools.length > 0 && <Tools tools={status.tools} />}
      <Events events={status.events} />
    </main>
  );
}

function Facts({ status }: { status: Output }) {
  const { address, client, project, roundTripMs, state } = status;
  const facts = {
    Editor: address,
    Client: client,
    Ping: state === "connected" && roundTripMs !== null ? `${roundTripMs} ms` : null,
    Unity: project?.unityVersion,
    Project: project?.path.split(/[\\/]/).filter(Boolean).pop(),
  };
  const known = Object.entries(facts).filter(([, value]) => value);
  return (
    <dl>
      {known.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function Tools({ tools }: Pick<Output, "tools">) {
  return (
    <section aria-label="Tools">
      <h2>Tools</h2>
      <ul class="tools">
        {tools.map(({ name, blocked }) => (
          <li key={name} class={blocked ? "blocked" : undefined}>
            {name} {blocked && <small>blocked</small>}
          </li>
        ))}
      </ul>
    </section>
  );
}

function Events({ events }: { events: Event[] }) {
  return (
    <section aria-label="Recent events">
      <h2>Recent events</h2>
      <ol class="events">
        {events.map(({ number, at, level, operation, message, correlationId }) => (
          <li key={number} class={level}>
            <Time at={at} />
            <span>{message}</span>
            <code>{correlationId ?? operation}</code>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Time({ at }: { at: string }) {
  const text = new Date(at).toLocaleTimeString(undefined, { hourCycle: "h23" });
  return <time dateTime={at}>{text}</time>;
}
