//! The Python that runs inside CPython, and a model's values as that code sees them.
//!
//! The `.py` files of this folder are one package, embedded in the binary, so a user's environment
//! needs nothing of ours. `candidate/function/` starts the workers that import it.

mod layout;
mod package;

pub use layout::{Form, Layout, Syntax};
pub use package::{BOOT, sources};
