//! "This rule fails" as a task: an answer to it is a choice of ties and, where needed, a rival
//! answer that shows the rule's to be wrong.

use itertools::Itertools;

use super::build::Leaf;
use super::domain::{Domain, INFINITY};
use super::graph::Graph;
use super::op::Node;
use super::shape::{RuleShape, Shape};
use super::task::Task;

pub struct RuleFailure {
    /// Its first variables are the rule's choices. It does not include the preconditions.
    pub task: Task,
    /// The ways to fail, of which the task requires one: crash, invalid, missed, beaten.
    pub ways: [Node; 4],
    /// Whether the rule gives an answer, and whether the rival meets the constraints.
    pub present: [Node; 2],
    /// The keys of the rule's answer and of the rival.
    pub keys: [Vec<Node>; 2],
}

impl RuleFailure {
    /// `None` when one query cannot say it: the model has free `let` variables, so "invalid"
    /// would quantify over them, or the rule's numbers could overflow in the model.
    pub fn new(shape: &Shape, rule: &RuleShape) -> Option<Self> {
        (shape.graph.vars().len() == shape.answer_cells).then_some(())?;
        let model = Task::of(shape);
        let domains = var_domains(&model);
        let mut graph = rule.graph.clone();

        let (answer, in_domains) = confine(&mut graph, rule.answer.iter().copied().zip(&domains))?;
        let Ranked { feasible, key } = rank(&mut graph, &model, &answer);
        let valid = graph.and(in_domains.into_iter().chain([feasible]));
        let rival = domains
            .into_iter()
            .map(|domain| graph.var(domain))
            .collect_vec();
        let Ranked {
            feasible: rival_feasible,
            key: rival_key,
        } = rank(&mut graph, &model, &rival);

        let sound = graph.and(rule.soundness.iter().map(|check| check.holds));
        let (answers, invalid) = (graph.not(rule.impossible), graph.not(valid));
        let better = graph.lex_less(&rival_key, &key, Node::FALSE);
        let ways = [
            graph.not(sound),
            graph.and([answers, invalid]),
            graph.and([rule.impossible, rival_feasible]),
            graph.and([answers, rival_feasible, better]),
        ];
        let fails = graph.or(ways);
        (!graph.overflows()).then(|| Self {
            task: Task::new(graph, [fails], Vec::new(), false),
            ways,
            present: [answers, rival_feasible],
            keys: [key, rival_key],
        })
    }
}

/// The values that each variable can have in an answer, as far as that is plain.
pub fn var_domains(model: &Task) -> Vec<Domain> {
    let declared = || model.graph.vars().iter().map(|var| var.1.clone()).collect();
    model.narrowed_domains().unwrap_or_else(declared)
}

/// Each cell moved within the ends of its domain, and whether it was in that domain.
pub fn confine<'d>(
    graph: &mut Graph,
    cells: impl Iterator<Item = (Node, &'d Domain)>,
) -> Option<(Vec<Node>, Vec<Node>)> {
    let confined = cells.map(|(cell, domain)| {
        let is_inside = graph.member(cell, domain);
        let (low, high) = domain.hull()?;
        let [low, high] = [low, high]
            .map(|end| (end.unsigned_abs() < INFINITY as u64).then(|| graph.constant(end)));
        let raised = graph.max([cell].into_iter().chain(low));
        Some((graph.min([raised].into_iter().chain(high)), is_inside))
    });
    confined.collect()
}

/// Whether some values meet the model's constraints, and their key.
#[derive(Clone)]
pub struct Ranked {
    pub feasible: Node,
    pub key: Vec<Node>,
}

pub fn rank(graph: &mut Graph, model: &Task, vars: &[Node]) -> Ranked {
    let mut roots = graph.import(
        &model.graph,
        &model.roots().collect_vec(),
        |graph, leaf, domain| match leaf {
            Leaf::Input(slot) => graph.input(slot, &domain),
            Leaf::Var(var) => vars[var],
        },
    );
    let key = roots.split_off(model.constraints.len());
    let feasible = graph.and(roots);
    Ranked { feasible, key }
}
