//! What an engine is asked: satisfy some constraints with the least possible key.
//!
//! Binding and splitting keep the answers and their order. Stored proofs depend on the graphs
//! that they give, so a rewrite that only speeds up a search belongs with that search.

use itertools::Itertools;

use super::alias::{Alias, aliases};
use super::build::Leaf;
use super::domain::Domain;
use super::graph::Graph;
use super::linear::{LinearForm, implied_equations};
use super::op::{Node, Op};
use super::parts::{Roots, split};
use super::shape::Shape;

/// How often binding an instance narrows the domains and simplifies again.
const NARROWING_ROUNDS: usize = 3;
/// Tasks with fewer variables reach the engines unmerged, which keeps a cross-check independent.
const MERGED_FROM: usize = 65;

/// A node and the value it must take.
pub type Pin = (Node, i64);

#[derive(Clone, Debug)]
pub struct Task {
    pub graph: Graph,
    pub constraints: Vec<Node>,
    /// Answers are ranked by these values, lexicographically, least first: the objective
    /// (negated to maximize), then the tie-break.
    pub key: Vec<Node>,
    pub has_objective: bool,
}

/// A task that shares no variable with the other parts of a whole.
pub struct Part {
    pub task: Task,
    /// For each variable of the part, its index in the whole.
    pub vars: Vec<usize>,
}

impl Task {
    /// The shape's nodes keep their meaning in the task's graph.
    pub fn of(shape: &Shape) -> Self {
        let mut graph = shape.graph.clone();
        let cost = (shape.objective).map(|goal| goal.sense.cost(&mut graph, goal.value));
        let key = cost
            .into_iter()
            .chain(shape.tie_break.iter().copied())
            .collect();
        Self::new(
            graph,
            shape.constraints.iter().map(|check| check.holds),
            key,
            cost.is_some(),
        )
    }

    pub fn new(
        mut graph: Graph,
        constraints: impl IntoIterator<Item = Node>,
        key: Vec<Node>,
        has_objective: bool,
    ) -> Self {
        let mut pending = constraints.into_iter().collect_vec();
        let mut conjuncts = Vec::new();
        let mut seen = rustc_hash::FxHashSet::default();
        while let Some(node) = pending.pop() {
            if node == Node::TRUE || !seen.insert(node) {
                continue;
            }
            match *graph.op(node) {
                Op::And(ref nodes) => pending.extend(nodes),
                Op::Not(inner) if matches!(graph.op(inner), Op::Or(_)) => {
                    let alternatives = graph.op(inner).operands().to_vec();
                    pending.extend(
                        alternatives
                            .into_iter()
                            .map(|alternative| graph.not(alternative)),
                    );
                }
                _ => conjuncts.push(node),
            }
        }
        conjuncts.sort_unstable();
        Self {
            graph,
            constraints: conjuncts,
            key,
            has_objective,
        }
    }

    pub fn roots(&self) -> impl Iterator<Item = Node> + '_ {
        self.constraints.iter().chain(&self.key).copied()
    }

    /// Each variable's domain less the values that a constraint on it alone forbids, or `None`
    /// when that leaves one empty.
    pub fn narrowed_domains(&self) -> Option<Vec<Domain>> {
        let mut domains = self
            .graph
            .vars()
            .iter()
            .map(|(_, domain)| domain.clone())
            .collect_vec();
        for &constraint in &self.constraints {
            if let Some((var, allowed)) = self.satisfying_values(constraint, 3) {
                domains[var] = domains[var].intersection(&allowed);
            }
        }
        let possible =
            !self.constraints.contains(&Node::FALSE) && !domains.iter().any(Domain::is_empty);
        possible.then_some(domains)
    }

    /// If `node` is a simple test of one variable: that variable, and where the test holds.
    fn satisfying_values(&self, node: Node, depth: usize) -> Option<(usize, Domain)> {
        let graph = &self.graph;
        let test = |subject: Node, allowed: Domain| match graph.op(subject) {
            Op::Var(var) => Some((*var, allowed)),
            _ => None,
        };
        let deeper = |node: Node| self.satisfying_values(node, depth.checked_sub(1)?);
        let combine = |nodes: &[Node], join: fn(&Domain, &Domain) -> Domain| {
            nodes[1..]
                .iter()
                .try_fold(deeper(nodes[0])?, |(var, values), &next| {
                    deeper(next)
                        .filter(|next| next.0 == var)
                        .map(|next| (var, join(&values, &next.1)))
                })
        };
        match graph.op(node) {
            Op::Var(_) => test(node, Domain::single(1)),
            Op::Member(subject, set) => test(*subject, set.clone()),
            Op::Eq([a, b]) => match graph.as_constant(*a) {
                Some(value) => test(*b, Domain::single(value)),
                None => test(*a, Domain::single(graph.as_constant(*b)?)),
            },
            Op::Le([a, b]) => match graph.as_constant(*a) {
                Some(low) => test(*b, Domain::range(low, i64::MAX)),
                None => test(*a, Domain::range(i64::MIN, graph.as_constant(*b)?)),
            },
            Op::Not(inner) => {
                deeper(*inner).map(|(var, values)| (var, graph.vars()[var].1.difference(&values)))
            }
            Op::And(nodes) => combine(nodes, Domain::intersection),
            Op::Or(nodes) => combine(nodes, Domain::union),
            _ => None,
        }
    }

    /// The task for one instance, with the same variables, and the node that now gives each one's
    /// value; `None` when it plainly has no answer.
    ///
    /// Pins join last, unsimplified, so that an answer fed back does pass through the encoding.
    pub fn bind(&self, instance: &[i64], pins: &[Pin]) -> Option<(Self, Vec<Node>)> {
        let vars = self.graph.vars().iter().map(|var| var.0);
        let mut followed = pins.iter().map(|pin| pin.0).chain(vars).collect_vec();
        let mut task = self.rewrite(instance, self.narrowed_domains()?, &mut followed);
        let own_domains = |task: &Self| {
            task.graph
                .vars()
                .iter()
                .map(|var| var.1.clone())
                .collect_vec()
        };
        for _ in 0..NARROWING_ROUNDS {
            let domains = task.narrowed_domains()?;
            if domains == own_domains(&task) {
                break;
            }
            task = task.rewrite(instance, domains, &mut followed);
        }
        if task.graph.vars().len() >= MERGED_FROM {
            let aliases = aliases(&task.graph, &task.constraints);
            if aliases
                .iter()
                .enumerate()
                .any(|(var, alias)| alias.leader != var)
            {
                task = task.substitute(instance, own_domains(&task), &aliases, &mut followed);
            }
        }
        let values = followed.split_off(pins.len());
        for (node, pin) in followed.into_iter().zip(pins) {
            task.graph.bounds(node).contains(pin.1).then_some(())?;
            let value = task.graph.constant(pin.1);
            task.constraints.push(task.graph.eq(node, value));
        }
        task.constraints
            .retain(|&constraint| constraint != Node::TRUE);
        (!task.constraints.contains(&Node::FALSE)).then_some((task, values))
    }

    /// The task with the instance put in and these domains. `others` become their copies.
    pub fn rewrite(&self, instance: &[i64], domains: Vec<Domain>, others: &mut Vec<Node>) -> Self {
        self.substitute(instance, domains, &[], others)
    }

    fn substitute(
        &self,
        instance: &[i64],
        domains: Vec<Domain>,
        aliases: &[Alias],
        others: &mut Vec<Node>,
    ) -> Self {
        let mut graph = Graph::default();
        let vars = domains
            .into_iter()
            .map(|domain| graph.var(domain))
            .collect_vec();
        let roots = self.roots().chain(others.iter().copied()).collect_vec();
        let mut copies = graph.import(&self.graph, &roots, |graph, leaf, _| match leaf {
            Leaf::Input(slot) => graph.constant(instance[slot]),
            Leaf::Var(var) => match aliases.get(var).filter(|alias| alias.leader != var) {
                Some(alias) => alias.express(graph, vars[var], vars[alias.leader]),
                None => graph
                    .bounds(vars[var])
                    .fixed()
                    .map_or(vars[var], |value| graph.constant(value)),
            },
        });
        *others = copies.split_off(self.constraints.len() + self.key.len());
        let key = copies.split_off(self.constraints.len());
        Self::new(graph, copies, key, self.has_objective)
    }

    /// Forms over inputs alone that are zero whenever the task has an answer.
    pub fn implied_equations(&self) -> Vec<LinearForm> {
        implied_equations(&self.graph, &self.constraints)
    }

    /// The parts of a task that has no inputs. A variable that nothing mentions is in none.
    pub fn parts(&self) -> Vec<Part> {
        let (objective, tie_break) = self.key.split_at(self.has_objective.into());
        let parts = split(&self.graph, &self.constraints, objective, tie_break);
        parts.into_iter().map(|roots| self.part(roots)).collect()
    }

    fn part(&self, roots: Roots) -> Part {
        let mut graph = Graph::default();
        let mut vars = Vec::new();
        let terms = roots.cost.iter().map(|term| term.1);
        let all = roots
            .constraints
            .iter()
            .chain(&roots.tie_break)
            .copied()
            .chain(terms)
            .collect_vec();
        let mut copies = graph.import(&self.graph, &all, |graph, leaf, domain| {
            let Leaf::Var(var) = leaf else {
                unreachable!("the instance is bound")
            };
            vars.push(var);
            graph.var(domain)
        });
        let terms = copies.split_off(roots.constraints.len() + roots.tie_break.len());
        let mut key = copies.split_off(roots.constraints.len());
        if !terms.is_empty() {
            key.insert(
                0,
                graph.sum(roots.cost.iter().map(|term| term.0).zip(terms), 0),
            );
        }
        Part {
            task: Task::new(graph, copies, key, !roots.cost.is_empty()),
            vars,
        }
    }
}
