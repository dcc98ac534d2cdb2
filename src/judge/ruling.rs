//! What a judge says of one reply.

use crate::candidate::Kind;
use crate::engine::EngineKind;
use crate::error::{Error, Result};
use crate::ir::Ratio;

pub enum Judgement {
    Ruled(Ruling),
    /// The error is a limit: the budget was spent, every engine refused, or the model is too large.
    Unknown(Error),
}

impl Judgement {
    /// Takes the errors that only report a limit as values.
    #[inline]
    pub fn of(ruling: Result<Ruling>) -> Result<Self> {
        match ruling {
            Ok(ruling) => Ok(Self::Ruled(ruling)),
            Err(limit) if limit.is_limit() => Ok(Self::Unknown(limit)),
            Err(error) => Err(error),
        }
    }

    pub fn ruling(self) -> Result<Ruling> {
        match self {
            Self::Ruled(ruling) => Ok(ruling),
            Self::Unknown(limit) => Err(limit.size_as_undecided()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Ruling {
    pub failure: Option<Kind>,
    /// `None` when a failure needed no engine, and none could tell in time.
    pub solvable: Option<bool>,
    pub by: Deciders,
    /// For a valid answer to a problem with an objective, where the optimum is known.
    pub ratio: Option<Ratio>,
}

impl Ruling {
    /// A failure that is known without a look at the model.
    pub fn fault(kind: Kind) -> Self {
        Self {
            failure: Some(kind),
            solvable: None,
            by: Deciders::EVALUATOR,
            ratio: None,
        }
    }
}

/// Those that settled one instance.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Deciders(u8);

impl Deciders {
    /// Run folders count them by position.
    pub const NAMES: [&str; 8] = [
        "evaluator",
        "sat",
        "ilp",
        "brute",
        "diagram",
        "search",
        "elimination",
        "reference",
    ];
    pub const EVALUATOR: Self = Self(1);
    pub const REFERENCE: Self = Self(1 << 7);

    pub fn with(self, engine: EngineKind) -> Self {
        Self(self.0 | 2 << engine as u8)
    }

    /// In [`Self::NAMES`].
    #[inline]
    pub fn positions(self) -> impl Iterator<Item = usize> {
        let without_lowest = |&bits: &u8| Some(bits & bits.wrapping_sub(1));
        std::iter::successors(Some(self.0), without_lowest)
            .take_while(|&bits| bits != 0)
            .map(|bits| bits.trailing_zeros() as usize)
    }
}
