//! Reads one case of a text by its template.
//!
//! A value is checked as it is read where its frame is known by then, and otherwise as soon as
//! the inputs that the frame needs have come. An array that comes cell by cell is put together
//! after the last step that names it.

mod assemble;
mod cells;
mod reader;
mod steps;
mod table;
mod tokens;

pub use reader::Reader;
pub use steps::read_case;
