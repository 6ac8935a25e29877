// A server with `SignIn`, and a host that takes each step of OAuth by itself, so a test can spoil one.

import assert from "node:assert/strict";
import { startServer } from "../../support/server.mjs";
import { RESOURCE } from "./issuer.mjs";
import { CLIENT, s256 } from "./upstreams.mjs";
import { CALLBACK, UserAgent } from "./user-agent.mjs";

export const ISSUER = new URL(RESOURCE).origin;
export const SECRET = "0123456789abcdef0123456789abcdef";
const VERIFIER = "v".repeat(43);

export function environment({ kind, url }, settings) {
  const all = { kind, url, resource: RESOURCE, ...CLIENT, ...settings };
  return { SETTINGS: JSON.stringify(all), CHAPPLIN_SECRET: SECRET };
}

export function serve(t, binary, upstream, settings, env) {
  const options = { env: { ...environment(upstream, settings), ...env } };
  return startServer(t, binary, ["--log", "debug"], options);
}

const present = (fields) =>
  new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== undefined));

/** Requests for the public name go to each of `servers` in turn. */
export class Host {
  /** Every response that this host has had. */
  seen = "";
  /** A signal that makes this host hang up. */
  signal;
  #turn = 0;

  constructor(...servers) {
    this.servers = servers;
  }

  static async registered(servers, metadata) {
    const host = new Host(...[servers].flat());
    host.client = await host.register(metadata);
    assert.equal(host.client.status, 201, host.client.error_description);
    return host;
  }

  reach = (url) => {
    const server = this.servers[this.#turn++ % this.servers.length];
    const reached = url.replace(new RegExp(`^${ISSUER}`), new URL(server.url).origin);
    assert.equal(new URL(reached).hostname, "127.0.0.1");
    return reached;
  };

  user(login = "ada") {
    return new UserAgent(login, this.reach);
  }

  /** Gives the response's JSON, with `status` and `headers`. */
  async send(path, body, headers) {
    const method = body === undefined ? "GET" : "POST";
    const response = await fetch(this.reach(ISSUER + path), {
      method,
      body,
      headers,
      signal: this.signal,
    });
    const text = await response.text();
    this.seen += text;
    this.last = response;
    const json = text.startsWith("{") ? JSON.parse(text) : {};
    return { ...json, status: response.status, headers: response.headers };
  }

  register(metadata) {
    const all = { client_name: "Test Host", redirect_uris: [CALLBACK], ...metadata };
    return this.send("/oauth/register", JSON.stringify(all));
  }

  authorizeUrl(parameters) {
    return `${ISSUER}/oauth/authorize?${present({
      response_type: "code",
      client_id: this.client.client_id,
      redirect_uri: CALLBACK,
      state: "the host's & own",
      code_challenge: s256(VERIFIER),
      code_challenge_method: "S256",
      resource: RESOURCE,
      ...parameters,
    })}`;
  }

  /** The parameters that the user comes back with. */
  async authorize(login, parameters) {
    const back = await this.user(login).follow(this.authorizeUrl(parameters));
    return Object.fromEntries(back.searchParams);
  }

  form(path, fields, headers) {
    const { client_id, client_secret } = this.client;
    return this.send(path, present({ client_id, client_secret, ...fields }), headers);
  }

  redeem(code, fields, headers) {
    const usual = { code, code_verifier: VERIFIER, redirect_uri: CALLBACK, resource: RESOURCE };
    const all = { grant_type: "authorization_code", ...usual, ...fields };
    return this.form("/oauth/token", all, headers);
  }

  async signIn(login, parameters) {
    const back = await this.authorize(login, parameters);
    assert.ok(back.code, `${back.error}: ${back.error_description}`);
    const tokens = await this.redeem(back.code);
    assert.equal(tokens.status, 200, tokens.error_description);
    return tokens;
  }

  refresh({ refresh_token }, fields) {
    return this.form("/oauth/token", { grant_type: "refresh_token", refresh_token, ...fields });
  }

  /** Gives the tool's text, or else the HTTP status. */
  async call({ access_token }, name = "whoami") {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name } });
    const { result, status } = await this.send("/mcp", body, {
      authorization: `Bearer ${access_token}`,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    });
    return result?.content[0].text ?? status;
  }
}
