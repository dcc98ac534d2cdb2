//! The dedicated algorithms as makers of evidence, each paired with the checker that reads it.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::algorithms::{margins, moreblack, snake};
use crate::ir::Field;
use crate::verify::dedicated::{self, Dedicated, grid, sums};

#[derive(Clone, Copy)]
pub struct Evidence {
    pub produce: fn(&[Field]) -> Value,
    pub checker: &'static Dedicated,
}

pub const MARGINS: Evidence = Evidence {
    produce: |instance| {
        json!(margins::evidence::produce(
            &sums(&instance[1]),
            &sums(&instance[2])
        ))
    },
    checker: &dedicated::MARGINS,
};

pub const MOREBLACK: Evidence = Evidence {
    produce: |instance| {
        let board = grid(&instance[2]);
        let black = moreblack::color(&board).to_bytes();
        let black = black.iter().positions(|&cell| cell == 1).collect_vec();
        json!({"black": black, "connected": moreblack::evidence::produce(&board)})
    },
    checker: &dedicated::MOREBLACK,
};

pub const SNAKE: Evidence = Evidence {
    produce: |instance| json!(snake::evidence::produce(&grid(&instance[1]))),
    checker: &dedicated::SNAKE,
};
