//! The API's credentials: which environment variable holds each, and which an operation sends.

use std::collections::BTreeSet;

use heck::ToShoutySnakeCase;
use serde_json::Value;

use super::document::{Document, Problem, entries, items, text};
use super::names::{self, Scope};
use super::operation::{Operation, Parameter};

/// Parameters that often hold the API's own credential, without their punctuation.
const SECRET_NAMES: [&str; 7] =
    ["token", "accesstoken", "apikey", "apitoken", "authtoken", "xapikey", "xauthtoken"];

pub struct Security<'a> {
    document: &'a Document,
    prefix: String,
    always: bool,
    pub credentials: Vec<Credential<'a>>,
    constants: Scope,
    /// Schemes that operations ask for, but that the document does not define.
    pub undefined: BTreeSet<&'a str>,
}

/// A constant of the type `chapplin::api::Auth`.
pub struct Credential<'a> {
    /// Its name in the document, unless it is only a parameter there.
    scheme: Option<&'a str>,
    pub constant: String,
    /// The function that makes it.
    pub constructor: &'static str,
    /// The header, query parameter, cookie or field; or the scheme in `Authorization`.
    pub name: Option<&'a str>,
    pub variables: Vec<String>,
}

impl<'a> Security<'a> {
    /// `prefix` starts the variables' names. With `always`, no operation goes without credentials.
    pub fn new(
        document: &'a Document,
        operations: &[Operation<'a>],
        prefix: &str,
        always: bool,
    ) -> Self {
        let mut constants = Scope::default();
        constants.insert("API");
        let prefix = prefix.to_owned();
        let (credentials, undefined) = Default::default();
        let mut security = Self { document, prefix, always, credentials, constants, undefined };
        let root = &document.root;
        let schemes = entries(&root["components"]["securitySchemes"]);
        let schemes: Vec<_> = schemes.chain(entries(&root["securityDefinitions"])).collect();
        for &(key, scheme) in &schemes {
            let scheme = document.object(scheme, "a security scheme");
            if let Some((constructor, name)) = scheme.ok().and_then(constructor) {
                security.add(Some(key), key, constructor, name);
            }
        }
        // Credentials that are sent together differ, so all but the first need a variable of their own.
        for entry in operations.iter().flat_map(|it| it.inherited(document, "security")) {
            let mut taken = BTreeSet::new();
            for (key, _) in entries(entry) {
                if schemes.iter().all(|(defined, _)| *defined != key) {
                    security.undefined.insert(key);
                }
                if let Some(it) = security.credentials.iter_mut().find(|it| it.scheme == Some(key))
                    && !taken.insert(it.variables.clone())
                {
                    it.variables[0] = format!("{}_{}", security.prefix, it.constant);
                }
            }
        }
        if !security.undefined.is_empty() && security.credentials.is_empty() {
            security.add(None, "bearer", "bearer", None);
        }
        security
    }

    /// The sets of credentials to offer for an operation, best first, as indices.
    pub fn offers(&self, operation: &Operation<'a>) -> Result<Vec<Vec<usize>>, Problem<'a>> {
        let mut entries_of_operation = operation.inherited(self.document, "security");
        if self.always && entries_of_operation.is_empty() {
            entries_of_operation = items(&self.document.root["security"]);
            if entries_of_operation.is_empty() && !self.credentials.is_empty() {
                return Ok(vec![vec![0]]);
            }
        }
        let index = |key| self.credentials.iter().position(|it| it.scheme == Some(key));
        let indices = |entry| entries(entry).map(|(key, _)| index(key)).collect::<Option<Vec<_>>>();
        let mut offers: Vec<_> = entries_of_operation.iter().filter_map(indices).collect();
        if let (true, Some(entry)) = (offers.is_empty(), entries_of_operation.first()) {
            // The API's first credential is the best guess, and the user can change it in one place.
            if entries(entry).any(|(key, _)| self.undefined.contains(key)) {
                return Ok(vec![vec![0]]);
            }
            let keys: Vec<_> = entries(entry).map(|(key, _)| format!("{key:?}")).collect();
            return Err(Problem::Unsupported(format!(
                "its security scheme {} is no key, token or password",
                keys.join(" with ")
            )));
        }
        // The first offer whose variables are set is sent, so another with the same ones never is.
        let mut seen = BTreeSet::new();
        offers.retain(|offer| {
            let variables = offer.iter().map(|it| &self.credentials[*it].variables);
            !offer.is_empty() && seen.insert(variables.collect::<BTreeSet<_>>())
        });
        Ok(offers)
    }

    /// Whether the parameter is where one of these offers puts a credential anyway.
    pub fn covers(&self, offers: &[Vec<usize>], parameter: &Parameter) -> bool {
        let mut offered = offers.iter().flatten().map(|it| &self.credentials[*it]);
        offered.any(|it| it.name.is_some_and(|name| parameter.is(name, it.constructor)))
    }

    /// The credential for a parameter that asks for the API's token, which no model should handle.
    pub fn for_parameter(&mut self, parameter: &Parameter<'a>) -> Option<usize> {
        let constructor = match parameter.location {
            "header" => "header",
            "query" => "query",
            "cookie" => "cookie",
            "formData" => "field",
            _ => return None,
        };
        let word = parameter.name.replace(['_', '-'], "").to_ascii_lowercase();
        let description = text(&parameter.value["description"]).unwrap_or_default().to_lowercase();
        let is_secret = match word.as_str() {
            "authorization" => constructor == "header",
            // It could be a page's token, or one to revoke.
            "token" | "accesstoken" => constructor == "header" || description.starts_with("auth"),
            word => SECRET_NAMES.contains(&word),
        };
        let is_same =
            |it: &Credential| it.constructor == constructor && it.name == Some(parameter.name);
        is_secret.then(|| {
            self.credentials.iter().position(is_same).unwrap_or_else(|| {
                let words = format!("{} {constructor}", parameter.name);
                self.add(None, &words, constructor, Some(parameter.name))
            })
        })
    }

    fn add(
        &mut self,
        scheme: Option<&'a str>,
        words: &str,
        constructor: &'static str,
        name: Option<&'a str>,
    ) -> usize {
        let constant = names::snake(words, "key").to_shouty_snake_case();
        let constant = self.constants.claim(&[&constant], "_", 60);
        let suffixes =
            if constructor == "basic" { &["USERNAME", "PASSWORD"][..] } else { &["TOKEN"] };
        let variables = suffixes.iter().map(|it| format!("{}_{it}", self.prefix)).collect();
        self.credentials.push(Credential { scheme, constant, constructor, name, variables });
        self.credentials.len() - 1
    }
}

fn constructor(scheme: &Value) -> Option<(&'static str, Option<&str>)> {
    let http = text(&scheme["scheme"]);
    let is = |name: &str| http.is_some_and(|it| it.eq_ignore_ascii_case(name));
    Some(match text(&scheme["type"])? {
        "apiKey" => {
            let location = ["header", "query", "cookie"].into_iter().find(|it| scheme["in"] == *it);
            (location?, Some(text(&scheme["name"])?))
        }
        "oauth2" | "openIdConnect" => ("bearer", None),
        "basic" => ("basic", None),
        "http" if is("basic") => ("basic", None),
        "http" if is("bearer") => ("bearer", None),
        // These take several rounds.
        "http" if is("digest") || is("negotiate") || is("ntlm") => return None,
        "http" => ("scheme", Some(http?)),
        _ => return None,
    })
}
