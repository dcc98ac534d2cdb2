//! Where a shape has few answers, its optimum is one expression over the inputs: the least cost
//! among all of them. Answers share most of their subexpressions, so enumerating the instances
//! through it takes microseconds each, where SAT drowns in symmetric cases.

use std::ops::ControlFlow;
use std::sync::Arc;

use itertools::Itertools;

use super::formulas::{Question, Questions};
use super::subject::RuleUnderTest;
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::Ratio;
use crate::ir::{Evaluator, Graph, Leaf, Node, Sense};
use crate::space::Block;

/// The most nodes that may be copied to build a table.
const MAX_WORK: u64 = 10_000_000;

#[derive(Clone)]
pub struct Table {
    evaluator: Evaluator,
    sense: Sense,
    /// The model is undefined, or some choice makes the rule crash, err or miss an answer.
    faulty: Node,
    solvable: Node,
    /// The rule's greatest cost over its choices, and the least cost of any answer.
    costs: [Node; 2],
}

pub enum Reading {
    Faulty,
    Impossible,
    Ratio(Ratio),
}

impl Table {
    /// `None` when there are too many answers or choices, or the block is not one shape.
    pub fn of(subject: RuleUnderTest, block: &Arc<Block>, budget: Budget) -> Result<Option<Self>> {
        let first =
            subject.each_piece(block, budget, &mut |piece| Ok(ControlFlow::Break(piece)))?;
        match first.break_value().filter(|piece| piece.is_whole()) {
            Some(piece) => Ok(Self::new(&mut Questions::new(&piece)?)),
            None => Ok(None),
        }
    }

    fn new(questions: &mut Questions) -> Option<Self> {
        let (sense, [own_cost, rival_cost]) = questions.costs?;
        let is_bare = match &questions.witnesses {
            Some(witnesses) => witnesses.is_about_objective_alone().then_some(true)?,
            None => false,
        };
        let faults = [Question::ModelUndefined, Question::Beyond, Question::Crash];
        let faults = faults
            .into_iter()
            .chain((!is_bare).then_some(Question::Invalid));
        let faults = faults
            .map(|question| questions.condition(question))
            .collect_vec();
        let fault = questions.graph.or(faults);
        let ([answers, feasible], from) = (questions.present, &questions.graph);

        let mut graph = Graph::default();
        let rivals = questions.choices..questions.choices + questions.rivals;
        let rivals = expand(&mut graph, from, rivals, [feasible, rival_cost])?;
        let runs = expand(
            &mut graph,
            from,
            0..questions.choices,
            [fault, answers, own_cost],
        )?;

        let dearest = graph.constant(from.bounds(rival_cost).high);
        let offers = rivals
            .iter()
            .map(|&[feasible, cost]| graph.ite(feasible, cost, dearest));
        let offers = offers.collect_vec();
        let costs = [graph.max(runs.iter().map(|run| run[2])), graph.min(offers)];
        let solvable = graph.or(rivals.iter().map(|rival| rival[0]));
        let always_answers = graph.and(runs.iter().map(|run| run[1]));
        let none_missed = graph.implies(solvable, always_answers);
        let missed = graph.not(none_missed);
        let mut faults = runs.iter().map(|run| run[0]).chain([missed]).collect_vec();
        if is_bare {
            (runs.len() as u64 * rivals.len() as u64 <= MAX_WORK).then_some(())?;
            for &[_, answers, own] in &runs {
                let has_it = |&[feasible, cost]: &[Node; 2]| {
                    let same = graph.eq(cost, own);
                    graph.and([feasible, same])
                };
                let have_it = rivals.iter().map(has_it).collect_vec();
                let is_reached = graph.or(have_it);
                let is_true = graph.implies(answers, is_reached);
                faults.push(graph.not(is_true));
            }
        }
        let faulty = graph.or(faults);
        (!graph.has_unbounded()).then(|| Self {
            evaluator: Evaluator::new(&graph, [faulty, solvable, costs[0], costs[1]]),
            sense,
            faulty,
            solvable,
            costs,
        })
    }

    pub fn read(&mut self, cells: &[i64]) -> Reading {
        let values = self.evaluator.run(cells, &[]);
        let sign = if self.sense == Sense::Minimize { 1 } else { -1 };
        let [got, best] = self.costs.map(|cost| sign * values.value(cost));
        match (values.holds(self.faulty), values.holds(self.solvable)) {
            (true, _) => Reading::Faulty,
            (_, false) => Reading::Impossible,
            _ => Reading::Ratio(Ratio { got, best }),
        }
    }
}

/// Copies of `roots` for every assignment of these variables, which are all that they use.
fn expand<const N: usize>(
    graph: &mut Graph,
    from: &Graph,
    vars: std::ops::Range<usize>,
    roots: [Node; N],
) -> Option<Vec<[Node; N]>> {
    let domains = from.vars()[vars.clone()].iter().map(|var| &var.1);
    let nodes = from.cone(roots).len() as u64;
    let work = (domains.clone()).try_fold(nodes, |work, domain| work.checked_mul(domain.size()));
    work.filter(|&work| work <= MAX_WORK)?;
    let assignments = domains
        .map(|domain| domain.values())
        .multi_cartesian_product();
    let copy = |values: Vec<i64>| {
        let copies = graph.import(from, &roots, |graph, leaf, domain| match leaf {
            Leaf::Input(slot) => graph.input(slot, &domain),
            Leaf::Var(var) => graph.constant(values[var - vars.start]),
        });
        std::array::from_fn(|root| copies[root])
    };
    Some(assignments.map(copy).unique().collect())
}
