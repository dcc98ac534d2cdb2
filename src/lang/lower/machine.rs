//! The interpreter's state and its limits.

use std::collections::BTreeMap;
use std::fmt::Display;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::loop_index::LoopIndexes;
use super::value::{Num, Value};
use crate::budget::Budget;
use crate::error::{Cause, Error, Result};
use crate::ir::{Check, Domain, Field, Graph, IndexRange, Node, Op};
use crate::lang::program::{Loop, Native, Program, Unit};
use crate::lang::syntax::Span;

/// How many steps one lowering may take.
pub const MAX_STEPS: u64 = 100_000_000;
/// What a loop gets when it has more rounds than there are steps, and so can only end early.
const EARLY_END_STEPS: u64 = 2_000_000;
/// The most nodes plus operands in a graph.
pub const MAX_GRAPH: usize = 20_000_000;
/// The most items in an array or a set that the interpreter builds.
pub const MAX_ITEMS: usize = 10_000_000;
/// What a check's label costs, so that the step budget bounds their memory too.
pub const LABEL_STEPS: usize = 50;
/// Steps between two looks at the limits.
const POLL: u64 = 4096;

/// Per input; `None` when it is not known yet.
pub type Known<'a> = [Option<&'a Field>];

#[derive(Clone, Copy)]
pub enum Binding<'a> {
    Bound(&'a Field),
    /// Each cell is a `Graph::input` over `domain`, which is not empty, lies within the declared
    /// one, and is 0..1 for the flags of a set.
    Symbolic {
        dims: &'a [IndexRange],
        universe: Option<IndexRange>,
        domain: &'a Domain,
    },
}

impl Binding<'_> {
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Symbolic { domain, .. } if domain.is_open())
    }
}

pub enum Lowered<T> {
    Done(T),
    /// Symbolic inputs to bind before trying again; never empty.
    NeedsBound(Vec<usize>),
}

#[derive(Clone, Copy)]
pub enum Inputs<'a> {
    Known(&'a Known<'a>),
    Instance(&'a [Field]),
    Bindings(&'a [Binding<'a>]),
}

/// Why an expression has no value.
pub enum Stop {
    /// The reason is in [`Machine::last_undefined`].
    Undefined,
    Failed(Box<Failure>),
}

pub enum Failure {
    Error(Error),
    NeedsBound(Vec<usize>),
    /// A precondition is false whatever the symbolic inputs are.
    Invalid,
}

pub type Eval<T> = std::result::Result<T, Stop>;

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(Box::new(failure))
    }
}

/// Why a value is undefined, and the name that it is about, if any.
pub type Reason<'a> = (&'static str, &'a str);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// MiniZinc's semantics. An `assert` is taken to hold.
    Model,
    /// The same, but each `assert` that is reached is recorded.
    Preconditions,
    /// An undefined value on a branch that is taken is a crash.
    Rule,
}

/// Whether making the nearest Boolean context true can only help, only hurt, or either.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Polarity {
    Positive,
    Negative,
    Mixed,
}

#[derive(Clone)]
pub enum Slot<'a> {
    Empty,
    Busy,
    Undefined,
    Ready(Value<'a>),
}

/// Where evaluation is, within one global or item.
pub struct Context<'a> {
    pub mode: Mode,
    pub polarity: Polarity,
    /// Booleans on variables are skipped, since only the asserts in them matter.
    pub skims: bool,
    /// The stack position of the current function's first slot.
    pub base: usize,
    /// What must hold for the values since the nearest Boolean context to be defined.
    pub conditions: Vec<Node>,
    /// The open conditions of the branches taken to get here.
    pub path: Vec<Node>,
    /// Conjunctions of the first one, two and more of `path`, as far as they were needed.
    pub path_prefixes: Vec<Node>,
    /// The generators under way, with their stack positions.
    pub loops: Vec<(&'a Loop, usize)>,
}

impl Context<'_> {
    pub fn new(mode: Mode) -> Self {
        Self {
            mode,
            polarity: Polarity::Positive,
            skims: false,
            base: 0,
            conditions: Vec::new(),
            path: Vec::new(),
            path_prefixes: Vec::new(),
            loops: Vec::new(),
        }
    }
}

pub struct Machine<'a> {
    pub(super) program: &'a Program,
    pub(super) inputs: Inputs<'a>,
    pub(super) graph: Graph,
    pub(super) globals: Vec<Slot<'a>>,
    /// The sum, minimum or maximum of a global, which a loop may ask for in every round.
    pub(super) aggregates: FxHashMap<(Native, usize), Num>,
    pub(super) stack: Vec<Value<'a>>,
    pub(super) context: Context<'a>,
    /// Globals from this one on are a rule's.
    pub(super) first_rule_global: usize,
    pub(super) in_preconditions: bool,
    pub(super) in_message: bool,
    /// The latest place in the user's text.
    pub(super) at: Span,
    pub(super) last_undefined: (Span, Reason<'a>),
    pub(super) preconditions: Vec<Check>,
    pub(super) soundness: Vec<Check>,
    pub(super) constraints: Vec<Check>,
    /// The conditions of a rule's checks so far.
    pub(super) recorded: FxHashSet<Node>,
    /// Stands for every Boolean that was skimmed.
    pub(super) skimmed: Option<Node>,
    /// What the domains of variables depend on, where only their hulls are known.
    pub(super) loose: Vec<Node>,
    /// Variables declared without a finite domain.
    pub(super) unbounded: Vec<(Node, Span, &'a str)>,
    /// For each free global, its cells.
    pub(super) free_cells: BTreeMap<usize, Vec<Node>>,
    /// Where a value on inputs alone first passed the graph's range; bound, it could be an error.
    pub(super) overflowed: Option<Span>,
    pub(super) loop_indexes: LoopIndexes<'a>,
    pub(super) depth: u32,
    pub(super) max_steps: u64,
    /// The step by which such a loop must have ended, and its rounds.
    pub(super) early_end: Option<(u64, u64)>,
    pub(super) max_graph: usize,
    pub(super) steps: u64,
    next_poll: u64,
    budget: Budget,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, inputs: Inputs<'a>) -> Self {
        Self {
            program,
            inputs,
            graph: Graph::default(),
            globals: vec![Slot::Empty; program.globals.len()],
            aggregates: FxHashMap::default(),
            stack: Vec::new(),
            context: Context::new(Mode::Model),
            first_rule_global: usize::MAX,
            in_preconditions: false,
            in_message: false,
            at: Span {
                source: program.sources.len() as u32 - 1,
                offset: 0,
            },
            last_undefined: (Span::default(), ("", "")),
            preconditions: Vec::new(),
            soundness: Vec::new(),
            constraints: Vec::new(),
            recorded: FxHashSet::default(),
            skimmed: None,
            loose: Vec::new(),
            unbounded: Vec::new(),
            free_cells: BTreeMap::new(),
            overflowed: None,
            loop_indexes: LoopIndexes::default(),
            depth: 0,
            max_steps: MAX_STEPS,
            early_end: None,
            max_graph: MAX_GRAPH,
            steps: 0,
            next_poll: POLL,
            budget: Budget::UNLIMITED,
        }
    }

    pub fn on_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// Errors in the library are reported at the user's call.
    #[inline]
    pub(super) fn visit(&mut self, at: Span) {
        if !at.is_in_library() {
            self.at = at;
        }
    }

    pub(super) fn error(&self, message: impl Display) -> Stop {
        Failure::Error(self.program.error(self.at, message)).into()
    }

    fn too_large(&self, message: impl Display) -> Stop {
        Failure::Error(self.program.error(self.at, message).too_large()).into()
    }

    #[inline]
    pub(super) fn spend(&mut self, steps: usize) -> Eval<()> {
        self.steps = self.steps.saturating_add(steps as u64);
        if self.steps < self.next_poll {
            Ok(())
        } else {
            self.poll()
        }
    }

    #[cold]
    fn poll(&mut self) -> Eval<()> {
        self.budget.check().map_err(Failure::Error)?;
        if self.steps > self.max_steps {
            return Err(self.too_large(format!(
                "too large: evaluating this takes more than {} steps",
                self.max_steps
            )));
        }
        if let Some((_, rounds)) = self.early_end.filter(|end| self.steps > end.0) {
            return Err(self.too_large(format!(
                "too large: this is in a loop of {rounds} rounds or more, \
                 which did not end within {EARLY_END_STEPS} steps"
            )));
        }
        self.make_room(0)?;
        self.next_poll = self.steps + POLL;
        Ok(())
    }

    /// Spares the user the wait for a loop that cannot finish within the budget.
    pub(super) fn expect_rounds(&mut self, rounds: u64) {
        if rounds > self.max_steps.max(MAX_STEPS) {
            let last_step = self.steps.saturating_add(EARLY_END_STEPS);
            self.early_end.get_or_insert((last_step, rounds));
        }
    }

    /// Refuses work that would add `size` to a graph that has no room for it.
    #[inline]
    pub(super) fn make_room(&self, size: usize) -> Eval<()> {
        if self.graph.size().saturating_add(size) > self.max_graph {
            return Err(self.too_large(format!(
                "too large to encode: the model needs more than {} nodes and operands",
                self.max_graph
            )));
        }
        Ok(())
    }

    /// Accounts for `more` items of a collection that will then have `total`.
    pub(super) fn allocate(&mut self, more: usize, total: usize) -> Eval<()> {
        if total > MAX_ITEMS {
            return Err(self.too_large(format!(
                "too large: an array or set may have at most {MAX_ITEMS} items"
            )));
        }
        self.spend(more.saturating_mul(2))
    }

    /// The inputs that `nodes` are computed from.
    pub(super) fn inputs_behind(&self, nodes: impl IntoIterator<Item = Node>) -> Vec<usize> {
        let ends = self.first_slots().skip(1).collect_vec();
        let cone = self
            .graph
            .cone_until(nodes, |node| !self.graph.uses_inputs(node));
        let inputs = cone
            .into_iter()
            .filter_map(|node| match self.graph.op(node) {
                Op::Input(slot) => Some(ends.partition_point(|end| end <= slot)),
                _ => None,
            });
        inputs.sorted_unstable().dedup().collect()
    }

    /// Where each input's cells start in the instance, and where the last ends.
    pub(super) fn first_slots(&self) -> impl Iterator<Item = usize> {
        let cells = self.bindings().iter().map(|binding| match binding {
            Binding::Bound(field) => field.cells.len(),
            Binding::Symbolic { dims, universe, .. } => {
                IndexRange::volume(dims).saturating_mul(universe.map_or(1, IndexRange::len))
            }
        });
        std::iter::once(0)
            .chain(cells)
            .scan(0, |total: &mut usize, cells| {
                *total = total.saturating_add(cells);
                Some(*total)
            })
    }

    pub(super) fn bindings(&self) -> &'a [Binding<'a>] {
        match self.inputs {
            Inputs::Bindings(bindings) => bindings,
            Inputs::Known(_) | Inputs::Instance(_) => &[],
        }
    }

    /// Whether some input ranges over integers without end, so that values need no bounds.
    pub(super) fn is_open(&self) -> bool {
        self.bindings().iter().any(Binding::is_open)
    }

    /// Stops when `nodes` depend on symbolic inputs.
    pub(super) fn bind_inputs_of(&self, nodes: impl IntoIterator<Item = Node>) -> Eval<()> {
        match self.inputs_behind(nodes) {
            inputs if inputs.is_empty() => Ok(()),
            inputs if inputs.iter().all(|&input| self.bindings()[input].is_open()) => {
                let mut globals = self.program.globals.iter();
                let global = globals.find(|global| global.input == Some(inputs[0]));
                let name = global.map_or("", |global| &global.binder.name);
                Err(self.error(format!(
                    "this needs the value of `{name}`, which has an open range; give it a finite one"
                )))
            }
            mut inputs => {
                inputs.retain(|&input| !self.bindings()[input].is_open());
                Err(Failure::NeedsBound(inputs).into())
            }
        }
    }

    /// Why to stop when `what` must be fixed but depends on `nodes`.
    pub(super) fn not_fixed(&self, nodes: impl IntoIterator<Item = Node>, what: &str) -> Stop {
        let stop = self.bind_inputs_of(nodes).err();
        stop.unwrap_or_else(|| self.error(format!("{what} must not depend on variables")))
    }

    pub(super) fn undefined_error(&self) -> Error {
        let (at, (why, name)) = self.last_undefined;
        self.program.error(at, why.replace("{}", name))
    }

    /// An error may belong to only some instances of a shape, so it asks for a single one.
    pub(super) fn conclude<T>(&self, result: Eval<T>) -> Result<Lowered<T>> {
        let error = match result {
            Ok(done) => return Ok(Lowered::Done(done)),
            Err(Stop::Undefined) => self.undefined_error(),
            Err(Stop::Failed(failure)) => match *failure {
                Failure::NeedsBound(inputs) => return Ok(Lowered::NeedsBound(inputs)),
                Failure::Error(error) => error,
                Failure::Invalid => Error::input("the instance breaks a precondition"),
            },
        };
        let symbolic = self
            .bindings()
            .iter()
            .positions(|binding| matches!(binding, Binding::Symbolic { .. }));
        match symbolic.collect_vec() {
            _ if self.is_open() => Err(error),
            inputs if inputs.is_empty() || error.cause() != Cause::Input => Err(error),
            inputs => Ok(Lowered::NeedsBound(inputs)),
        }
    }

    /// The same as [`Self::conclude`] when no input is symbolic.
    pub(super) fn conclude_bound<T>(&self, result: Eval<T>) -> Result<T> {
        match self.conclude(result)? {
            Lowered::Done(done) => Ok(done),
            Lowered::NeedsBound(_) => unreachable!("only a symbolic input can be asked for"),
        }
    }

    /// Runs `work` on its own, with `slots` fresh locals.
    pub(super) fn apart<T>(
        &mut self,
        mode: Mode,
        slots: usize,
        work: impl FnOnce(&mut Self) -> Eval<T>,
    ) -> Eval<T> {
        let base = self.stack.len();
        let outer = std::mem::replace(
            &mut self.context,
            Context {
                base,
                ..Context::new(mode)
            },
        );
        self.stack.resize(base + slots, Value::ZERO);
        let result = work(self);
        self.stack.truncate(base);
        self.context = outer;
        result
    }

    /// The value of an expression about a known instance.
    pub fn constant(&mut self, unit: &'a Unit) -> Result<Value<'a>> {
        self.visit(unit.term.at);
        let value = self.apart(Mode::Model, unit.slots, |machine| machine.value(&unit.term));
        self.conclude_bound(value)
    }
}
