//! A condition on a graph, with its unknowns sorted into those that a proof chooses value by value
//! and those that are columns of linear rows.
//!
//! Invariant: a bound of ±[`INFINITY`] is no bound, and no number of that size occurs otherwise.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::renaming::{Copier, Renaming, bare_copy};
use super::tidy::tidy;
use crate::error::{Error, Result};
use crate::ir::{Bounds, Domain, Graph, INFINITY, Node, Op};

/// A variable with more values than this is a column.
const MAX_CHOICES: u64 = 64;
const MAX_COLUMNS: usize = 256;
const ANY: Bounds = Bounds {
    low: -INFINITY,
    high: INFINITY,
};

pub struct Formula {
    pub graph: Graph,
    pub goal: Node,
    /// For each node of the graph that it was made from, its own, or false if it needs none.
    pub copies: Vec<Node>,
    /// What the goal is computed from.
    pub cone: Vec<Node>,
    /// The inputs and the wide variables, and then one node for each quotient.
    pub columns: Vec<Node>,
    pub(super) leaves: usize,
    column_of: FxHashMap<Node, usize>,
    /// Variables such as the machine of each job: swapping two values in all of them changes nothing.
    pub(super) alike: Vec<Node>,
    /// For each node, whether those swaps leave it as it is.
    pub(super) is_invariant: Vec<bool>,
}

impl Formula {
    /// "All of `conditions` hold."
    pub fn new(from: &Graph, conditions: &[Node]) -> Result<Self> {
        let (mut graph, leaves) = bare_copy(from);
        let copies = tidy(from, conditions, &mut graph, &|leaf| leaves[&leaf]);
        if from.has_cut_number() || graph.has_cut_number() {
            return Err(Error::undecided("a number in the query is past ±2^62"));
        }
        let mut conditions = conditions
            .iter()
            .map(|node| copies[node.index()])
            .collect_vec();
        let mut columns = graph.cone(conditions.iter().copied());
        columns.retain(|&node| match graph.op(node) {
            Op::Var(_) => graph.domain(node).size() > MAX_CHOICES,
            op => matches!(op, Op::Input(_)),
        });
        for &column in &columns {
            let domain = graph.domain(column);
            for (lower, upper) in domain.ranges().iter().tuple_windows() {
                let [last, next] = [lower.1, upper.0].map(|end| graph.constant(end));
                let sides = [graph.le(column, last), graph.le(next, column)];
                conditions.push(graph.or(sides));
            }
        }
        let goal = graph.and(conditions);
        let (cone, leaves) = (graph.cone([goal]), columns.len());
        let mut column_of: FxHashMap<_, _> = columns.iter().copied().zip(0..).collect();
        let mut quotients = FxHashMap::default();
        for &node in &cone {
            if let Op::Div(pair) | Op::Mod(pair) = *graph.op(node) {
                let column = quotients.entry(pair).or_insert_with(|| {
                    columns.push(node);
                    columns.len() - 1
                });
                column_of.insert(node, *column);
            }
        }
        if columns.len() > MAX_COLUMNS {
            return Err(Error::undecided(format!(
                "a case split takes up to {MAX_COLUMNS} numbers and quotients, and this has {}",
                columns.len()
            )));
        }
        let mut formula = Self {
            graph,
            goal,
            copies,
            cone,
            columns,
            leaves,
            column_of,
            alike: Vec::new(),
            is_invariant: Vec::new(),
        };
        let small = formula.cone.iter().copied();
        let small = small.filter(|&node| formula.is_chosen(node)).collect_vec();
        let domains = small.iter().map(|&var| formula.graph.domain(var)).unique();
        let group = |domain: Domain| {
            let mut vars = small.clone();
            vars.retain(|&var| formula.graph.domain(var) == domain);
            Some((formula.invariants(&vars, &domain)?, vars))
        };
        let found = domains.filter_map(group).max_by_key(|group| group.1.len());
        (formula.is_invariant, formula.alike) = found.unwrap_or_default();
        Ok(formula)
    }

    /// Which nodes no swap of two values in `vars` changes, if the goal is one of them.
    fn invariants(&self, vars: &[Node], domain: &Domain) -> Option<Vec<bool>> {
        let mut copier = Copier::new(&self.graph, &[self.goal], None)?;
        let mut is_invariant = vec![true; self.graph.node_count()];
        for (one, other) in domain.values().tuple_windows() {
            let renaming = Renaming {
                vars: vars.to_vec(),
                values: vec![(one, other), (other, one)],
                ..Renaming::default()
            };
            copier.keeps_roots(&renaming, &[]).then_some(())?;
            for &node in &self.cone {
                is_invariant[node.index()] &= copier.kept(node);
            }
        }
        Some(is_invariant)
    }

    /// Whether it is a variable that is given its values one by one.
    pub fn is_chosen(&self, node: Node) -> bool {
        matches!(self.graph.op(node), Op::Var(index) if self.graph.vars()[*index].1.size() <= MAX_CHOICES)
    }

    pub fn is_alike(&self, var: Node) -> bool {
        self.alike.contains(&var)
    }

    /// Of a leaf, or of the quotient of a division or a remainder.
    pub fn column(&self, node: Node) -> Option<usize> {
        self.column_of.get(&node).copied()
    }

    pub fn column_bounds(&self, column: usize) -> Bounds {
        match column < self.leaves {
            true => self.graph.bounds(self.columns[column]),
            false => ANY,
        }
    }

    /// The node at this position in the graph, if the goal depends on it.
    pub(super) fn node(&self, index: usize) -> Option<Node> {
        let found = self.cone.binary_search_by_key(&index, |node| node.index());
        found.ok().map(|position| self.cone[position])
    }
}
