//! Lets the engines solve a list of cases, lowering the model once for all cases of one shape.
//!
//! Cases share a shape when their arrays have the same sizes and their *bound* inputs the same
//! values. The other inputs stay symbolic, over just the range that they have in these cases.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::kind::EngineKind;
use super::oracle::Oracle;
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::{Bounds, Cells, Domain, Evaluator, Field, Output, Shape, Task};
use crate::lang::{Binding, Lowered, Model};
use crate::problem::Answer;

/// Fewer cases of a shape, or cases with more cells, are each lowered with all their values.
const FEWEST_CASES: usize = 4;
const MAX_CELLS: usize = 2000;
/// How many lowered shapes are kept at a time.
const MAX_SHAPES: usize = 128;

pub struct Solution {
    /// `None` when there is no answer.
    pub answer: Option<Answer>,
    pub by: EngineKind,
    /// False when the budget was spent first: the answer is valid, but a better one may exist.
    pub is_best: bool,
}

/// The cases of one shape.
struct Group {
    count: usize,
    /// For each input, the least and the greatest of its cells.
    hulls: Vec<Option<Bounds>>,
    /// False when they must be lowered one by one.
    is_shared: bool,
}

struct Solver {
    shape: Shape,
    oracle: Oracle,
    soundness: Evaluator,
    outputs: Evaluator,
}

pub struct CaseSolver<'a> {
    model: &'a Model,
    cases: &'a [Vec<Field>],
    required: Option<EngineKind>,
    /// For each input, whether lowering needs its value.
    bound: Vec<bool>,
    /// Empty until a case is solved, and again when more inputs turn out to be bound.
    group_of: Vec<usize>,
    groups: Vec<Group>,
    solvers: FxHashMap<usize, Solver>,
    cells: Vec<i64>,
}

impl<'a> CaseSolver<'a> {
    /// The cases must be valid.
    pub fn new(model: &'a Model, cases: &'a [Vec<Field>], required: Option<EngineKind>) -> Self {
        let inputs = model.inputs();
        let is_structural = |input: usize| {
            inputs[input].is_enum || inputs.iter().any(|other| other.needs.contains(&input))
        };
        Self {
            model,
            cases,
            required,
            bound: (0..inputs.len()).map(is_structural).collect(),
            group_of: Vec::new(),
            groups: Vec::new(),
            solvers: FxHashMap::default(),
            cells: Vec::new(),
        }
    }

    pub fn solve(&mut self, case: usize, budget: Budget) -> Result<Solution> {
        let fields = &self.cases[case];
        self.cells.clear();
        for field in fields {
            match &field.cells {
                Cells::Ints(cells) => self.cells.extend(cells),
                cells => self.cells.extend(cells.iter()),
            }
        }
        if let Some(group) = self.share(case, budget)?
            && let Some(solver) = self.solvers.get_mut(&group)
            && solver.undefined(&self.cells).is_none()
        {
            return solver.solve(&self.cells, self.required, budget);
        }
        let Lowered::Done(shape) = self
            .model
            .lower(&fields.iter().map(Binding::Bound).collect_vec(), budget)?
        else {
            unreachable!("every input is bound")
        };
        let mut solver = Solver::new(shape);
        match solver.undefined(&self.cells) {
            Some(why) => Err(Error::input(format!(
                "the model is undefined on a valid instance: {why}"
            ))),
            None => solver.solve(&self.cells, self.required, budget),
        }
    }

    /// The case's group, with its solver made, unless the case must be lowered alone.
    fn share(&mut self, case: usize, budget: Budget) -> Result<Option<usize>> {
        if self.cases.len() < FEWEST_CASES || self.cells.len() > MAX_CELLS {
            return Ok(None);
        }
        loop {
            if self.group_of.is_empty() {
                self.sort_into_groups();
            }
            let place = self.group_of[case];
            let group = &mut self.groups[place];
            if group.count < FEWEST_CASES || !group.is_shared {
                return Ok(None);
            }
            if self.solvers.contains_key(&place) {
                return Ok(Some(place));
            }
            let open = group.hulls.iter().zip(&self.bound);
            let domains = open.map(|(hull, &is_bound)| {
                let hull = hull.filter(|hull| !is_bound && hull.fixed().is_none())?;
                Some(Domain::range(hull.low, hull.high))
            });
            let domains = domains.collect_vec();
            let bindings =
                self.cases[case]
                    .iter()
                    .zip(&domains)
                    .map(|(field, domain)| match domain {
                        None => Binding::Bound(field),
                        Some(domain) => Binding::Symbolic {
                            dims: &field.dims,
                            universe: field.universe,
                            domain,
                        },
                    });
            match self.model.lower(&bindings.collect_vec(), budget) {
                Ok(Lowered::Done(shape)) => {
                    if self.solvers.len() >= MAX_SHAPES {
                        self.solvers.clear();
                    }
                    self.solvers.insert(place, Solver::new(shape));
                }
                Ok(Lowered::NeedsBound(inputs)) => {
                    inputs
                        .into_iter()
                        .for_each(|input| self.bound[input] = true);
                    self.group_of.clear();
                }
                // The cases together may overflow, or pass a limit, where none does alone.
                Err(_) => {
                    budget.check()?;
                    group.is_shared = false;
                }
            }
        }
    }

    fn sort_into_groups(&mut self) {
        self.groups.clear();
        self.solvers.clear();
        let (mut known, mut key) = (FxHashMap::<Vec<i64>, usize>::default(), Vec::new());
        for fields in self.cases {
            key.clear();
            for (field, &is_bound) in fields.iter().zip(&self.bound) {
                let ranges = field.dims.iter().chain(&field.universe);
                key.extend(ranges.flat_map(|range| [range.low, range.high]));
                key.extend(
                    field
                        .cells
                        .iter()
                        .take(if is_bound { MAX_CELLS } else { 0 }),
                );
            }
            let place = known.get(&key).copied().unwrap_or_else(|| {
                known.insert(key.clone(), self.groups.len());
                self.groups.push(Group {
                    count: 0,
                    hulls: vec![None; fields.len()],
                    is_shared: true,
                });
                self.groups.len() - 1
            });
            let group = &mut self.groups[place];
            group.count += 1;
            for (hull, field) in group.hulls.iter_mut().zip(fields) {
                let cells = field.cells.iter().map(Bounds::exactly);
                *hull = cells.chain(*hull).reduce(Bounds::join);
            }
            self.group_of.push(place);
        }
    }
}

impl Solver {
    fn new(shape: Shape) -> Self {
        let shown = shape.outputs.iter().flat_map(|output| &output.cells);
        let objective = shape.objective.map(|objective| objective.value);
        let checks = shape.soundness.iter().map(|check| check.holds);
        Self {
            oracle: Oracle::new(Rc::new(Task::of(&shape)), false),
            soundness: Evaluator::new(&shape.graph, checks),
            outputs: Evaluator::new(&shape.graph, shown.copied().chain(objective)),
            shape,
        }
    }

    /// Why the model itself is undefined on this instance, if it is.
    fn undefined(&mut self, instance: &[i64]) -> Option<&str> {
        let values = self.soundness.run(instance, &[]);
        let mut checks = self.shape.soundness.iter();
        Some(&checks.find(|check| !values.holds(check.holds))?.label)
    }

    fn solve(
        &mut self,
        instance: &[i64],
        required: Option<EngineKind>,
        budget: Budget,
    ) -> Result<Solution> {
        let (found, by, is_best) = self
            .oracle
            .optimize(instance, required, budget)?
            .into_parts();
        let answer = found.map(|found| {
            let values = self.outputs.run(instance, &found.vars);
            let field = |output: &Output| {
                let cells = output.cells.iter().map(|&cell| values.value(cell));
                Some(Field {
                    universe: output.universe,
                    ..Field::array(output.dims.clone(), Cells::Ints(cells.collect()))
                })
            };
            Answer {
                variables: self.shape.outputs.iter().map(field).collect(),
                objective: (self.shape.objective).map(|objective| values.value(objective.value)),
            }
        });
        Ok(Solution {
            answer,
            by,
            is_best,
        })
    }
}
