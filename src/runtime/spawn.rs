//! Starting tasks and threads.
//!
//! tokio compiles some 180 functions for each type of task, and std dozens for each type of thread.
//! A user's every edit would link them all, so ours share one type.

use std::io;

use futures::FutureExt;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;

pub(crate) fn task(on: &Handle, work: impl Future<Output = ()> + Send + 'static) -> JoinHandle<()> {
    on.spawn(work.boxed())
}

pub(crate) fn thread(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    let work: Box<dyn FnOnce() + Send> = Box::new(work);
    std::thread::Builder::new().name(name.into()).spawn(work).map(drop)
}
