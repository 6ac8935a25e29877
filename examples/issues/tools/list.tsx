import { defineApp, type ViewProps } from "chapplin";
import { useToolQuery, useViewState } from "chapplin/preact";
import type { Input, Status, tool } from "./list.rs";
import { Detail } from "./ui/detail";
import { Byline, Icon, Problem, Waiting } from "./ui/parts";
import "./ui/style.css";

export const app = defineApp<typeof tool>({ ui: List });

const TABS: [Status, string][] = [
  ["open", "Open"],
  ["closed", "Closed"],
];

function List(props: ViewProps<typeof tool>) {
  // `changes` is what the user has changed of the filter that the model chose.
  const [{ changes, opened }, setState] = useViewState({
    changes: {} as Input,
    opened: null as number | null,
  });
  const filter = { ...props.input?.arguments, ...changes };
  // A host replays the first result whenever it shows the view again, so the list is fetched anew.
  const isShown = props.output?.structuredContent !== undefined && opened === null;
  const list = useToolQuery("list_issues", isShown ? filter : undefined);
  const isUnchanged = Object.keys(changes).length === 0;
  const page = list.data ?? (isUnchanged ? props.output?.structuredContent : undefined);
  const load = (change: Input) => setState({ changes: { ...changes, ...change } });

  if (opened !== null) return <Detail number={opened} onBack={() => setState({ opened: null })} />;
  if (!page)
    return (
      <Waiting
        {...props}
        pending={props.pending || list.pending}
        error={props.error ?? list.error}
      />
    );
  return (
    <main>
      <header class="toolbar">
        <div class="segments">
          {TABS.map(([status, label]) => (
            <button
              key={status}
              type="button"
              aria-pressed={status === (filter.status ?? "open")}
              onClick={() => load({ status, skip: 0 })}
            >
              {label} <span class="count">{page.counts[status]}</span>
            </button>
          ))}
        </div>
        <input
          type="search"
          aria-label="Search"
          placeholder="Search"
          maxLength={200}
          value={filter.search ?? ""}
          onInput={(event) => load({ search: event.currentTarget.value, skip: 0 })}
        />
      </header>

      <Problem text={list.error} />
      {page.issues.length === 0 && <p class="note">No issues here.</p>}
      <ul class="issues">
        {page.issues.map((issue) => (
          <li key={issue.number}>
            <button type="button" onClick={() => setState({ opened: issue.number })}>
              <Icon name={issue.status} />
              <span class="about">
                <b>{issue.title}</b>
                <Byline {...issue} />
              </span>
              {issue.priority !== "normal" && (
                <span class={`badge ${issue.priority}`}>{issue.priority}</span>
              )}
              <span class="talk">
                {issue.comment_count > 0 && (
                  <>
                    <Icon name="comments" /> {issue.comment_count}
                  </>
                )}
              </span>
            </button>
          </li>
        ))}
      </ul>

      <footer class="actions">
        {!!filter.skip && (
          <button type="button" onClick={() => load({ skip: 0 })}>
            First page
          </button>
        )}
        {page.next !== null && (
          <button type="button" onClick={() => load({ skip: page.next ?? 0 })}>
            Next page
          </button>
        )}
      </footer>
    </main>
  );
}
