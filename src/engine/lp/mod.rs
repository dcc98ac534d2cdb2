//! An exact linear program over free rational variables: add a row, take it back, and get a point
//! or the multipliers that show there is none.
//!
//! It is the simplex of Dutertre and de Moura (2006), made for case splits: adding a row costs one
//! substitution, and taking it back no pivot. Strict rows use their infinitesimal.

mod entry;
mod simplex;
#[cfg(test)]
mod tests;

pub use simplex::{Feasibility, Lp, Point};
