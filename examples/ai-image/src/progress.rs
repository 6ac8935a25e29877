//! Carries a back end's progress to the client, from a task or from a thread.

use std::pin::pin;
use std::time::{Duration, Instant};

use chapplin::Ctx;
use tokio::sync::watch;
use tokio::time::timeout;

/// Clients give up on a call that stays silent, and some back ends say nothing for minutes.
const HEARTBEAT: Duration = Duration::from_secs(1);

/// A back end's end of the line.
#[derive(Clone)]
pub struct Progress(watch::Sender<f64>);

impl Progress {
    /// Says how much is done, from 0 to 1. Calling it often costs the client nothing.
    pub fn set(&self, fraction: f64) {
        // In steps of 5, up to 95: the rest is for storing the image.
        let percent = (fraction.clamp(0.0, 1.0) * 19.0).floor() * 5.0;
        self.0
            .send_if_modified(|last| std::mem::replace(last, percent) != percent);
    }

    /// Whether the call has ended. A future is dropped then, but a thread has to ask.
    pub fn is_abandoned(&self) -> bool {
        self.0.is_closed()
    }
}

/// Runs `work`, and meanwhile reports its progress in percent.
pub async fn reporting<Work: Future>(
    cx: &Ctx,
    work: impl FnOnce(Progress) -> Work,
) -> Work::Output {
    let (sender, mut percent) = watch::channel(0.0);
    let mut work = pin!(work(Progress(sender.clone())));
    let started = Instant::now();
    let mut done: f64 = 0.0;
    loop {
        let message = format!("Generating ({} s)", started.elapsed().as_secs());
        cx.progress(done, 100.0, &message).await;
        tokio::select! {
            output = &mut work => return output,
            _ = timeout(HEARTBEAT, percent.changed()) => {}
        }
        // The protocol wants each report to be higher than the last, a heartbeat included.
        done = (done + 0.001).max(*percent.borrow());
    }
}
