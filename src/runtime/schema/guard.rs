//! Running users' code on values that it may not expect, so that a panic neither prints nor aborts.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Once, mpsc};
use std::thread;

thread_local! {
    /// While set, a panic on this thread runs this in place of the program's panic hook.
    static ON_PANIC: Cell<Option<Box<dyn FnOnce()>>> = const { Cell::new(None) };
}

/// The result of `work`, or `None` if it panics.
///
/// Under `panic = "abort"` nothing can catch a panic, but the process aborts only when the panic hook
/// returns. So there `work` gets a thread, which a panic parks for good.
pub(super) fn contain<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let outer = panic::take_hook();
        panic::set_hook(Box::new(move |panic| match ON_PANIC.try_with(Cell::take) {
            Ok(Some(on_panic)) => on_panic(),
            _ => outer(panic),
        }));
    });
    if cfg!(panic = "unwind") {
        let earlier = ON_PANIC.replace(Some(Box::new(|| {})));
        let result = panic::catch_unwind(AssertUnwindSafe(work));
        ON_PANIC.set(earlier);
        return result.ok();
    }
    let (sender, receiver) = mpsc::channel();
    let on_panic = sender.clone();
    let run = move || {
        ON_PANIC.set(Some(Box::new(move || {
            let _ = on_panic.send(None);
            loop {
                thread::park();
            }
        })));
        let _ = sender.send(Some(work()));
    };
    thread::Builder::new().spawn(run).ok()?;
    receiver.recv().ok()?
}
