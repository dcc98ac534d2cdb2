//! The ways in which a rule could be wrong, each as one formula over all instances of a shape.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;

use crate::budget::Budget;
use crate::certificate::format::Said;
use crate::encode::cnf::Encoder;
use crate::error::{Error, Result};
use crate::ir::Ratio;
use crate::ir::{Check, Evaluator, Graph, Leaf, Node, RuleFailure, RuleShape, Sense, Shape, Task};
use crate::lang::{Lowered, Model, Rule};
use crate::space::{Block, Instance};

/// "Is there a valid instance, and a choice for the rule, such that ...?"
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    ModelUndefined,
    Crash,
    Invalid,
    Missed,
    Beaten,
    /// Beaten by a worse ratio than this, or with a negative value, which has no ratio.
    Worse(Ratio),
    /// The same, or beaten by just this ratio.
    Reaches(Ratio),
}

impl Question {
    /// All that must be denied for a rule to be right, or else no worse than `bound`.
    pub fn all(bound: Option<Ratio>) -> [Self; 5] {
        let last = bound.map_or(Self::Beaten, Self::Worse);
        [
            Self::ModelUndefined,
            Self::Crash,
            Self::Invalid,
            Self::Missed,
            last,
        ]
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ModelUndefined => f.write_str("the model is undefined"),
            Self::Crash => f.write_str("the rule crashes"),
            Self::Invalid => f.write_str("the rule's answer is invalid"),
            Self::Missed => f.write_str("the rule misses an answer"),
            Self::Beaten => f.write_str("the rule's answer is beaten"),
            Self::Worse(ratio) => write!(f, "the ratio is worse than {ratio}"),
            Self::Reaches(ratio) => write!(f, "the ratio reaches {ratio}"),
        }
    }
}

#[derive(Clone, Copy)]
pub struct RuleUnderTest<'a> {
    pub model: &'a Model,
    pub rule: &'a Rule,
    pub parameters: &'a [i64],
}

/// The instances of a block that agree with `first` on the inputs that lowering needs to know.
pub struct Piece {
    pub first: Instance,
    bound: Vec<bool>,
    shape: Shape,
    rule: RuleShape,
}

impl RuleUnderTest<'_> {
    /// Visits pieces that together hold every valid instance of the block, in a fixed order.
    pub fn each_piece<T>(
        self,
        block: &Arc<Block>,
        budget: Budget,
        visit: &mut dyn FnMut(Piece) -> Result<ControlFlow<T>>,
    ) -> Result<ControlFlow<T>> {
        let (cells, bound) = (block.first(), vec![false; block.inputs.len()]);
        let block = block.clone();
        self.split(Instance { block, cells }, bound, budget, visit)
    }

    fn split<T>(
        self,
        mut first: Instance,
        mut bound: Vec<bool>,
        budget: Budget,
        visit: &mut dyn FnMut(Piece) -> Result<ControlFlow<T>>,
    ) -> Result<ControlFlow<T>> {
        budget.check()?;
        let (model, block) = (self.model, first.block.clone());
        let is_empty = |shape: &Shape| {
            let mut checks = shape.preconditions.iter();
            checks.any(|check| check.holds == Node::FALSE)
        };
        let needed =
            match block.lower(&first.cells, &bound, |inputs| model.lower(inputs, budget))? {
                Lowered::NeedsBound(inputs) => inputs,
                Lowered::Done(shape) if is_empty(&shape) => return Ok(ControlFlow::Continue(())),
                Lowered::Done(shape) => match block.lower(&first.cells, &bound, |inputs| {
                    model.lower_rule(self.rule, self.parameters, inputs, budget)
                })? {
                    Lowered::NeedsBound(inputs) => inputs,
                    Lowered::Done(rule) => {
                        return visit(Piece {
                            first,
                            bound,
                            shape,
                            rule,
                        });
                    }
                },
            };
        needed.iter().for_each(|&input| bound[input] = true);
        let inputs = needed.iter().map(|&input| &block.inputs[input]);
        let digits = inputs.flat_map(|input| input.cells.clone().map(|cell| (cell, &input.domain)));
        let digits = digits.collect_vec();
        loop {
            let flow = self.split(first.clone(), bound.clone(), budget, visit)?;
            let moved = digits.iter().rev().any(|&(cell, domain)| {
                let next = domain.at_least(first.cells[cell] + 1);
                first.cells[cell] = next.or(domain.nth(0)).unwrap_or_default();
                next.is_some()
            });
            if flow.is_break() || !moved {
                return Ok(flow);
            }
        }
    }

    /// The piece that holds only this valid instance.
    pub fn alone(self, instance: &Instance) -> Result<Piece> {
        let block = Instance::alone(self.model, &instance.fields()).block;
        let mut first = |piece| Ok(ControlFlow::Break(piece));
        let found = self.each_piece(&block, Budget::UNLIMITED, &mut first)?;
        let invalid = || Error::input("the instance is not valid");
        found.break_value().ok_or_else(invalid)
    }
}

impl Piece {
    /// Whether it is all of its block.
    pub fn is_whole(&self) -> bool {
        !self.bound.contains(&true)
    }

    /// Such as `n = 3, coins = [1, 3, 4]`.
    pub fn describe(&self, model: &Model) -> String {
        let Instance { block, cells } = &self.first;
        let inputs = itertools::izip!(&block.inputs, model.inputs(), &self.bound);
        let bound = inputs.filter(|input| *input.2).map(|(input, declared, _)| {
            format!("{} = {:?}", declared.name, &cells[input.cells.clone()])
        });
        let parts = std::iter::once(block.describe(model)).chain(bound);
        parts.filter(|part| !part.is_empty()).join(", ")
    }

    /// What the rule says on the first instance.
    pub fn run(&self, choices: &[i64]) -> Result<Said> {
        let rule = &self.rule;
        let mut given = rule.graph.vars().iter().zip(choices);
        if choices.len() != rule.graph.vars().len()
            || !given.all(|(var, &choice)| var.1.contains(choice))
        {
            return Err(Error::input("the choices are not ones that the rule has"));
        }
        let checks = rule.soundness.iter().map(|check| check.holds);
        let roots = checks.chain(rule.answer.iter().copied().chain([rule.impossible]));
        let mut evaluator = Evaluator::new(&rule.graph, roots);
        let values = evaluator.run(&self.first.cells, choices);
        Ok(
            match rule
                .soundness
                .iter()
                .find(|check| !values.holds(check.holds))
            {
                Some(check) => Said::Fault(check.label.clone()),
                None if values.holds(rule.impossible) => Said::Impossible,
                None => Said::answer(rule.answer.iter().map(|&cell| values.value(cell)).collect()),
            },
        )
    }

    /// Why the model is undefined on this instance of the piece, if it is.
    pub fn flaw(&self, cells: &[i64]) -> Option<&str> {
        let checks = &self.shape.soundness;
        let mut values = Evaluator::new(&self.shape.graph, checks.iter().map(|check| check.holds));
        values.run(cells, &[]);
        let failed = checks.iter().find(|check| !values.holds(check.holds));
        failed.map(|check| check.label.as_str())
    }

    pub fn questions(&self) -> Result<Questions> {
        let RuleFailure {
            task: Task { mut graph, .. },
            ways,
            present,
            keys,
        } = RuleFailure::new(&self.shape, &self.rule).ok_or_else(|| {
            Error::undecided(
                "no single formula says that the rule fails: the model has free variables in a \
                 `let`, or the rule's numbers could overflow in it",
            )
        })?;
        let mut all_hold = |checks: &[Check]| {
            let roots = checks.iter().map(|check| check.holds).collect_vec();
            let copies = graph.import(
                &self.shape.graph,
                &roots,
                |graph, leaf, domain| match leaf {
                    Leaf::Input(slot) => graph.input(slot, &domain),
                    Leaf::Var(_) => unreachable!("checks of an instance use no variables"),
                },
            );
            graph.and(copies)
        };
        let (valid, defined) = (
            all_hold(&self.shape.preconditions),
            all_hold(&self.shape.soundness),
        );
        let mut cells = Vec::new();
        for (input, &bound) in self.first.block.inputs.iter().zip(&self.bound) {
            cells.extend(input.cells.clone().map(|cell| match input.fixed {
                None if !bound => graph.input(cell, &input.domain),
                _ => graph.constant(self.first.cells[cell]),
            }));
        }
        let costs = (self.shape.objective).map(|goal| (goal.sense, [keys[0][0], keys[1][0]]));
        Ok(Questions {
            undefined: graph.not(defined),
            choices: self.rule.graph.vars().len(),
            graph,
            valid,
            cells,
            ways,
            present,
            costs,
        })
    }
}

#[derive(Clone)]
pub struct Questions {
    /// Its variables are the rule's choices, then the cells of a rival answer.
    pub graph: Graph,
    pub choices: usize,
    pub valid: Node,
    /// The instance's cells.
    pub cells: Vec<Node>,
    undefined: Node,
    ways: [Node; 4],
    /// Whether the rule gives an answer, and whether the rival is one.
    pub present: [Node; 2],
    /// The rule's objective and the rival's, negated to maximize.
    pub costs: Option<(Sense, [Node; 2])>,
}

impl Questions {
    /// [`Node::FALSE`] when the answer is plainly no, which needs no refutation.
    pub fn condition(&mut self, question: Question) -> Node {
        match question {
            Question::ModelUndefined => self.undefined,
            Question::Crash => self.ways[0],
            Question::Invalid => self.ways[1],
            Question::Missed => self.ways[2],
            Question::Beaten => self.ways[3],
            Question::Worse(ratio) => self.beaten_by(ratio, Graph::lt),
            Question::Reaches(ratio) => self.beaten_by(ratio, Graph::le),
        }
    }

    /// The fractions are compared crosswise, so a zero below the line needs no special case.
    fn beaten_by(&mut self, ratio: Ratio, compare: fn(&mut Graph, Node, Node) -> Node) -> Node {
        let graph = &mut self.graph;
        let [high, low] = match self.costs {
            Some((Sense::Minimize, [own, rival])) => [own, rival],
            Some((Sense::Maximize, [own, rival])) => [graph.negate(rival), graph.negate(own)],
            None => return self.ways[3],
        };
        let (above, below) = ratio.reduced();
        let (found, allowed) = (graph.sum([(below, high)], 0), graph.sum([(above, low)], 0));
        let too_far = [compare(graph, allowed, found), graph.lt(low, Node::FALSE)];
        let beaten = [graph.lt(low, high), graph.or(too_far)];
        graph.and(self.present.into_iter().chain(beaten))
    }

    /// "The instance is valid, and these hold."
    pub fn encode(&self, conditions: &[Node]) -> Result<Encoder> {
        if self.graph.has_unbounded() {
            return Err(Error::undecided("the numbers in the query could overflow"));
        }
        let constraints = conditions.iter().copied().chain([self.valid]);
        let task = Task::new(self.graph.clone(), constraints, Vec::new(), false);
        Ok(Encoder::new(&task)?)
    }
}
