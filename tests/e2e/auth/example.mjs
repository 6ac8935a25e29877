// `examples/oauth` with `SignIn`, in front of either kind of provider.

import { freePort } from "../../support/ports.mjs";
import { startServer } from "../../support/server.mjs";
import { SECRET } from "./host.mjs";
import { startProvider } from "./provider.mjs";
import { CLIENT, startGitHub } from "./upstreams.mjs";

export async function oidcProvider(t, origin) {
  const client = {
    client_id: CLIENT.clientId,
    client_secret: CLIENT.clientSecret,
    redirect_uris: [`${origin}/oauth/callback`],
    grant_types: ["authorization_code", "refresh_token"],
  };
  const provider = await startProvider(t, { clients: [client] });
  return [provider, { OAUTH_ISSUER: provider.url, ALLOWED_USERS: "ada@example.test" }];
}

export async function gitHub(t) {
  const provider = await startGitHub(t);
  return [provider, { GITHUB_URL: provider.url, ALLOWED_USERS: "bob, 13438" }];
}

export async function serveExample(t, binary, startUpstream, publicOrigin) {
  const port = await freePort();
  const origin = publicOrigin ?? `http://127.0.0.1:${port}`;
  const [provider, variables] = await startUpstream(t, origin);
  const env = {
    ...variables,
    OAUTH_CLIENT_ID: CLIENT.clientId,
    OAUTH_CLIENT_SECRET: CLIENT.clientSecret,
    OAUTH_RESOURCE: `${origin}/mcp`,
    CHAPPLIN_SECRET: SECRET,
  };
  const { url } = await startServer(t, binary, ["--port", port], { env });
  return { url, origin, provider };
}
