// Signing in through the browser. The tab goes to the issuer and comes back; `chapplin dev` does the rest.

import { Cell } from "../lib/cell.js";
import { recall, remember } from "../lib/storage.js";
import { messageOf } from "../lib/values.js";
import { credential } from "./credential.js";

/** Why the last sign-in failed. */
export const signInError = new Cell(/** @type {string | undefined} */ (undefined));

/** @type {Promise<void> | undefined} */
let refreshing;

/** @param {string} challenge The server's `WWW-Authenticate`, which may be empty. */
export async function signIn(challenge) {
  try {
    const { url } = await send({ start: challenge });
    remember("sign-in-from", location.hash, "sessionStorage");
    location.assign(url);
  } catch (error) {
    signInError.value = messageOf(error);
  }
}

/** Takes the issuer's answer from the page's URL, if this tab has just come back with one. */
export async function finishSignIn() {
  const from = recall("sign-in-from", "sessionStorage");
  const answer = new URLSearchParams(location.search);
  if (typeof from !== "string" || !answer.has("state")) return;
  remember("sign-in-from", undefined, "sessionStorage");
  history.replaceState(null, "", "/");
  try {
    keep(await send({ finish: Object.fromEntries(answer) }));
    location.replace(from || "#/");
  } catch (error) {
    signInError.value = messageOf(error);
    location.replace("#/auth");
  }
}

/**
 * Whether there is now a token in place of `refused`. Requests that were refused together share one refresh.
 * @param {typeof credential.value} refused
 */
export async function refreshInPlaceOf(refused) {
  if (!refused?.signedIn) return false;
  if (credential.value === refused) {
    refreshing ??= send({ refresh: refused.value.replace("Bearer ", "") })
      // The request's own 401 says all that there is to say.
      .then(keep, () => {})
      .finally(() => {
        refreshing = undefined;
      });
    await refreshing;
  }
  return credential.value !== refused;
}

/** @param {{ token: string }} reply */
function keep({ token }) {
  credential.value = { header: "Authorization", value: `Bearer ${token}`, signedIn: true };
}

/**
 * @param {object} step
 * @returns {Promise<{ url: string, token: string }>}
 */
async function send(step) {
  const headers = { "Content-Type": "application/json" };
  const body = JSON.stringify(step);
  const response = await fetch("/api/sign-in", { method: "POST", headers, body });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}
