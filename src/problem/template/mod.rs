//! One template prints a text and parses it. A template that could not be read back is refused.
//!
//! A template is a tree of steps: fixed text, whole values (`slot`), single tokens, repetition and
//! choice. `parse` builds the tree, `followers` finds what ends each list, and `layout` walks it as
//! the reader will, to see that every size is known in time.

mod alphabet;
mod evaluate;
mod expression;
mod followers;
mod layout;
mod literal;
mod parse;
mod placeholder;
mod read;
mod slot;
mod spelling;
mod step;
mod write;
mod write_slot;

pub use literal::Literal;
pub use read::{Reader, read_case};
pub use step::Template;
pub use write::write_case;

use super::cursor::Scan;
use super::field::Side;
use super::words::Tolerance;
use crate::lang::Model;

/// `repeats` says that several cases may follow each other. A fault's offset is in `text`.
pub fn compile(
    text: &str,
    side: Side,
    repeats: bool,
    tolerance: Option<Tolerance>,
    model: &Model,
) -> Scan<Template> {
    let mut steps = parse::parse(text, side, tolerance, model)?;
    followers::annotate(&mut steps, repeats, side.declarations(model))?;
    let mut template = Template::new(side, steps, tolerance);
    layout::plan(&mut template, model)?;
    Ok(template)
}
