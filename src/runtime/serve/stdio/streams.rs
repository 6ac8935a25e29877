//! Keeping the protocol's two streams out of reach of whatever handlers print or read.

use std::fs::File;
use std::io;

/// Takes the real stdin and stdout for the protocol. What the rest of the process and its children then
/// see is an empty stdin, and a stdout that is stderr.
#[cfg(unix)]
pub(super) fn take_streams() -> io::Result<(File, File)> {
    use std::os::fd::{AsFd, AsRawFd};

    // These copies close on exec, so no child inherits them.
    let input = io::stdin().as_fd().try_clone_to_owned()?;
    let output = io::stdout().as_fd().try_clone_to_owned()?;
    let empty = File::open("/dev/null")?;
    for (from, to) in
        [(empty.as_raw_fd(), libc::STDIN_FILENO), (libc::STDERR_FILENO, libc::STDOUT_FILENO)]
    {
        // SAFETY: both descriptors are open, and the standard ones stay open afterwards.
        if unsafe { libc::dup2(from, to) } < 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok((input.into(), output.into()))
}

#[cfg(windows)]
pub(super) fn take_streams() -> io::Result<(File, File)> {
    use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle, RawHandle};

    const STD_INPUT_HANDLE: u32 = -10_i32 as u32;
    const STD_OUTPUT_HANDLE: u32 = -11_i32 as u32;
    unsafe extern "system" {
        fn SetStdHandle(stream: u32, handle: RawHandle) -> i32;
    }

    let input = io::stdin().as_handle().try_clone_to_owned()?;
    let output = io::stdout().as_handle().try_clone_to_owned()?;
    let empty = File::open("NUL")?.into_raw_handle();
    for (stream, handle) in
        [(STD_INPUT_HANDLE, empty), (STD_OUTPUT_HANDLE, io::stderr().as_raw_handle())]
    {
        // SAFETY: both handles stay open for the life of the process.
        if unsafe { SetStdHandle(stream, handle) } == 0 {
            return Err(io::Error::last_os_error());
        }
    }
    Ok((input.into(), output.into()))
}
