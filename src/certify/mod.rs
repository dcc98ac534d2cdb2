//! Writes certificates. Solvers help here; `verify` trusts none of what they say.

mod answers;
mod audit;
mod cases;
mod counterexample;
mod destination;
mod grounds;
mod proof;
mod writer;

pub use audit::{add_answers, add_audit, add_failure, add_wrong_answer};
pub use cases::is_plainly_right;
pub use destination::{Destination, Written};
pub use proof::{Plan, Stored, proved_rule};
