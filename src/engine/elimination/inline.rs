//! Copies a task with definitions in place of their variables.

use rustc_hash::FxHashSet;

use super::definitions::{Definitions, Formula};
use crate::ir::{Domain, Graph, LinearForm, Node, Op, Task};

pub struct Inlined {
    /// It has the same variables, and mentions none that is defined.
    pub task: Task,
    /// The node that gives each variable's value.
    pub values: Vec<Node>,
}

/// Drops the definitions that lead back to their own variable, and lists the nodes in use with
/// each after all that it is computed from.
fn arrange(task: &Task, definitions: &mut Definitions) -> Vec<Node> {
    #[derive(Clone, Copy, PartialEq)]
    enum State {
        New,
        Open,
        Listed,
    }
    let graph = &task.graph;
    let mut states = vec![State::New; graph.node_count()];
    let mut order = Vec::new();
    // A node comes up twice: to open it, and once its operands are listed.
    let vars = graph.vars().iter().map(|var| var.0);
    let mut pending: Vec<(Node, bool)> =
        vars.chain(task.roots()).map(|node| (node, false)).collect();
    pending.reverse();
    while let Some((node, is_ready)) = pending.pop() {
        match states[node.index()] {
            _ if is_ready => {
                states[node.index()] = State::Listed;
                order.push(node);
            }
            State::Listed => {}
            State::New => {
                states[node.index()] = State::Open;
                pending.push((node, true));
                let defined = matches!(graph.op(node), Op::Var(_)).then(|| definitions.get(&node));
                let formula = defined
                    .flatten()
                    .into_iter()
                    .flat_map(|found| found.formula.operands());
                let operands = graph.op(node).operands().iter().copied().chain(formula);
                pending.extend(operands.map(|operand| (operand, false)));
            }
            // The graph has no cycle, so this one passes through a definition: the latest goes.
            State::Open => {
                while let Some((open, is_open)) = pending.pop() {
                    if is_open {
                        states[open.index()] = State::New;
                        if definitions.remove(&open).is_some() {
                            pending.push((open, false));
                            break;
                        }
                    }
                }
            }
        }
    }
    order
}

/// The domains of the defined variables that are `left_out` are not enforced. `None` when the
/// numbers would be too large.
pub fn inline(
    task: &Task,
    domains: &[Domain],
    definitions: &mut Definitions,
    left_out: &FxHashSet<usize>,
) -> Option<Inlined> {
    let order = arrange(task, definitions);
    let met: FxHashSet<Node> = definitions
        .values()
        .flat_map(|found| &found.constraints)
        .copied()
        .collect();
    let mut graph = Graph::default();
    let vars: Vec<Node> = domains
        .iter()
        .map(|domain| graph.var(domain.clone()))
        .collect();
    let mut copies = vec![Node::FALSE; task.graph.node_count()];
    let (mut constraints, mut operands) = (Vec::new(), Vec::new());
    for node in order {
        copies[node.index()] = match (task.graph.op(node), definitions.get(&node)) {
            (&Op::Var(var), None) => {
                let fixed = graph.bounds(vars[var]).fixed();
                fixed.map_or(vars[var], |value| graph.constant(value))
            }
            (&Op::Var(var), Some(definition)) => {
                let (domain, bounds) = (&domains[var], graph.bounds(vars[var]));
                let [low, high] = [bounds.low, bounds.high].map(|bound| graph.constant(bound));
                let value = build(&mut graph, &definition.formula, &copies, [low, high]);
                if left_out.contains(&var) {
                    value
                } else {
                    constraints.push(graph.member(value, domain));
                    // This changes no answer, and keeps bounds from growing along a chain.
                    let raised = graph.max([value, low]);
                    graph.min([raised, high])
                }
            }
            (op, _) => {
                operands.clear();
                operands.extend(op.operands().iter().map(|operand| copies[operand.index()]));
                graph.rebuild(op, &operands)
            }
        };
        if graph.has_unbounded() {
            return None;
        }
    }
    let copy = |node: &Node| copies[node.index()];
    constraints.extend(
        task.constraints
            .iter()
            .filter(|node| !met.contains(node))
            .map(copy),
    );
    Some(Inlined {
        task: Task::new(
            graph,
            constraints,
            task.key.iter().map(copy).collect(),
            task.has_objective,
        ),
        values: task.graph.vars().iter().map(|var| copy(&var.0)).collect(),
    })
}

fn build(graph: &mut Graph, formula: &Formula, copies: &[Node], [low, high]: [Node; 2]) -> Node {
    let mut sum = |form: &LinearForm| {
        let terms = form
            .terms
            .iter()
            .map(|&(weight, term)| (weight, copies[term.index()]));
        graph.sum(terms, form.constant)
    };
    match formula {
        Formula::Equal(form) => sum(form),
        Formula::AtLeast(forms) => {
            let limits: Vec<Node> = forms.iter().map(sum).chain([low]).collect();
            graph.max(limits)
        }
        Formula::AtMost(forms) => {
            let limits: Vec<Node> = forms.iter().map(sum).chain([high]).collect();
            graph.min(limits)
        }
    }
}
