//! The dev loop: watcher, rebuilds, the child process and the front server.
