// One issue, with the means to change it. Both views show it.

import { useApp, useToolCalls } from "chapplin/preact";
import { useState } from "preact/hooks";
import type { Issue, Priority } from "../show.rs";
import { Byline, Icon, Problem } from "./parts";

const PRIORITIES: Priority[] = ["low", "normal", "high"];
/** The user may take a while over the host's question. */
const PATIENT = { timeout: 10 * 60_000 };

export function Detail(props: { issue: Issue; onBack?: () => void }) {
  const host = useApp();
  const { call, pending, error } = useToolCalls();
  const [issue, setIssue] = useState(props.issue);
  const [draft, setDraft] = useState("");
  const [deleted, setDeleted] = useState(false);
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
    setIssue(result.structuredContent);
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
    const result = await call("delete_issue", { number }, PATIENT);
    if (!result?.structuredContent?.deleted) return;
    setDeleted(true);
    tell("deleted");
    props.onBack?.();
  }

  if (deleted) return <p class="note">Issue #{number} is deleted.</p>;
  return (
    <main class="detail">
      {props.onBack && (
        <button type="button" class="quiet back" onClick={props.onBack}>
          ← All issues
        </button>
      )}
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
      <Problem text={error} />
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
    </main>
  );
}
