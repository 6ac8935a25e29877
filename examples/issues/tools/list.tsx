import { defineApp, type ViewProps } from "chapplin";
import { useToolCall, useToolCalls } from "chapplin/preact";
import { useState } from "preact/hooks";
import type { Input, Status, tool } from "./list.rs";
import type { Issue } from "./show.rs";
import { Detail } from "./ui/detail";
import { Byline, Icon, Problem, Waiting } from "./ui/parts";
import "./ui/style.css";

export const app = defineApp<typeof tool>({ ui: List });

const TABS: [Status, string][] = [
  ["open", "Open"],
  ["closed", "Closed"],
];

function List(props: ViewProps<typeof tool>) {
  const list = useToolCall("list_issues");
  const { call, error } = useToolCalls();
  // What the user has changed of the filter that the model chose.
  const [changes, setChanges] = useState<Input>({});
  const [opened, setOpened] = useState<Issue>();
  const filter = { ...props.input?.arguments, ...changes };
  const page = list.data ?? props.output?.structuredContent;

  function load(change: Input) {
    setChanges({ ...changes, ...change });
    return list.call({ ...filter, ...change });
  }

  async function back() {
    await load({});
    setOpened(undefined);
  }

  async function open(number: number) {
    setOpened((await call("show_issue", { number }))?.structuredContent);
  }

  if (!page) return <Waiting {...props} />;
  if (opened) return <Detail issue={opened} onBack={back} />;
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

      <Problem text={list.error ?? error} />
      {page.issues.length === 0 && <p class="note">No issues here.</p>}
      <ul class="issues">
        {page.issues.map((issue) => (
          <li key={issue.number}>
            <button type="button" onClick={() => open(issue.number)}>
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
