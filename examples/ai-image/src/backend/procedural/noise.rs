//! Repeatable chance: a sequence of rolls, and smooth noise over the plane.

/// Our own few lines, because a library may change its sequence, and with it every picture.
pub struct Dice(u32);

impl Dice {
    pub fn new(prompt: &str, seed: u32) -> Self {
        let stir = |state: u32, byte| scramble(state ^ u32::from(byte));
        Self(prompt.bytes().fold(scramble(seed), stir))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * fraction(self.roll())
    }

    pub fn chance(&mut self, odds: f32) -> bool {
        self.between(0.0, 1.0) < odds
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll() as usize % choices.len()]
    }

    pub fn noise(&mut self) -> Noise {
        Noise(self.roll())
    }

    fn roll(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9);
        scramble(self.0)
    }
}

/// Every method gives a value from 0 to 1.
#[derive(Clone, Copy)]
pub struct Noise(u32);

impl Noise {
    /// Unrelated from one grid point to the next.
    pub fn at(self, x: i32, y: i32) -> f32 {
        let place = x.wrapping_add(y.wrapping_mul(0x0001_9e37));
        fraction(scramble(self.0 ^ place.cast_unsigned()))
    }

    /// The grid's values, blended.
    pub fn smooth(self, x: f32, y: f32) -> f32 {
        let (left, top) = (x.floor(), y.floor());
        let (across, down) = (ramp(0.0, 1.0, x - left), ramp(0.0, 1.0, y - top));
        let (x, y) = (left as i32, top as i32);
        let upper = mix(self.at(x, y), self.at(x + 1, y), across);
        let lower = mix(self.at(x, y + 1), self.at(x + 1, y + 1), across);
        mix(upper, lower, down)
    }

    /// The grid's values along one row, joined by straight lines.
    pub fn jagged(self, x: f32, row: i32) -> f32 {
        let left = x.floor();
        let cell = left as i32;
        mix(self.at(cell, row), self.at(cell + 1, row), x - left)
    }
}

/// Adds up `count` ever finer and fainter copies of a noise, which is given each one's frequency.
pub fn octaves(count: u32, noise: impl Fn(f32) -> f32) -> f32 {
    let (mut sum, mut total, mut weight, mut frequency) = (0.0, 0.0, 1.0, 1.0);
    for _ in 0..count {
        sum += weight * noise(frequency);
        total += weight;
        weight *= 0.48;
        frequency *= 2.13;
    }
    sum / total
}

pub fn mix(from: f32, to: f32, amount: f32) -> f32 {
    from + (to - from) * amount
}

/// Eases from 0 at `start` to 1 at `end`.
pub fn ramp(start: f32, end: f32, value: f32) -> f32 {
    let t = ((value - start) / (end - start)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn scramble(mut bits: u32) -> u32 {
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    bits ^ (bits >> 16)
}

fn fraction(bits: u32) -> f32 {
    (bits >> 8) as f32 / (1 << 24) as f32
}
