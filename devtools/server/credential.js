// The header that proves who the page is. It lasts as long as the tab, and no view ever sees it.

import { Cell } from "../lib/cell.js";
import { recall, remember } from "../lib/storage.js";

/** @typedef {{ header: string, value: string, signedIn?: boolean }} Credential */

export const credential = new Cell(
  /** @type {Credential | undefined} */ (recall("credential", "sessionStorage")),
);
credential.onChange((value) => remember("credential", value, "sessionStorage"));

/** The `WWW-Authenticate` header of a 401 (empty if it had none) or of a 403, until the server accepts us. */
export const challenge = new Cell(/** @type {string | undefined} */ (undefined));
