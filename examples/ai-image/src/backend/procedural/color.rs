//! Colors, and the palettes of the landscapes.

use super::noise::mix;

#[derive(Clone, Copy)]
pub struct Color(f32, f32, f32);

impl Color {
    const fn hex(rgb: u32) -> Self {
        let [_, red, green, blue] = rgb.to_be_bytes();
        Self(red as f32, green as f32, blue as f32)
    }

    /// Moves towards `other`, by an amount from 0 to 1.
    pub fn mix(self, other: Self, amount: f32) -> Self {
        Self(
            mix(self.0, other.0, amount),
            mix(self.1, other.1, amount),
            mix(self.2, other.2, amount),
        )
    }

    pub fn to_bytes(self) -> [u8; 3] {
        [self.0 as u8, self.1 as u8, self.2 as u8]
    }
}

#[derive(Clone, Copy)]
pub struct Palette {
    pub zenith: Color,
    pub sky: Color,
    pub horizon: Color,
    pub light: Color,
    pub far_land: Color,
    pub near_land: Color,
    /// How bright the stars are, from 0 to 1.
    pub stars: f32,
}

#[rustfmt::skip]
pub const PALETTES: [Palette; 10] = [
    palette([0x2b2260, 0xc8557f, 0xffb56b, 0xfff1c9, 0x8a4a86, 0x1a1233], 0.4), // dusk
    palette([0x5b8fc7, 0xf2c4c4, 0xffe6bd, 0xfffaf0, 0x7d86b8, 0x1f2c4d], 0.0), // dawn
    palette([0x050a1f, 0x16305c, 0x4f86a8, 0xeaf4ff, 0x24497a, 0x040914], 1.0), // midnight
    palette([0x7a1f2e, 0xe8552f, 0xffc857, 0xfff6d6, 0xb8402f, 0x2a0c18], 0.0), // ember
    palette([0x3f8f9b, 0xa5d6c4, 0xf6f0cf, 0xfffef2, 0x4f9488, 0x0c2c30], 0.0), // jade
    palette([0x1f63b5, 0x79bdec, 0xe6f5fb, 0xffffff, 0x4a7fb8, 0x0d2f3a], 0.0), // alpine
    palette([0x120c33, 0x4b2f8f, 0xe58bbd, 0xffe9f3, 0x53398f, 0x0c0822], 0.9), // violet
    palette([0x2f6f7e, 0xe3b778, 0xffe2a3, 0xfffbe8, 0xc0703f, 0x3a1a1a], 0.0), // ochre
    palette([0x04141f, 0x0d4a52, 0x62d6a8, 0xeafff4, 0x14605f, 0x020d12], 1.0), // polar
    palette([0x33507e, 0xd98a8a, 0xffd3a1, 0xfff8e6, 0x5f5f94, 0x151c33], 0.2), // evening
];

const fn palette(colors: [u32; 6], stars: f32) -> Palette {
    Palette {
        zenith: Color::hex(colors[0]),
        sky: Color::hex(colors[1]),
        horizon: Color::hex(colors[2]),
        light: Color::hex(colors[3]),
        far_land: Color::hex(colors[4]),
        near_land: Color::hex(colors[5]),
        stars,
    }
}
