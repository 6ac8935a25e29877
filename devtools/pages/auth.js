// Signing in, and the form for a bearer token or any other header that the server asks for.

import { watchAll } from "../lib/cell.js";
import { fill, h } from "../lib/dom.js";
import { challenge, credential } from "../server/credential.js";
import { signIn, signInError } from "../server/oauth.js";
import { button } from "../ui/controls.js";
import { codeBlock, notice, prose } from "../ui/text.js";

const DEFAULT_HEADER = "Authorization";

/** @param {AbortSignal} signal */
export function authPage(signal) {
  const token = h("input", {
    id: "token",
    type: "password",
    required: true,
    autocomplete: "off",
    pattern: "[ -~]+",
    title: "A header holds only printable ASCII.",
  });
  const header = h("input", {
    id: "header",
    type: "text",
    required: true,
    value: credential.value?.header ?? DEFAULT_HEADER,
    pattern: "[\\w.\\-]+",
    title: "Letters, digits and dashes.",
  });
  const forget = button("Forget", {}, () => {
    credential.value = undefined;
    token.focus();
  });
  const state = h("div", { class: "problems", role: "status" });
  const form = h(
    "form",
    { class: "card auth", "aria-label": "Authorization" },
    h(
      "div",
      { class: "editor fields" },
      labelled("Token", token, "In `Authorization`, a bare token is sent as `Bearer TOKEN`."),
      labelled("Header", header, "Change it for a server that reads, say, `X-API-Key`."),
    ),
    h("footer", {}, button("Save", { look: "primary" }), forget),
  );

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const text = token.value.trim();
    const bare = header.value.toLowerCase() === DEFAULT_HEADER.toLowerCase() && !text.includes(" ");
    credential.value = { header: header.value, value: bare ? `Bearer ${text}` : text };
    token.value = "";
  });
  const start = h(
    "p",
    {},
    button("Sign in", { icon: "key" }, () => signIn(challenge.value ?? "")),
    " with OAuth, or give a token or a key below.",
  );
  const show = () => {
    forget.hidden = !credential.value;
    fill(state, describe(), failure());
    start.hidden = Boolean(credential.value) && challenge.value === undefined;
  };
  watchAll([credential, challenge, signInError], show, signal);

  const lead = "The page sends this with each request to the server, until you close the tab.";
  return h(
    "article",
    { class: "document" },
    h(
      "header",
      { class: "heading" },
      h("h1", {}, "Authorization"),
      h("p", { class: "lead" }, lead),
    ),
    state,
    start,
    form,
  );
}

function failure() {
  return signInError.value && notice("danger", "Signing in failed", codeBlock(signInError.value));
}

function describe() {
  if (challenge.value === undefined) {
    if (credential.value?.signedIn) return notice("info", "Signed in");
    return credential.value && notice("info", `Sending \`${credential.value.header}\``);
  }
  const title = credential.value ? "The server refused this token" : "The server asks for a token";
  return notice(
    "warning",
    title,
    challenge.value && codeBlock(`WWW-Authenticate: ${challenge.value}`),
  );
}

/**
 * @param {string} name
 * @param {HTMLInputElement} input
 * @param {string} note
 */
function labelled(name, input, note) {
  input.setAttribute("aria-describedby", `${input.id}-note`);
  return h(
    "div",
    { class: "field" },
    h("label", { class: "field-name", for: input.id }, name),
    h("p", { class: "field-note", id: `${input.id}-note` }, prose(note)),
    input,
  );
}
