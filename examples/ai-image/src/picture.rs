//! PNG bytes that are known to be whole.

use std::io::Cursor;

use anyhow::{Result, ensure};

/// A small file can unpack to a huge image, so the sides have a limit of their own.
const MAX_SIDE: u32 = 8192;

pub struct Png {
    bytes: Vec<u8>,
    size: Size,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Png {
    /// Encodes rows of 8-bit red, green and blue.
    pub fn encode(size: Size, pixels: &[u8]) -> Result<Self> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, size.width, size.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_filter(png::Filter::Paeth);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels)?;
        writer.finish()?;
        Ok(Self { bytes, size })
    }

    /// Decodes every row, because a file that was cut short still has a good signature.
    pub fn check(bytes: Vec<u8>) -> Result<Self> {
        let mut reader = png::Decoder::new(Cursor::new(&bytes)).read_info()?;
        let (width, height) = reader.info().size();
        ensure!(
            width.max(height) <= MAX_SIDE,
            "it is {width}x{height}, and the limit is {MAX_SIDE} pixels a side"
        );
        while reader.next_row()?.is_some() {}
        reader.finish()?;
        let size = Size { width, height };
        Ok(Self { bytes, size })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn size(&self) -> Size {
        self.size
    }
}
