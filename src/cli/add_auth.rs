//! `chapplin add auth`.

use anyhow::{Result, bail};

use super::{generate, print, usage_error};
use crate::project::Project;
use crate::scaffold::auth::{self, CALL, DECLARATION, DEV_ORIGIN, MAIN, MODULE, PROVIDERS};

pub fn run(project: &Project, name: &str) -> Result<()> {
    let Some(provider) = PROVIDERS.iter().find(|it| it.name.eq_ignore_ascii_case(name)) else {
        let names: Vec<_> = PROVIDERS.iter().map(|it| it.name).collect();
        let names = names.join(", ");
        let message =
            format!("the provider must be one of {names}; for Okta or Cognito, take oidc");
        bail!(usage_error("add", &message));
    };
    let addition = auth::plan(project, provider)?;
    let written = addition.files.begin()?;
    generate::run(project, &generate::Args { no_bundle: true, ..Default::default() })?;
    written.commit();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        // It is about to hold secrets. A file system with no modes is no reason to fail.
        let _ =
            std::fs::set_permissions(project.root.join(".env"), PermissionsExt::from_mode(0o600));
    }
    print::status("Added", format_args!("a verifier in {MODULE}, and its variables in .env"));

    let mut steps = Vec::new();
    if !addition.is_wired {
        steps.push(format!(
            "The server is still open: add `{DECLARATION}` to {MAIN}, and `{CALL}` to the server."
        ));
    }
    steps.extend(provider.steps.iter().map(|step| step.replace("ORIGIN", DEV_ORIGIN)));
    if !addition.blank.is_empty() {
        steps.push(format!("In .env, fill in {}.", addition.blank.join(", ")));
    }
    steps.push("Run `chapplin dev`.".into());
    print::line("\nNext:");
    for (index, step) in steps.iter().enumerate() {
        print::line(format_args!("  {}. {step}", index + 1));
    }
    if provider.steps.iter().any(|step| step.contains("ORIGIN")) {
        print::line(format_args!(
            "\nFor production, use the server's own origin in place of {DEV_ORIGIN}."
        ));
    }
    Ok(())
}
