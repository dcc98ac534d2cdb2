//! A checked program: every name is a slot or an index, and every overload is chosen.
//!
//! A model extends a copy of the library's program, and a rule a copy of its model's.

use std::fmt::Display;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::syntax::Span;
use super::types::{Scalar, Type};
use crate::error::Error;
use crate::ir::{IndexRange, Sense};
use crate::source::Source;

/// How many dimensions an array may have.
pub const MAX_RANK: usize = 6;

pub struct Term {
    pub kind: Kind,
    pub at: Span,
    /// A single Boolean: an undefined value within it makes it false.
    pub is_bool: bool,
    pub is_var: bool,
    /// Evaluating it may reach an `assert` of the user's.
    pub asserts: bool,
}

pub enum Kind {
    Int(i64),
    Float(f64),
    Text(String),
    Local(usize),
    Global(usize),
    /// `_`
    Anonymous,
    Set(Vec<Term>),
    Array(Vec<IndexRange>, Vec<Term>),
    Comprehension(Box<Term>, Vec<Loop>),
    SetComprehension(Box<Term>, Vec<Loop>),
    Index(Box<Term>, Vec<Term>),
    Slice(Box<Term>, Vec<Subscript>),
    If(Box<[Term; 3]>),
    Let(Vec<Local>, Box<Term>),
    Call(usize, Vec<Term>),
    Native(Native, Vec<Term>),
    Show(Box<Term>, Scalar),
}

pub enum Subscript {
    At(Term),
    Within(Term),
    /// A missing end is the array's own.
    Between(Option<Term>, Option<Term>),
}

/// One name of a generator.
pub struct Loop {
    pub name: String,
    pub scalar: Scalar,
    pub slot: usize,
    /// Shared by the names of `i, j in source`.
    pub source: Arc<Term>,
    pub assigns: bool,
    pub filter: Option<Term>,
}

pub enum Local {
    Declare(usize, Binder, Option<Term>),
    Constrain(Term),
}

/// A declared name with its index sets and domain.
pub struct Binder {
    pub name: String,
    pub at: Span,
    pub ty: Type,
    pub dims: Vec<Option<Term>>,
    /// Declared `list of`, so its indices start at 1.
    pub is_list: bool,
    pub domain: Option<Term>,
}

/// What the interpreter does itself. The library declares each with its name as an annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Native {
    Conjunction,
    Disjunction,
    Implication,
    ReverseImplication,
    Negation,
    Forall,
    Exists,
    Sum,
    Product,
    Least,
    Greatest,
    Assert,
    Show,
    Dropped,
    Transparent,
    Identity,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Add,
    Subtract,
    Multiply,
    Quotient,
    Remainder,
    Power,
    Negate,
    Absolute,
    Lesser,
    Larger,
    FloatAdd,
    FloatSubtract,
    FloatMultiply,
    FloatDivide,
    FloatPower,
    FloatSum,
    SquareRoot,
    NaturalLogarithm,
    BinaryLogarithm,
    DecimalLogarithm,
    Exponential,
    Floor,
    Ceiling,
    Round,
    Range,
    Contains,
    IsSubset,
    UnionOfTwo,
    Intersection,
    Difference,
    Cardinality,
    SetMinimum,
    SetMaximum,
    Members,
    UnionOfAll,
    Concatenate,
    Join,
    Length,
    Reshape,
    IndexSet,
    SortBy,
    ArgMax,
    ArgMin,
    LowerBound,
    UpperBound,
    PossibleValues,
    PossibleMembers,
    Fix,
    IsFixed,
    NeverNegative,
    AllDifferent,
    Subcircuit,
    LexLess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Use {
    Global(usize),
    Function(usize),
}

/// A term outside any function.
pub struct Unit {
    pub term: Term,
    pub slots: usize,
}

pub struct Global {
    pub binder: Binder,
    pub value: Option<Term>,
    pub slots: usize,
    /// For an enum, the members that the model names.
    pub members: Option<Vec<String>>,
    /// For a parameter without a value, its position among them all.
    pub input: Option<usize>,
    pub asserts: bool,
    /// What the index sets and the domain refer to.
    pub header_uses: Vec<Use>,
    /// The same with the definition.
    pub uses: Vec<Use>,
}

#[derive(Clone)]
pub struct Signature {
    pub parameters: Vec<Type>,
    pub result: Type,
    pub native: Option<Native>,
    pub is_in_library: bool,
    /// A predicate of the library whose undefined parts make a rule crash, like the rule's own.
    pub is_partial: bool,
    /// It reads and makes no variables, so fixed arguments give a fixed result.
    pub is_pure: bool,
    pub asserts: bool,
}

pub struct Function {
    pub signature: Arc<Signature>,
    pub parameters: Vec<Binder>,
    pub result: Binder,
    pub body: Option<Term>,
    pub slots: usize,
    pub uses: Vec<Use>,
}

pub struct Constraint {
    pub label: String,
    pub unit: Unit,
}

/// What a model asks for, besides its declarations.
#[derive(Default)]
pub struct Goals {
    pub constraints: Vec<Constraint>,
    pub assumptions: Vec<Constraint>,
    pub objective: Option<(Sense, Unit)>,
    pub tie_break: Option<Unit>,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    Global(usize),
    /// Of the enum that is this global, with its number.
    Member(usize, i64),
}

#[derive(Clone, Default)]
pub struct Program {
    pub sources: Vec<Arc<Source>>,
    /// Where each source's lines end, since every constraint and check is labelled with one.
    line_ends: Vec<Arc<[usize]>>,
    pub globals: Vec<Arc<Global>>,
    pub functions: Vec<Arc<Function>>,
    pub names: FxHashMap<String, Meaning>,
    pub overloads: FxHashMap<String, Vec<usize>>,
    /// What only output and search can use. Data may give these values, which are passed over.
    pub ignored: FxHashSet<String>,
}

impl Global {
    /// A variable without a definition: an answer of a model, or a choice of a rule.
    pub fn is_free(&self) -> bool {
        self.binder.ty.is_var && self.value.is_none()
    }
}

impl Program {
    /// Keeps `source`, and gives the number that its spans must carry.
    pub fn add_source(&mut self, source: Source) -> (Arc<Source>, u32) {
        self.line_ends
            .push(memchr::memchr_iter(b'\n', source.text.as_bytes()).collect());
        let source = Arc::new(source);
        self.sources.push(Arc::clone(&source));
        (source, self.sources.len() as u32 - 1)
    }

    pub fn error(&self, at: Span, message: impl Display) -> Error {
        self.sources[at.source as usize].error_at(at.offset as usize, message)
    }

    /// `model.mzn:3`
    pub fn place(&self, at: Span) -> String {
        let before =
            self.line_ends[at.source as usize].partition_point(|&end| end < at.offset as usize);
        format!("{}:{}", self.sources[at.source as usize].name, before + 1)
    }

    /// The globals that `uses` lead to, in order.
    pub fn reach(&self, uses: &[Use]) -> Vec<usize> {
        let (mut pending, mut seen) = (uses.to_vec(), FxHashSet::default());
        let mut globals = Vec::new();
        while let Some(used) = pending.pop() {
            match used {
                _ if !seen.insert(used) => {}
                Use::Function(id) => pending.extend(&self.functions[id].uses),
                Use::Global(id) => {
                    globals.push(id);
                    pending.extend(&self.globals[id].uses);
                }
            }
        }
        globals.sort_unstable();
        globals
    }

    /// The inputs that `uses` lead to, in order.
    pub fn needs(&self, uses: &[Use]) -> Vec<usize> {
        let reached = self.reach(uses).into_iter();
        reached.filter_map(|id| self.globals[id].input).collect()
    }

    /// The name of a variable that `uses` lead to.
    pub fn variable_behind(&self, uses: &[Use]) -> Option<&str> {
        let mut binders = self
            .reach(uses)
            .into_iter()
            .map(|id| &self.globals[id].binder);
        binders
            .find(|binder| binder.ty.is_var)
            .map(|binder| binder.name.as_str())
    }
}

impl Term {
    pub fn new(kind: Kind, at: Span, ty: &Type) -> Self {
        Self {
            kind,
            at,
            is_bool: ty.is_bool(),
            is_var: ty.is_var,
            asserts: false,
        }
    }
}

/// The roles of a rule's globals.
pub struct RuleOutline {
    pub first_global: usize,
    pub parameters: Vec<usize>,
    /// Each answer of the model, with the rule's definition of it.
    pub answers: Vec<(usize, usize)>,
    pub impossible: Option<usize>,
}
