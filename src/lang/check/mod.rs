//! Resolves names and types, in code that no instance reaches too.
//!
//! What it accepts can be interpreted without a type error. It follows the type rules of the
//! MiniZinc specification for the supported subset, and refuses the rest by name.

mod call;
mod checker;
mod declare;
mod expression;
mod load;

pub use checker::{Checked, Role, check_expression};
pub use load::{Include, declare_constants, library, load};
