//! What `chapplin add auth` knows of each provider.

pub struct Provider {
    pub name: &'static str,
    /// The expression that makes the verifier, from the variables' bindings. Keys need none.
    pub call: &'static str,
    pub variables: &'static [Variable],
    /// What the user must do there. `ORIGIN` stands for the server's.
    pub steps: &'static [&'static str],
}

/// Its name, its binding in the code, and the comment above it in `.env`.
pub type Variable = (&'static str, &'static str, &'static str);

const URL: Variable = ("MCP_URL", "url", "The public URL of /mcp. `chapplin dev` uses its own.");
const ID: Variable = ("OAUTH_CLIENT_ID", "id", "The application's client ID.");
const SECRET: Variable = ("OAUTH_CLIENT_SECRET", "secret", "The application's client secret.");
const ALLOWED: Variable = (
    "ALLOWED_USERS",
    "allowed",
    "Who may enter: verified emails or subjects, with commas between.",
);

pub const PROVIDERS: &[Provider] = &[
    Provider {
        name: "keys",
        call: "",
        variables: &[(
            "API_KEYS",
            "",
            "NAME=KEY and then any scopes, with commas between entries.",
        )],
        steps: &["Have each client send `Authorization: Bearer KEY`, with a key from `API_KEYS`."],
    },
    Provider {
        name: "github",
        call: "SignIn::github(&id, &secret, &url)",
        variables: &[
            URL,
            ("GITHUB_CLIENT_ID", ID.1, ID.2),
            ("GITHUB_CLIENT_SECRET", SECRET.1, SECRET.2),
            (
                ALLOWED.0,
                ALLOWED.1,
                "Who may enter: numeric IDs (`gh api user --jq .id`), with commas between.",
            ),
        ],
        steps: &[
            "Create an OAuth app at https://github.com/settings/applications/new",
            "Give it the authorization callback URL ORIGIN/oauth/callback",
            "Generate a client secret.",
        ],
    },
    Provider {
        name: "google",
        call: "SignIn::google(&id, &secret, &url)",
        variables: &[
            URL,
            ("GOOGLE_CLIENT_ID", ID.1, ID.2),
            ("GOOGLE_CLIENT_SECRET", SECRET.1, SECRET.2),
            ALLOWED,
        ],
        steps: &[
            "Create an OAuth client of the type Web application at https://console.cloud.google.com/auth/clients",
            "Give it the authorized redirect URI ORIGIN/oauth/callback",
        ],
    },
    Provider {
        name: "oidc",
        call: "SignIn::oidc(&issuer, &id, &secret, &url)",
        variables: &[
            URL,
            ("OAUTH_ISSUER", "issuer", "The provider's URL, exactly as in its ID tokens' `iss`."),
            ID,
            SECRET,
            ALLOWED,
        ],
        steps: &[
            "At the provider, create a web application with a secret, and let it use refresh tokens.",
            "Give it the redirect URI ORIGIN/oauth/callback",
        ],
    },
    Provider {
        name: "entra",
        call: "OAuth::entra(&tenant, &id, &url)?.require_scopes([\"access\"])",
        variables: &[
            URL,
            ("ENTRA_TENANT_ID", "tenant", "The directory's ID."),
            ("ENTRA_CLIENT_ID", ID.1, "The ID of the server's own registration."),
        ],
        steps: &[
            "Register an application, and set `requestedAccessTokenVersion` to 2 in its manifest.",
            "Under Expose an API, make the public URL of /mcp its Application ID URI, and add the scope `access`.",
            "Register each host as an application too, and enter that client ID in the host.",
        ],
    },
    Provider {
        name: "auth0",
        call: "OAuth::auth0(&domain, &url)",
        variables: &[URL, ("AUTH0_DOMAIN", "domain", "Such as example.eu.auth0.com")],
        steps: &[
            "Create an API whose identifier is ORIGIN/mcp",
            "In the tenant settings, turn on the Resource Parameter Compatibility Profile and Dynamic Client Registration.",
        ],
    },
    Provider {
        name: "keycloak",
        call: "OAuth::keycloak(&realm, &url)",
        variables: &[
            URL,
            ("KEYCLOAK_REALM_URL", "realm", "Such as https://sso.example.com/realms/staff"),
        ],
        steps: &[
            "Add an Audience mapper to a default client scope, with the Included Custom Audience ORIGIN/mcp",
            "Allow anonymous client registration for the hosts that you trust.",
        ],
    },
    Provider {
        name: "clerk",
        call: "OAuth::clerk(&frontend, &url)",
        variables: &[
            URL,
            ("CLERK_FRONTEND_API_URL", "frontend", "Such as https://clerk.example.com"),
        ],
        steps: &[
            "In the settings for OAuth applications, turn on dynamic client registration and `aud_claim_enabled`.",
        ],
    },
    Provider {
        name: "supabase",
        call: "OAuth::supabase(&project, &url)",
        variables: &[URL, ("SUPABASE_URL", "project", "Such as https://abcdefgh.supabase.co")],
        steps: &[
            "Turn on the OAuth Server, and allow dynamic client registration.",
            "Use asymmetric JWT signing keys.",
        ],
    },
    Provider {
        name: "workos",
        call: "OAuth::workos(&domain, &url)",
        variables: &[URL, ("WORKOS_AUTHKIT_DOMAIN", "domain", "Such as example.authkit.app")],
        steps: &[
            "In the Connect configuration, turn on Client ID Metadata Document and Dynamic Client Registration.",
            "There too, add the resource indicator ORIGIN/mcp",
        ],
    },
];

impl Provider {
    /// Whether the server is the issuer, with `SignIn`.
    pub fn signs_in(&self) -> bool {
        self.call.starts_with("SignIn")
    }
}
