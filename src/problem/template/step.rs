//! The tree of steps that a template is.

use std::sync::Arc;

use itertools::Itertools;

use super::expression::{Expr, Name};
use super::literal::Literal;
use super::slot::{Kind, Slot};
use super::spelling::Spelling;
use crate::lang::Expression;
use crate::problem::field::Side;
use crate::problem::words::Tolerance;

#[derive(Clone)]
pub struct Template {
    pub side: Side,
    pub steps: Vec<Step>,
    pub tolerance: Option<Tolerance>,
    /// Some list's length is not stated, so blank lines may matter.
    pub measures: bool,
    /// The inputs that a text may give only in part, each with the last step that may give some.
    pub partial_inputs: Vec<(usize, usize)>,
    /// The sizes that are the greatest index that the text uses.
    pub implied_sizes: Vec<usize>,
    /// The first input that is written as names. It keeps the names that a text used.
    pub named_input: Option<usize>,
}

#[derive(Clone)]
pub enum Step {
    Literal(Literal),
    Slot(Slot),
    Token(Token),
    Members(Members),
    Repeat(Repeat),
    Choice(Choice),
}

/// One value: `{a[i]}`. Reading gives it to the cell, or compares it with what is known.
#[derive(Clone)]
pub struct Token {
    /// Where it is in the template, as for every step.
    pub at: usize,
    pub value: Expr,
    pub spelling: Spelling,
}

/// The members of one set of an array, `{s[i]}`, or the places of a value, `{which group = g}`.
#[derive(Clone)]
pub struct Members {
    pub at: usize,
    pub target: usize,
    pub of: Membership,
    /// Only their number is written.
    pub is_count: bool,
    pub spelling: Spelling,
    pub stop: Option<Stop>,
}

#[derive(Clone)]
pub enum Membership {
    Set(Vec<Expr>),
    Value(Expr),
}

#[derive(Clone)]
pub struct Repeat {
    pub at: usize,
    pub range: Range,
    pub body: Vec<Step>,
    pub between: Literal,
    /// What ends it when its last index is not known; `None` when nothing could.
    pub stop: Option<Stop>,
    /// A reader does not know its last index.
    pub is_open: bool,
    /// If it has no rounds, the line break after it is left out.
    pub drops_empty_line: bool,
}

#[derive(Clone)]
pub enum Range {
    Between(Expr, Expr),
    /// A set that the model names.
    Set(Arc<Expression>),
}

/// What ends a list of unstated length, besides the end of the text.
#[derive(Clone, Default)]
pub struct Stop {
    pub texts: Vec<Literal>,
    pub at_line_end: bool,
    pub at_blank_line: bool,
}

#[derive(Clone)]
pub struct Choice {
    pub at: usize,
    /// The last has no condition.
    pub branches: Vec<Branch>,
}

#[derive(Clone)]
pub struct Branch {
    pub condition: Option<Expr>,
    pub body: Vec<Step>,
    /// The words that it begins with, by which a reader can tell it from the others.
    pub opening: Option<Literal>,
}

impl Repeat {
    /// Whether it spells a word, letter by letter.
    pub fn is_word(&self) -> bool {
        self.between.text.is_empty() && is_one_letter(&self.body)
    }

    /// Whether each round has lines of its own.
    pub fn spans_lines(&self) -> bool {
        ends_line(&self.body) || self.between.text.contains('\n')
    }
}

/// Without the empty texts around placeholders.
pub fn solid(steps: &[Step]) -> impl DoubleEndedIterator<Item = &Step> {
    steps
        .iter()
        .filter(|step| !matches!(step, Step::Literal(literal) if literal.text.is_empty()))
}

pub fn is_one_letter(steps: &[Step]) -> bool {
    matches!(
        solid(steps).exactly_one(),
        Ok(Step::Token(Token {
            spelling: Spelling::Letter(..),
            ..
        }))
    )
}

/// Whether these steps end in a line break whenever they print anything.
pub fn ends_line(steps: &[Step]) -> bool {
    match solid(steps).next_back() {
        Some(Step::Literal(literal)) => literal.text.ends_with('\n'),
        Some(Step::Repeat(repeat)) => ends_line(&repeat.body),
        Some(Step::Choice(choice)) => {
            let bodies = choice.branches.iter().map(|branch| &branch.body);
            bodies
                .filter(|body| solid(body).next().is_some())
                .all(|body| ends_line(body))
        }
        _ => false,
    }
}

impl Step {
    /// This step and all within it, in order.
    pub fn all(&self) -> Vec<&Self> {
        let inner = match self {
            Self::Repeat(repeat) => repeat.body.iter().collect(),
            Self::Choice(choice) => choice
                .branches
                .iter()
                .flat_map(|branch| &branch.body)
                .collect(),
            _ => Vec::new(),
        };
        [self]
            .into_iter()
            .chain(inner.into_iter().flat_map(Self::all))
            .collect()
    }

    /// The names that this step itself uses.
    pub fn names(&self) -> Vec<Name> {
        match self {
            Self::Literal(_)
            | Self::Repeat(Repeat {
                range: Range::Set(_),
                ..
            }) => Vec::new(),
            Self::Slot(Slot {
                kind: Kind::Objective,
                ..
            }) => vec![Name::Objective],
            Self::Slot(slot) => slot.kind.targets().iter().copied().map(Name::Own).collect(),
            Self::Token(token) => token.value.names(),
            Self::Members(members) => {
                let parts = match &members.of {
                    Membership::Set(subscripts) => subscripts,
                    Membership::Value(value) => std::slice::from_ref(value),
                };
                [Name::Own(members.target)]
                    .into_iter()
                    .chain(parts.iter().flat_map(Expr::names))
                    .collect()
            }
            Self::Repeat(Repeat {
                range: Range::Between(low, high),
                ..
            }) => [low.names(), high.names()].concat(),
            Self::Choice(choice) => {
                let conditions = choice.branches.iter().flat_map(|branch| &branch.condition);
                conditions.flat_map(Expr::names).collect()
            }
        }
    }
}

impl Template {
    pub fn new(side: Side, steps: Vec<Step>, tolerance: Option<Tolerance>) -> Self {
        Self {
            side,
            steps,
            tolerance,
            measures: false,
            partial_inputs: Vec::new(),
            implied_sizes: Vec::new(),
            named_input: None,
        }
    }

    fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().flat_map(Step::all)
    }

    /// The inputs or variables that it shows, in declaration order.
    pub fn targets(&self) -> Vec<usize> {
        let own = |name| match name {
            Name::Own(target) => Some(target),
            _ => None,
        };
        let mut targets = self
            .all_steps()
            .flat_map(Step::names)
            .filter_map(own)
            .collect_vec();
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    pub fn shows_objective(&self) -> bool {
        self.all_steps()
            .flat_map(Step::names)
            .contains(&Name::Objective)
    }

    pub fn numbers_cases(&self) -> bool {
        self.all_steps().any(|step| {
            matches!(
                step,
                Step::Token(Token {
                    value: Expr::Case,
                    ..
                })
            )
        })
    }
}
