//! Which instances come next.

mod breed;
mod climb;
mod explore;
mod extremes;
mod full;
mod list;
mod random;
mod sweep;
mod timed;
mod unit;
mod walk;

pub use climb::Climber;
pub use explore::Explorer;
pub use extremes::Extremes;
pub use full::FullUnits;
pub use list::listed;
pub use random::{draws, samples};
pub use sweep::{MAX_SWEEP, stretch, stretch_length, stretches};
pub use unit::{Allowance, Feedback, Label, Next, Origin, Source, Tools, Unit};
pub use walk::ByWeight;
