//! Seeded randomness. It uses no library function on floats, so every platform draws the same.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::ir::Domain;

pub type Random = ChaCha8Rng;

/// Keeps apart the streams that share a seed and a unit.
#[derive(Clone, Copy)]
pub enum Purpose {
    Draw,
    Uniform,
    Mutate,
    Probe,
    Batch,
    Extreme,
}

pub fn stream(purpose: Purpose, seed: u64, unit: u64) -> Random {
    let mut key = [0; 32];
    for (bytes, word) in key.chunks_mut(8).zip([seed, unit, purpose as u64]) {
        bytes.copy_from_slice(&word.to_le_bytes());
    }
    Random::from_seed(key)
}

/// A number in `1..=most`, about as likely to have one number of digits as another.
pub fn log_uniform(random: &mut Random, most: u64) -> u64 {
    let most = most.max(1);
    loop {
        let floor = 1 << random.random_range(0..=most.ilog2());
        let value = floor + random.random_range(0..floor);
        if value <= most {
            return value;
        }
    }
}

/// A probability that is often close to 0 or 1, on the scale of so many cells.
pub fn density(random: &mut Random, cells: usize) -> f64 {
    let few = log_uniform(random, cells as u64) as f64 / (2 * cells.max(1)) as f64;
    match random.random_range(0..40) {
        0 => 0.0,
        1 => 1.0,
        2..8 => few,
        8..16 => 1.0 - few,
        _ => random.random(),
    }
}

/// The value at this rank, or the greatest. The domain must not be empty.
pub fn ranked(domain: &Domain, rank: u64) -> i64 {
    let value = domain.nth(rank).or_else(|| domain.at_most(i64::MAX));
    value.expect("a cell has a value")
}

pub fn any_value(random: &mut Random, domain: &Domain) -> i64 {
    ranked(domain, random.random_range(0..domain.size().max(1)))
}

/// The domain's value closest to `value`.
pub fn clamp(domain: &Domain, value: i64) -> i64 {
    domain.nearest(value).unwrap_or(value)
}
