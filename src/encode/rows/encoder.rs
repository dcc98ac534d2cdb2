//! Gives each node a linear value, and each constraint its rows.

use itertools::Itertools;

use super::need::{Need, spread};
use super::program::{Linear, Program, Relation};
use super::values::{FEW_VALUES, Values};
use super::{arithmetic, globals};
use crate::budget::Budget;
use crate::error::{Error, Result};
use crate::ir::{Bounds, Graph, Node, Op, Task};
use crate::linear::{Row, System};

pub struct Encoding {
    pub program: Program,
    pub key: Vec<Linear>,
    /// The exact value of each node that was asked for.
    pub shown: Vec<Linear>,
    vars: Vec<Linear>,
}

/// A node, and the truth that it is to have.
type Literal = (Node, bool);

/// A constraint as a clause. One literal may be of a kind that becomes rows of its own, without a
/// flag for its truth; those rows apply unless one of the others holds.
struct Clause {
    direct: Option<Literal>,
    others: Vec<Literal>,
}

impl Encoding {
    pub fn new(task: &Task, shown: &[Node], budget: Budget) -> Result<Self> {
        let graph = &task.graph;
        let clauses = task.constraints.iter().map(|&node| Clause::of(graph, node));
        let clauses = clauses.collect_vec();
        let exact = (graph.vars().iter().map(|var| &var.0)).chain(shown);
        let mut roots = exact.map(|&node| (node, Need::EXACT)).collect_vec();
        roots.extend(task.key.iter().map(|&node| (node, Need::NO_LESS)));
        clauses
            .iter()
            .for_each(|clause| clause.add_needs(graph, &mut roots));

        let mut values = Values::new(graph, budget);
        for (node, need) in spread(graph, &roots) {
            values.check()?;
            let value = define(&mut values, node, need)?;
            values.set(node, value);
        }
        for clause in &clauses {
            values.check()?;
            clause.require(&mut values)?;
        }
        #[cfg(test)]
        sabotage(&mut values.program);
        let of = |nodes: &[Node]| nodes.iter().map(|&node| values.of(node)).collect();
        Ok(Self {
            key: of(&task.key),
            shown: of(shown),
            vars: graph.vars().iter().map(|var| values.of(var.0)).collect(),
            program: values.program,
        })
    }

    /// The value of each of the task's variables in a solution.
    pub fn answer(&self, point: &[i64]) -> Vec<i64> {
        self.vars
            .iter()
            .map(|var| var.value(point) as i64)
            .collect()
    }

    /// For each column, whether it can be taken whole once the others are.
    pub fn implied(&self) -> Vec<bool> {
        self.program
            .columns
            .iter()
            .map(|own| own.is_implied)
            .collect()
    }

    /// The program as inequalities in lowest terms. Every column is an integer there.
    pub fn system(&self) -> Result<System> {
        let row = |linear: &Linear, sign: i128| {
            let terms = linear
                .terms
                .iter()
                .map(|term| (term.0, term.1.saturating_mul(sign)));
            let row = Row::new(terms, linear.constant.saturating_mul(-sign));
            row.ok_or_else(|| Error::undecided("a linear row has a coefficient of over 63 bits"))
        };
        let mut rows = Vec::new();
        for (linear, relation) in &self.program.rows {
            rows.push(row(linear, 1)?.reduced());
            if *relation == Relation::Equal {
                rows.push(row(linear, -1)?.reduced());
            }
        }
        Ok(System {
            columns: self.program.columns.iter().map(|own| own.bounds).collect(),
            rows,
            key: self.key.iter().map(|linear| row(linear, 1)).try_collect()?,
        })
    }
}

#[cfg(test)]
fn sabotage(program: &mut Program) {
    use crate::encode::sabotage::{Bug, planted};
    if planted(Bug::LooseRows) {
        program.rows.truncate(program.rows.len() / 2);
    }
    if let (true, Some(column)) = (planted(Bug::TightRows), program.columns.last_mut()) {
        column.bounds.high = column.bounds.low;
    }
}

impl Clause {
    fn of(graph: &Graph, constraint: Node) -> Self {
        let literal = |node: Node, truth: bool| match graph.op(node) {
            Op::Not(inner) => (*inner, !truth),
            _ => (node, truth),
        };
        let (node, truth) = literal(constraint, true);
        let mut others = match (graph.op(node), truth) {
            (Op::Or(nodes), true) | (Op::And(nodes), false) => {
                nodes.iter().map(|&node| literal(node, truth)).collect()
            }
            _ => vec![(node, truth)],
        };
        let has_flags = |pair: &[Node; 2]| {
            let is_few = |&node: &Node| match graph.op(node) {
                Op::Const(_) | Op::Var(_) => graph.domain(node).size() <= FEW_VALUES,
                _ => false,
            };
            pair.iter().all(is_few) && pair.iter().any(|&node| graph.as_constant(node).is_some())
        };
        let is_alone = others.len() == 1;
        let is_direct = |&(node, truth): &Literal| match (graph.op(node), truth) {
            (Op::Le(pair), _) | (Op::Eq(pair), true) => is_alone || !has_flags(pair),
            (Op::Eq(_) | Op::Xor(_), _) | (Op::AllDifferent(_) | Op::Subcircuit(_), true) => {
                is_alone
            }
            _ => false,
        };
        let direct = others
            .iter()
            .rposition(is_direct)
            .map(|place| others.remove(place));
        Self { direct, others }
    }

    fn add_needs(&self, graph: &Graph, roots: &mut Vec<(Node, Need)>) {
        let others = self.others.iter();
        roots.extend(others.map(|&(node, truth)| (node, Need::NO_MORE.along(truth))));
        match self.direct.map(|(node, truth)| (graph.op(node), truth)) {
            Some((&Op::Le([a, b]), truth)) => {
                roots.extend([
                    (a, Need::NO_LESS.along(truth)),
                    (b, Need::NO_MORE.along(truth)),
                ]);
            }
            Some((op, _)) => roots.extend(op.operands().iter().map(|&node| (node, Need::EXACT))),
            None => {}
        }
    }

    fn require(&self, values: &mut Values) -> Result<()> {
        let holds = |&(node, truth): &Literal| match truth {
            true => values.of(node),
            false => values.of(node).negated(),
        };
        let unless: Linear = self.others.iter().map(holds).sum();
        let Some((node, truth)) = self.direct else {
            values.program.at_most(1.into(), unless);
            return Ok(());
        };
        let op = values.graph.op(node);
        let (a, b) = match op {
            Op::Subcircuit(nodes) => return globals::require_subcircuit(values, nodes),
            Op::AllDifferent(nodes) => return globals::require_all_different(values, nodes),
            Op::Eq(pair) if !truth => return globals::require_all_different(values, pair),
            _ => (
                values.bounded(op.operands()[0]),
                values.bounded(op.operands()[1]),
            ),
        };
        let program = &mut values.program;
        match (op, truth) {
            (Op::Le(_), true) => program.at_most_unless(&a, &b, &unless),
            (Op::Le(_), false) => {
                let (low, high) = (b.1.low + 1, b.1.high + 1);
                program.at_most_unless(&(b.0 + 1, Bounds { low, high }), &a, &unless);
            }
            (Op::Xor(_), true) => program.equal(a.0, b.0.negated()),
            _ if self.others.is_empty() => program.equal(a.0, b.0),
            _ => {
                program.at_most_unless(&a, &b, &unless);
                program.at_most_unless(&b, &a, &unless);
            }
        }
        Ok(())
    }
}

fn define(values: &mut Values, node: Node, need: Need) -> Result<Linear> {
    let (op, bounds) = (values.graph.op(node), values.graph.bounds(node));
    let operands = op.operands().iter().map(|&operand| values.bounded(operand));
    let operands = operands.collect_vec();
    let plain = operands.iter().map(|operand| operand.0.clone());
    let program = &mut values.program;
    Ok(match op {
        Op::Const(value) => (*value).into(),
        Op::Input(_) => unreachable!("the instance is bound"),
        Op::Var(_) => values.variable(node),
        Op::Not(_) => operands[0].0.negated(),
        Op::And(_) => program.and(plain, need),
        Op::Or(_) => program.or(plain, need),
        Op::Xor(_) => plain.clone().sum::<Linear>() - program.and(plain, Need::EXACT) * 2,
        Op::Ite(_) => {
            let selectors = [operands[0].0.clone(), operands[0].0.negated()];
            arithmetic::select(program, &selectors, &operands[1..], bounds, need)
        }
        Op::Sum {
            weights, constant, ..
        } => {
            let terms = plain.zip(weights).map(|(value, &weight)| value * weight);
            terms.sum::<Linear>() + *constant
        }
        Op::Le([a, b]) => values.is_at_most(*a, *b, need),
        Op::Eq([a, b]) => values.is_equal(*a, *b, need),
        Op::Member(subject, set) => values.member(*subject, set),
        Op::Mul(_) => arithmetic::product(program, &operands[0], &operands[1]),
        Op::Div(_) | Op::Mod(_) => arithmetic::divide(
            program,
            &operands[0],
            &operands[1],
            matches!(op, Op::Div(_)),
        ),
        Op::Min(_) | Op::Max(_) => {
            arithmetic::extreme(program, &operands, matches!(op, Op::Max(_)), bounds, need)
        }
        Op::Element(nodes) => {
            let selectors = values.selectors(nodes[0], nodes.len() - 1)?;
            arithmetic::select(
                &mut values.program,
                &selectors,
                &operands[1..],
                bounds,
                need,
            )
        }
        Op::AllDifferent(nodes) => globals::is_all_different(values, nodes, need)?,
        Op::Subcircuit(nodes) => globals::is_subcircuit(values, nodes)?,
    })
}
