// An issuer that does as a test says, with tokens signed by jose, and a server that trusts it.

import { generateKeyPairSync } from "node:crypto";
import http from "node:http";
import https from "node:https";
import { extractWWWAuthenticateParams } from "@modelcontextprotocol/sdk/client/auth.js";
import { SignJWT } from "jose";
import { listen } from "../../support/ports.mjs";
import { buildBinary } from "../../support/project.mjs";
import { startServer } from "../../support/server.mjs";

/** Only ever a name: no request goes to it. */
export const RESOURCE = "https://mcp.example.test/mcp";
export const now = () => Math.floor(Date.now() / 1000);

export const buildServer = () => buildBinary("tokens");

export function newKey(kid, type = "ec", options = { namedCurve: "P-256" }) {
  const { privateKey, publicKey } = generateKeyPairSync(type, options);
  return { kid, privateKey, publicKey, jwk: { ...publicKey.export({ format: "jwk" }), kid } };
}

/** Serves `documents` by path, and notes each path in `requests`. A number there is a status. */
export async function startIssuer(t, keys, { tls, tenant = "" } = {}) {
  const answer = (request, response) => {
    issuer.requests.push(request.url);
    const document = issuer.documents[request.url] ?? 404;
    if (typeof document === "function") document(response, request);
    else if (typeof document === "number") response.writeHead(document).end();
    else response.end(JSON.stringify(document));
  };
  const server = tls ? https.createServer(tls, answer) : http.createServer(answer);
  const origin = `${tls ? "https" : "http"}://127.0.0.1:${await listen(t, server)}`;
  const metadata = { issuer: origin + tenant, jwks_uri: `${origin}/keys` };
  const issuer = {
    url: metadata.issuer,
    server,
    metadata,
    requests: [],
    documents: { "/.well-known/oauth-authorization-server": metadata },
    publish(...keys) {
      issuer.documents["/keys"] = { keys: keys.map((key) => key.jwk) };
    },
    claims: () => ({
      iss: issuer.url,
      aud: RESOURCE,
      sub: "ada",
      scope: "read",
      exp: now() + 3600,
    }),
    /** A good token, but for what is given. */
    sign: (claims, header, key = keys[0]) =>
      new SignJWT({ ...issuer.claims(), ...claims })
        .setProtectedHeader({ alg: "ES256", typ: "at+jwt", kid: key.kid, ...header })
        .sign(key.privateKey, { crit: { extra: true } }),
  };
  issuer.publish(...keys);
  return issuer;
}

export function environment(settings) {
  return { SETTINGS: JSON.stringify({ resource: RESOURCE, ...settings }) };
}

/** A challenge, as the official client reads it: the error, the scopes and the metadata's URL. */
export function readChallenge({ challenge }) {
  const response = new Response(null, { headers: { "www-authenticate": challenge } });
  const { error, scope, resourceMetadataUrl } = extractWWWAuthenticateParams(response);
  return [error, scope, resourceMetadataUrl?.href];
}

/** The running server, with `call(token)`, which gives `{ status, challenge, text }`. */
export async function serve(t, binary, issuer, settings, env) {
  const options = { env: { ...environment({ issuer: issuer.url, ...settings }), ...env } };
  const server = await startServer(t, binary, ["--log", "info,chapplin::auth=debug"], options);
  // The check at start reads the issuer's documents too, so a test counts requests after it.
  if (!settings?.jwksUri) await server.printed(/checked the settings/);
  issuer.requests.length = 0;
  server.call = async (token, { name = "whoami", query = "", headers } = {}) => {
    const response = await fetch(server.url + query, {
      method: "POST",
      headers: {
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
        ...(token !== undefined && { authorization: `Bearer ${await token}` }),
        ...headers,
      },
      body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name } }),
    });
    const { result, error } = await response.json();
    const challenge = response.headers.get("www-authenticate");
    return { status: response.status, challenge, text: error?.message ?? result.content[0].text };
  };
  server.status = async (token) => (await server.call(token)).status;
  return server;
}
