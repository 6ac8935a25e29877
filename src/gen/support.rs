//! The files in `.chapplin/` that come from the CLI rather than from the user's definitions.

use anyhow::Result;

use super::Plan;
use crate::assets;
use crate::project::Project;

pub fn add(project: &Project, plan: &mut Plan) -> Result<()> {
    let client = project.output_folder().join("client");
    for file in assets::files_in(&assets::CLIENT) {
        plan.files.add(client.join(file.path()), file.contents());
    }
    plan.files.own(client);
    Ok(())
}
