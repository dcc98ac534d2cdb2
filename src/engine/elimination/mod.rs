//! Dynamic programming derived from the model: bucket elimination (Dechter, 1999) on sparse tables.
//!
//! Where few variables link one part of the constraint graph to the rest, as on a chain, a tree or
//! a narrow grid, it finds the best answer in time linear in the size, with the tie-break. Wide
//! sums become running totals in the tables, so a count or a capacity multiplies that time by its
//! number of states. It uses no encoding and is exact; on a wide task it refuses.
//!
//! `thresholds` spells positions as flags, `definitions` and `inline` remove auxiliary variables,
//! `remainders` shrinks running totals, `factorize` makes a `network`, `order` and `plan` lay out
//! the steps, and `run` carries them out.

mod accumulator;
mod definitions;
mod draft;
mod factorize;
mod inline;
mod locality;
mod network;
mod order;
mod pace;
mod plan;
mod remainders;
mod run;
mod solve;
mod table;
#[cfg(test)]
mod tests;
mod thresholds;

pub use solve::Elimination;
