//! Image bytes that are known to be whole.

use std::io::Cursor;

use anyhow::{Result, bail, ensure};
use imagesize::ImageType;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A small file can unpack to a huge image, so the sides have a limit of their own.
const MAX_SIDE: u32 = 8192;

pub struct Picture {
    bytes: Vec<u8>,
    format: Format,
    size: Size,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Format {
    #[default]
    #[serde(rename = "image/png")]
    Png,
    #[serde(rename = "image/jpeg")]
    Jpeg,
    #[serde(rename = "image/webp")]
    Webp,
}

impl Format {
    pub fn mime_type(self) -> &'static str {
        match self {
            Self::Png => "image/png",
            Self::Jpeg => "image/jpeg",
            Self::Webp => "image/webp",
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Png => "png",
            Self::Jpeg => "jpg",
            Self::Webp => "webp",
        }
    }

    pub fn is_png(&self) -> bool {
        *self == Self::Png
    }
}

impl Picture {
    /// Encodes rows of 8-bit red, green and blue.
    pub fn png(size: Size, pixels: &[u8]) -> Result<Self> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, size.width, size.height);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Fast);
        encoder.set_filter(png::Filter::Paeth);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(pixels)?;
        writer.finish()?;
        Ok(Self {
            bytes,
            format: Format::Png,
            size,
        })
    }

    /// Looks past the header, because a file that was cut short still has a good one.
    pub fn check(bytes: Vec<u8>) -> Result<Self> {
        let format = match imagesize::image_type(&bytes)? {
            ImageType::Png => Format::Png,
            ImageType::Jpeg => Format::Jpeg,
            ImageType::Webp => Format::Webp,
            other => bail!("it is a {other:?}"),
        };
        let size = imagesize::blob_size(&bytes)?;
        let (width, height) = (size.width.try_into()?, size.height.try_into()?);
        let size = Size { width, height };
        ensure!(
            width.max(height) <= MAX_SIDE,
            "it is {width}x{height}, and the limit is {MAX_SIDE} pixels a side"
        );
        match format {
            Format::Png => {
                let mut reader = png::Decoder::new(Cursor::new(&bytes)).read_info()?;
                while reader.next_row()?.is_some() {}
                reader.finish()?;
            }
            Format::Jpeg => ensure!(bytes.ends_with(b"\xff\xd9"), "its end marker is missing"),
            Format::Webp => {
                let stated = u32::from_le_bytes(bytes[4..8].try_into()?) as usize;
                ensure!(
                    bytes.len() - 8 >= stated,
                    "it is shorter than its header says"
                );
            }
        }
        Ok(Self {
            bytes,
            format,
            size,
        })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn size(&self) -> Size {
        self.size
    }
}
