//! What an issuer's metadata shows to be missing, found when the server starts and not by its first user.

use super::OAuth;
use super::issuer::Issuer;

impl OAuth {
    /// Each thing that would stop a host from signing in, with the setting to change. It blocks.
    pub(super) fn missing_settings(&self) -> Vec<String> {
        let (name, preset) = (&self.advertised_issuer, self.preset);
        let issuer = Issuer::new(name).map_err(|error| error.to_string());
        let metadata = match issuer.and_then(|issuer| issuer.discover(Ok)) {
            Ok(metadata) => metadata,
            Err(why) => return vec![format!("cannot read the metadata of {name}: {why}")],
        };
        let mut missing = Vec::new();
        if !metadata.lists("code_challenge_methods_supported", "S256") {
            missing.push(format!(
                "{name} does not advertise PKCE with S256, so hosts may refuse it: turn that on, \
                 or use `SignIn::oidc`"
            ));
        }
        let registration = ["registration_endpoint", "client_id_metadata_document_supported"];
        if !registration.into_iter().any(|field| metadata.has(field)) {
            missing.push(format!(
                "{name} offers neither dynamic registration nor client ID metadata documents, so \
                 hosts cannot become its clients: {}",
                preset.registration
            ));
        }
        if let Some(advice) = preset.scopes.filter(|_| metadata.has("scopes_supported")) {
            let scopes = self.resource.advertised.iter();
            let unknown = scopes.filter(|scope| !metadata.lists("scopes_supported", scope));
            missing.extend(unknown.map(|scope| format!("{name} has no scope `{scope}`: {advice}")));
        }
        if self.introspection.is_none() && self.issuer.fetch_keys().is_ok_and(|it| it.is_empty()) {
            missing.push(format!("{name} publishes no signing key: {}", preset.keys));
        }
        missing
    }
}
