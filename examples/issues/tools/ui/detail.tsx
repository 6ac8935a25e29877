// One issue, with the means to change it. Both views show it.

import { useApp, useToolCalls, useToolQuery } from "chapplin/preact";
import { useState } from "preact/hooks";
import type { Issue, Priority } from "../show.rs";
import { Byline, Icon, Problem, Waiting } from "./parts";

const PRIORITIES: Priority[] = ["low", "normal", "high"];

/** `first` is the result that the host replays. It may be old, so the issue is fetched anew. */
export function Detail(props: { number: number; first?: Issue; onBack?: () => void }) {
  const { number, first, onBack } = props;
  const query = useToolQuery("show_issue", { number });
  const issue = query.data ?? first;
  const isGone = query.errorDetails?.code === "no_such_issue";
  return (
    <main class="detail">
      {onBack && (
        <button type="button" class="quiet back" onClick={onBack}>
          ← All issues
        </button>
      )}
      {isGone ? (
        <p class="note">Issue #{number} is deleted.</p>
      ) : issue ? (
        <Editor issue={issue} problem={query.error} onChange={query.refetch} onDelete={onBack} />
      ) : (
        <Waiting pending={!query.error} error={query.error} cancelled={undefined} />
      )}
    </main>
  );
}

function Editor(props: {
  issue: Issue;
  problem: string | undefined;
  onChange: () => Promise<void>;
  onDelete: (() => void) | undefined;
}) {
  const { issue } = props;
  const host = useApp();
  const { call, pending, error } = useToolCalls();
  const [draft, setDraft] = useState("");
  const { number } = issue;
  const open = issue.status === "open";

  /** The model does not see a view's calls, so it is told what has become of the issue. */
  function tell(state: Issue | "deleted") {
    if (!host.supports("updateModelContext")) return;
    const text = `The user changed issue #${number}. It is now: ${JSON.stringify(state)}`;
    host.updateModelContext({ content: [{ type: "text", text }] }).catch(console.warn);
  }

  function accept(result?: { structuredContent?: Issue }) {
    if (!result?.structuredContent) return false;
    props.onChange();
    tell(result.structuredContent);
    return true;
  }

  async function toggle() {
    accept(await call("set_status", { number, status: open ? "closed" : "open" }));
  }

  async function rank(priority: Priority) {
    accept(await call("set_priority", { number, priority }));
  }

  async function comment() {
    if (accept(await call("add_comment", { number, text: draft }))) setDraft("");
  }

  async function remove() {
    const result = await call("delete_issue", { number });
    if (!result?.structuredContent?.deleted) return;
    tell("deleted");
    (props.onDelete ?? props.onChange)();
  }

  return (
    <>
      <h1>{issue.title}</h1>
      <div class="toolbar">
        <span class={`badge ${issue.status}`}>
          <Icon name={issue.status} /> {issue.status}
        </span>
        <Byline {...issue} />
        <fieldset class="segments" aria-label="Priority" disabled={pending}>
          {PRIORITIES.map((priority) => (
            <button
              key={priority}
              type="button"
              aria-pressed={priority === issue.priority}
              onClick={() => rank(priority)}
            >
              {priority}
            </button>
          ))}
        </fieldset>
      </div>
      {issue.body && <p class="text">{issue.body}</p>}

      <ol class="comments">
        {issue.comments.map(({ id, author, created, text }) => (
          <li key={id}>
            <span class="avatar" aria-hidden="true">
              {[...author][0]}
            </span>
            <div class="about">
              <Byline author={author} created={created} />
              <p class="text">{text}</p>
            </div>
          </li>
        ))}
      </ol>

      {/* Not a form: a host's sandbox may forbid submitting one. */}
      <textarea
        aria-label="Your comment"
        placeholder="Add a comment"
        maxLength={20_000}
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
      />
      <Problem text={error ?? props.problem} />
      <fieldset class="actions" disabled={pending}>
        <button type="button" class="quiet danger" onClick={remove}>
          Delete
        </button>
        <button type="button" onClick={toggle}>
          {open ? "Close issue" : "Reopen issue"}
        </button>
        <button type="button" class="primary" disabled={!draft.trim()} onClick={comment}>
          Comment
        </button>
      </fieldset>
    </>
  );
}
