//! Writes certificates. Solvers help here; `certificate::verify` trusts none of what they say.

mod answers;
mod audit;
mod destination;
mod proof;
mod writer;

pub use answers::is_plainly_right;
pub use destination::{Destination, Written};
pub use proof::Stored;
