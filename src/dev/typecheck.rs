//! Type-checks the views after each edit, once the builds are done. Nothing ever waits for it.

use std::time::Duration;

use anyhow::Result;
use futures::StreamExt;
use tokio::sync::broadcast::Receiver;

use super::process::Group;
use super::state::{Announcement, Busy, Shared};
use super::{Event, Problem};
use crate::bundle::typecheck;
use crate::project::Project;

/// Time for the page to show an edit before `tsc` competes with it for the processor.
const DELAY: Duration = Duration::from_millis(300);

/// Never resolves. It hears of every edit after this call, polled or not.
pub fn follow(shared: &Shared) -> impl Future<Output = ()> {
    let mut announcements = shared.announcements.subscribe();
    async move {
        next_edit(&mut announcements).await;
        loop {
            let problems = tokio::select! {
                () = next_edit(&mut announcements) => continue,
                checked = check(shared) => checked.unwrap_or_default(),
            };
            if problems != shared.state.borrow().type_errors {
                if !problems.is_empty() {
                    shared.report(Event::Problems(problems.clone()));
                }
                shared.state.send_modify(|state| state.type_errors = problems);
            }
            next_edit(&mut announcements).await;
        }
    }
}

async fn next_edit(announcements: &mut Receiver<Announcement>) {
    while let Ok(Announcement::Files | Announcement::Views(_)) = announcements.recv().await {}
}

/// It fails only on a broken `chapplin.toml`, which the build reports, or if Node cannot start.
async fn check(shared: &Shared) -> Result<Vec<Problem>> {
    shared.state.subscribe().wait_for(|state| state.busy == Busy::default()).await?;
    tokio::time::sleep(DELAY).await;
    let project = Project::open(&shared.root)?;
    let has_views = shared.state.borrow().definitions.iter().any(|it| it.view.is_some());
    let Some(command) = typecheck::command(&project).filter(|_| has_views) else {
        return Ok(Vec::new());
    };
    let (mut group, pipes) = Group::spawn(command)?;
    group.lower_priority();
    let output: Vec<String> = pipes.lines(4096).collect().await;
    if group.wait().await?.success() {
        return Ok(Vec::new());
    }
    Ok(typecheck::diagnostics(&project, &output.join("\n")).iter().map(Problem::from).collect())
}
