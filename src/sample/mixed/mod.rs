//! The mixed draws of a survey: varied instances of one block, some of them planted.
//!
//! Run folders resume from a seed, so these draws must not change, nor the styles, repairs and
//! plantings that they use. New ways of drawing belong in the `generator`.

mod draw;
mod planting;

pub use draw::mixed;
pub use planting::planting_share;
