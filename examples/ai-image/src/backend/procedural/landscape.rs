//! Ridges in mist under a sun or a moon, and often a lake that mirrors them.
//!
//! Lengths are in picture heights, with `y` going down, so a scene is the same at any resolution.

use super::color::{Color, PALETTES, Palette};
use super::noise::{Dice, Noise, mix, octaves, ramp};
use crate::picture::Size;

const RIDGES: u8 = 6;

pub struct Landscape {
    palette: Palette,
    /// The length of a pixel's side.
    pixel: f32,
    sun: Sun,
    /// How much of the sky is cloud, from 0 to 1.
    clouds: f32,
    /// The nearest first.
    ridges: Vec<Ridge>,
    /// Where the lake starts, which may be below the picture.
    shore: f32,
    noise: Noise,
}

struct Sun {
    x: f32,
    y: f32,
    radius: f32,
}

struct Ridge {
    /// From 0 for the farthest to 1 for the nearest.
    nearness: f32,
    /// Where it has sunk into the mist.
    foot: f32,
    columns: Vec<Column>,
}

struct Column {
    top: f32,
    /// From 0 on a slope in shadow to 1 on a slope that faces the sun.
    light: f32,
}

impl Landscape {
    pub fn new(mut dice: Dice, size: Size) -> Self {
        let pixel = 1.0 / size.height as f32;
        let palette = dice.pick(&PALETTES);
        let lake = dice.chance(0.6);
        let shore = if lake { dice.between(0.66, 0.74) } else { 1.04 };
        let sun = Sun {
            x: dice.between(0.2, 0.8) * size.width as f32 * pixel,
            y: dice.between(0.16, 0.32),
            radius: dice.between(0.04, 0.085),
        };
        let (steepness, wooded) = (dice.between(0.7, 1.25), dice.chance(0.75));
        let ridges = (0..RIDGES).rev().map(|index| {
            let nearness = f32::from(index) / f32::from(RIDGES - 1);
            let land = Land {
                noise: dice.noise(),
                foot: mix(0.56, shore + 0.02, nearness),
                height: steepness * mix(0.44, if lake { 0.1 } else { 0.3 }, nearness.sqrt()),
                frequency: mix(3.6, 1.7, nearness),
                ruggedness: ramp(0.9, 0.3, nearness),
                trees: if wooded {
                    ramp(0.4, 1.0, nearness)
                } else {
                    0.0
                } * shore
                    * 0.075,
            };
            let columns = (0..size.width).map(|column| land.column(column as f32 * pixel, &sun));
            Ridge {
                nearness,
                foot: land.foot,
                columns: columns.collect(),
            }
        });
        Self {
            ridges: ridges.collect(),
            clouds: dice.between(0.2, 1.0),
            noise: dice.noise(),
            palette,
            pixel,
            sun,
            shore,
        }
    }

    pub fn pixel(&self, column: u32, row: u32) -> Color {
        let (x, y) = (column as f32 * self.pixel, row as f32 * self.pixel);
        if y < self.shore {
            self.scenery(x, y, &self.ridges)
        } else {
            self.lake(x, y - self.shore)
        }
    }

    fn lake(&self, x: f32, depth: f32) -> Color {
        // Waves look longer and farther apart as they come near.
        let distance = 1.0 / (depth + 0.12);
        let wave = self.noise.smooth(x * distance * 2.5, distance * 26.0) - 0.5;
        let y = self.shore - depth * (1.5 + wave * 0.22);
        let mirrored = self.scenery(x + wave * depth * 0.12, y, &self.ridges);
        let water = mirrored.mix(self.palette.near_land, 0.12 + depth * 1.1);
        let shallows = ramp(0.008, 0.0, depth) * 0.35;
        water.mix(self.palette.horizon, shallows + wave.max(0.0) * 0.07)
    }

    /// The first of `ridges` that covers the point, or else the sky.
    fn scenery(&self, x: f32, y: f32, ridges: &[Ridge]) -> Color {
        let Some((ridge, behind)) = ridges.split_first() else {
            return self.sky(x, y);
        };
        let top = self.column(ridge, x).top;
        let next = self.column(ridge, x + self.pixel).top;
        // The share of the pixel that lies under the outline, which smooths its edge.
        let cover = (y - top.min(next)) / ((next - top).abs() + self.pixel);
        match cover {
            ..=0.0 => self.scenery(x, y, behind),
            1.0.. => self.slope(ridge, x, y),
            _ => (self.scenery(x, y, behind)).mix(self.slope(ridge, x, y), cover),
        }
    }

    fn slope(&self, ridge: &Ridge, x: f32, y: f32) -> Color {
        let Palette {
            horizon,
            far_land,
            near_land,
            ..
        } = self.palette;
        let distance = 1.0 - ridge.nearness;
        let haze = horizon.mix(self.palette.sky, 0.55);
        let land = far_land
            .mix(near_land, ramp(0.15, 1.0, ridge.nearness))
            .mix(haze, distance.powi(3) * 0.35);
        // The line between light and shadow zigzags down from each peak.
        let depth = y - self.column(ridge, x).top;
        let sway = octaves(3, |f| self.noise.jagged((y * 16.0 + distance * 9.0) * f, 0)) - 0.5;
        let light = self.column(ridge, x + sway * depth).light * ramp(0.3, 0.0, depth);
        let mist = ramp(ridge.foot - 0.2, ridge.foot + 0.04, y);
        land.mix(horizon, light * distance * 0.38 * (1.0 - mist))
            .mix(haze, mist * distance.sqrt() * 0.55)
    }

    fn sky(&self, x: f32, y: f32) -> Color {
        let Self { palette, sun, .. } = self;
        let from_rim = (x - sun.x).hypot(y - sun.y) - sun.radius;
        let glow = 1.0 / (1.0 + from_rim.max(0.0) * 9.0).powi(2);
        let cloud = octaves(4, |f| self.noise.smooth((x + 5.0) * 1.8 * f, y * 13.0 * f));
        let cloud = ramp(0.5, 0.78, cloud) * self.clouds;
        (palette.zenith.mix(palette.sky, ramp(-0.12, 0.32, y)))
            .mix(palette.horizon, ramp(0.16, 0.52, y))
            .mix(palette.light, self.star(x, y) * ramp(0.42, 0.05, y))
            .mix(palette.horizon, glow * 0.7)
            .mix(palette.light, ramp(self.pixel, -self.pixel, from_rim))
            .mix(palette.horizon.mix(palette.light, glow), cloud * 0.6)
    }

    /// Each cell of a grid has a star somewhere in it, and most are too faint to see.
    fn star(&self, x: f32, y: f32) -> f32 {
        const CELLS: f32 = 45.0;
        if self.palette.stars == 0.0 {
            return 0.0;
        }
        let (x, y) = (x * CELLS, y * CELLS);
        let roll = |salt: i32| self.noise.at(x as i32, y as i32 + salt * 100);
        let offset = (x.fract() - mix(0.2, 0.8, roll(1))).hypot(y.fract() - mix(0.2, 0.8, roll(2)));
        ramp(0.14, 0.02, offset) * roll(3).powi(5) * self.palette.stars
    }

    fn column<'a>(&self, ridge: &'a Ridge, x: f32) -> &'a Column {
        let index = (x / self.pixel + 0.5) as usize;
        &ridge.columns[index.min(ridge.columns.len() - 1)]
    }
}

/// The outline of one ridge.
struct Land {
    noise: Noise,
    foot: f32,
    height: f32,
    frequency: f32,
    /// From 0 for rolling hills to 1 for peaks.
    ruggedness: f32,
    /// How tall they grow.
    trees: f32,
}

impl Land {
    fn column(&self, x: f32, sun: &Sun) -> Column {
        let fall = (self.ground(x + 0.002, 3) - self.ground(x - 0.002, 3)) / 0.004;
        Column {
            top: self.ground(x, 6) - self.canopy(x),
            light: ramp(-0.08, 0.12, fall * ((sun.x - x) * 8.0).tanh()) * self.ruggedness,
        }
    }

    fn ground(&self, x: f32, detail: u32) -> f32 {
        let x = (x + 3.0) * self.frequency;
        let hills = octaves(3, |f| self.noise.smooth(x * f, 0.0));
        let peaks = octaves(detail, |f| self.noise.jagged(x * f, 0));
        self.foot - self.height * mix(hills, peaks, self.ruggedness)
    }

    /// The height of the tallest fir over `x`.
    fn canopy(&self, x: f32) -> f32 {
        if self.trees == 0.0 {
            return 0.0;
        }
        let place = x / (self.trees * 0.2);
        let fir = |cell: i32| {
            let trunk = cell as f32 + self.noise.at(cell, 1);
            let grove = ramp(0.2, 0.55, self.noise.smooth(trunk * 0.06, 7.0));
            mix(0.45, 1.0, self.noise.at(cell, 2)) * grove - (place - trunk).abs() * 0.75
        };
        let near = place as i32 - 2..=place as i32 + 2;
        near.map(fir).fold(0.0, f32::max) * self.trees
    }
}
