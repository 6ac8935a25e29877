//! The request channel's framing: `Content-Length: n`, an empty line, and then `n` bytes.

#[cfg(test)]
mod tests;

use std::io;

use tokio_util::bytes::BytesMut;
use tokio_util::codec::Decoder;

/// The editor's own limit, which holds both ways.
pub const MAX_BODY: usize = 1024 * 1024;
const MAX_HEADER: usize = 1024;
const HEADER_END: &[u8] = b"\r\n\r\n";

/// After any of these, nothing tells where the next frame starts.
#[derive(Debug, thiserror::Error)]
pub enum FrameError {
    #[error("a message of {0} bytes, over the limit of {MAX_BODY}: ask for less at a time")]
    Oversize(usize),
    #[error("a header of more than {MAX_HEADER} bytes")]
    LongHeader,
    #[error("a header without exactly one valid Content-Length")]
    BadLength,
    #[error(transparent)]
    Io(#[from] io::Error),
}

pub fn encode(body: &[u8]) -> Vec<u8> {
    let header = format!("Content-Length: {}", body.len());
    [header.as_bytes(), HEADER_END, body].concat()
}

/// Cuts a stream of bytes into bodies, however it was split into reads.
#[derive(Default)]
pub struct Frames {
    /// The length of the body that is arriving, once its header has been read.
    length: Option<usize>,
}

impl Decoder for Frames {
    type Item = BytesMut;
    type Error = FrameError;

    fn decode(&mut self, buffer: &mut BytesMut) -> Result<Option<BytesMut>, FrameError> {
        if self.length.is_none() {
            self.length = take_header(buffer)?;
        }
        let complete = self.length.take_if(|length| buffer.len() >= *length);
        Ok(complete.map(|length| buffer.split_to(length)))
    }
}

/// Removes a header, if a whole one has arrived, and gives the length that it declares.
fn take_header(buffer: &mut BytesMut) -> Result<Option<usize>, FrameError> {
    let searched = &buffer[..buffer.len().min(MAX_HEADER)];
    let mut windows = searched.windows(HEADER_END.len());
    let Some(end) = windows.position(|window| window == HEADER_END) else {
        return match searched.len() {
            MAX_HEADER => Err(FrameError::LongHeader),
            _ => Ok(None),
        };
    };
    let header = buffer.split_to(end + HEADER_END.len());
    let header = String::from_utf8_lossy(&header);
    let mut lengths = header
        .lines()
        .filter_map(|line| line.split_once(':'))
        .filter(|(name, _)| name.trim().eq_ignore_ascii_case("content-length"))
        .map(|(_, value)| value.trim().parse());
    match (lengths.next(), lengths.next()) {
        (Some(Ok(length @ ..=MAX_BODY)), None) => Ok(Some(length)),
        (Some(Ok(length)), None) => Err(FrameError::Oversize(length)),
        _ => Err(FrameError::BadLength),
    }
}
