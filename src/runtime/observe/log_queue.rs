//! While a server runs, a thread writes its log, so that a slow or unread stderr holds up no call.
//!
//! Before and after that, lines go straight out: a program that logs and then exits must lose nothing.

use std::io::{self, Write};
use std::sync::{Condvar, Mutex, Once, PoisonError};
use std::time::Duration;

use crate::lock;

/// How many bytes may wait. Lines past that are dropped, and counted.
const CAPACITY: usize = 1 << 20;

struct Queue {
    servers: usize,
    waiting: Vec<u8>,
    dropped: u64,
    is_writing: bool,
}

static QUEUE: Mutex<Queue> =
    Mutex::new(Queue { servers: 0, waiting: Vec::new(), dropped: 0, is_writing: false });
static CHANGED: Condvar = Condvar::new();

/// Keeps the queue in use. Dropping it waits briefly for the lines that are left.
pub(crate) struct LogQueue(());

impl LogQueue {
    pub fn start() -> Self {
        static THREAD: Once = Once::new();
        THREAD.call_once(|| crate::spawn::thread("log", write_out).expect("cannot start a thread"));
        lock(&QUEUE).servers += 1;
        Self(())
    }

    pub fn flush() {
        let limit = Duration::from_millis(200);
        drop(CHANGED.wait_timeout_while(lock(&QUEUE), limit, |queue| queue.is_writing));
    }
}

impl Drop for LogQueue {
    fn drop(&mut self) {
        Self::flush();
        lock(&QUEUE).servers -= 1;
    }
}

/// Takes one whole line with each write.
pub(super) struct Writer;

impl Write for Writer {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut queue = lock(&QUEUE);
        if queue.servers == 0 && !queue.is_writing {
            drop(queue);
            return io::stderr().write(line);
        }
        if queue.waiting.len() < CAPACITY {
            queue.waiting.extend_from_slice(line);
        } else {
            queue.dropped += 1;
        }
        if !std::mem::replace(&mut queue.is_writing, true) {
            CHANGED.notify_all();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_out() {
    loop {
        let mut queue = lock(&QUEUE);
        while queue.waiting.is_empty() {
            queue.is_writing = false;
            CHANGED.notify_all();
            queue = CHANGED.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
        let (lines, dropped) =
            (std::mem::take(&mut queue.waiting), std::mem::take(&mut queue.dropped));
        drop(queue);
        let _ = io::stderr().write_all(&lines);
        if dropped > 0 {
            tracing::warn!(dropped, "stderr is read too slowly, so log lines were dropped");
        }
        // Under load, lines then gather into few writes, and no call pays for waking this thread.
        std::thread::sleep(Duration::from_millis(2));
    }
}
