//! Picks the next split. It works in floating point, since a poor choice only costs time.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::error::{Error, Result};
use crate::ir::{INFINITY, MAX_FACTOR_VALUES, Node, Op, apply};
use crate::linear::Row;
use crate::split::{Case, Demand, Formula, Split, Values, with_stack};

const TOLERANCE: f64 = 1e-7;
/// How much of a column's size is kept from one point to the next.
const MEMORY: f64 = 0.995;

pub struct Guide<'f> {
    formula: &'f Formula,
    /// The variables before this one are a rule's choices, and are taken as evaluation meets them.
    first_free: usize,
    /// The nodes from this position on are lemmas, of which few will matter in any one case.
    pub first_lemma: usize,
    /// At the latest split, the point seemed to meet every demand.
    pub looks_met: bool,
    /// For each node, 0 or one more than the last variable that it depends on.
    stage: Vec<usize>,
    /// The other small variables, each with the columns that it puts to use.
    free: Vec<(Node, Vec<usize>)>,
    /// A solution of the rows.
    pub point: Vec<f64>,
    /// How large each column has been of late.
    sizes: Vec<f64>,
    estimates: FxHashMap<Node, f64>,
}

impl<'f> Guide<'f> {
    pub fn new(formula: &'f Formula, first_free: usize) -> Self {
        let graph = &formula.graph;
        let mut stage = vec![0; graph.node_count()];
        let mut gated: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        for &node in &formula.cone {
            let (op, operands) = (graph.op(node), graph.op(node).operands());
            stage[node.index()] = match op {
                Op::Var(index) if formula.is_chosen(node) => index + 1,
                _ => operands
                    .iter()
                    .map(|each| stage[each.index()])
                    .max()
                    .unwrap_or(0),
            };
            if let Op::Ite(_) | Op::Mul(_) = op {
                let columns = operands.iter().filter_map(|&each| formula.column(each));
                gated
                    .entry(stage[node.index()])
                    .or_default()
                    .extend(columns);
            }
        }
        let free = formula.cone.iter().copied();
        let free = free.filter(|&var| formula.is_chosen(var) && stage[var.index()] > first_free);
        let columns = |var: Node| gated.get(&stage[var.index()]).cloned().unwrap_or_default();
        Self {
            free: free
                .map(|var| (var, columns(var).into_iter().unique().collect()))
                .collect(),
            formula,
            first_free,
            first_lemma: usize::MAX,
            looks_met: false,
            stage,
            point: vec![0.0; formula.columns.len()],
            sizes: vec![0.0; formula.columns.len()],
            estimates: FxHashMap::default(),
        }
    }

    /// Takes note of a new [`Self::point`].
    pub fn observe(&mut self) {
        let total = 1.0 + self.point.iter().map(|value| value.abs()).sum::<f64>();
        for (size, value) in self.sizes.iter_mut().zip(&self.point) {
            *size = MEMORY * *size + value.abs() / total;
        }
        self.estimates.clear();
    }

    /// A split that brings an unmet demand nearer, and the case to begin with. `is_fresh` says that
    /// no comparison has been split yet. `None` on overflow, or if evaluation lags behind the rows.
    pub fn split(&mut self, case: &mut Case, is_fresh: bool) -> Option<Result<(Split, usize)>> {
        let unmet = case.unmet().to_vec();
        let values = &mut case.values;
        let is_urgent = |demand: &Demand| {
            self.stage[demand.0.index()] > 0 && demand.0.index() < self.first_lemma
        };
        let (urgent, others): (Vec<Demand>, Vec<Demand>) = unmet.into_iter().partition(is_urgent);
        // Any other demand may never need a split, as long as the point meets it.
        let is_only = urgent.is_empty() && others.len() == 1;
        let broken = others.iter().find(|&&(node, truth)| {
            let can_tell = urgent.is_empty() || self.stage[node.index()] == 0;
            is_only || (can_tell && (self.estimate(values, node) > 0.5) != truth)
        });
        self.looks_met = urgent.is_empty() && broken.is_none();
        let demands = match broken {
            Some(broken) => vec![*broken],
            None if urgent.is_empty() => others[..1].to_vec(),
            None => urgent,
        };
        let graph = &self.formula.graph;
        let is_junction = |demand: &&Demand| matches!(graph.op(demand.0), Op::And(_) | Op::Or(_));
        let blockers = demands.iter().map(|demand| self.blocker(values, demand.0));
        let blocker = blockers.min_by_key(|node| (self.stage[node.index()], *node));
        let blocker = blocker.unwrap_or(Node::FALSE);
        // Alternatives are taken apart where they share little: at the top, and below the paths.
        let is_late = self.stage[blocker.index()] > self.first_free;
        let is_sole = demands.len() == 1 || is_late;
        if let Some(either) = demands.iter().rfind(is_junction)
            && (is_fresh || is_late)
            && is_sole
            && (!is_late || self.has_comparison(either.0))
        {
            return Some(Ok((Split::Either(either.0.index()), 0)));
        }
        self.resolve(values, blocker)
    }

    /// Whether an alternative would give rows, which is when taking it alone helps to prune.
    fn has_comparison(&self, node: Node) -> bool {
        let graph = &self.formula.graph;
        graph
            .op(node)
            .operands()
            .iter()
            .all(|&each| graph.uses_inputs(each))
    }

    /// As [`Values::lookup`], where the variable is one of a rule's choices.
    fn choice(&self, values: &Values, node: Node) -> Option<(Node, Vec<(i64, Node)>)> {
        let is_choice =
            |var: Node| self.stage[var.index()] <= self.first_free && !self.formula.is_alike(var);
        values.lookup(node).filter(|found| is_choice(found.0))
    }

    /// The first node, in the order of evaluation, that waits for nothing but a split.
    fn blocker(&self, values: &mut Values, mut node: Node) -> Node {
        while !values.is_known(node) {
            let op = self.formula.graph.op(node);
            let operands = op.operands().iter().copied();
            let earliest = |node: &Node| (self.stage[node.index()], *node);
            let next = match op {
                // A choice among items is made once they are known, since most are then alike.
                Op::Element(_) if self.choice(values, node).is_some() => {
                    let items = self
                        .choice(values, node)
                        .into_iter()
                        .flat_map(|choice| choice.1);
                    items
                        .map(|item| item.1)
                        .filter(|&item| !values.is_known(item))
                        .min_by_key(earliest)
                }
                Op::Ite([condition, ..]) => values.selected(node).or(Some(*condition)),
                Op::Element(nodes) => (values.selected(node))
                    .or(Some(nodes[0]).filter(|&index| !values.is_known(index))),
                Op::Not(_) | Op::And(_) | Op::Or(_) | Op::Xor(_) | Op::Subcircuit(_) => operands
                    .filter(|&each| values.number(each).is_none())
                    .min_by_key(earliest),
                _ => operands
                    .filter(|&each| !values.is_known(each))
                    .min_by_key(earliest),
            };
            match next {
                Some(next) => node = next,
                None => break,
            }
        }
        node
    }

    fn resolve(&mut self, values: &mut Values, node: Node) -> Option<Result<(Split, usize)>> {
        let graph = &self.formula.graph;
        if let Some((var, items)) = self.choice(values, node).filter(|_| !values.is_known(node)) {
            let numbers = items.iter().map(|item| values.number(item.1)).collect_vec();
            let company = |place: &usize| {
                numbers
                    .iter()
                    .filter(|&other| *other == numbers[*place])
                    .count()
            };
            let rarest = (0..items.len()).min_by_key(company)?;
            return Some(Ok((Split::Test(var.index(), items[rarest].0), 0)));
        }
        let (a, b, most) = match *graph.op(node) {
            _ if values.is_known(node) => (node, None, values.range(node).low?),
            Op::Var(_) if !self.formula.is_chosen(node) => return None,
            Op::Var(index) if index < self.first_free => {
                return Some(Ok((Split::Choose(node.index()), 0)));
            }
            Op::Var(_) => return Some(Ok((Split::Choose(self.weightiest(values)?.index()), 0))),
            Op::Min(ref nodes) | Op::Max(ref nodes) => {
                let sign = if matches!(graph.op(node), Op::Max(_)) {
                    -1.0
                } else {
                    1.0
                };
                let estimates = nodes.iter().map(|&each| sign * self.estimate(values, each));
                let first = estimates.position_min_by(f64::total_cmp)?;
                return Some(Ok((Split::Extreme(node.index()), first)));
            }
            Op::Le([a, b]) => (a, Some(b), 0),
            Op::Eq([a, b]) => toward_equality(values, a, b),
            Op::AllDifferent(ref nodes) => {
                let mut pairs = nodes.iter().copied().tuple_combinations();
                let (a, b) = pairs.find(|&(a, b)| values.are_equal(a, b).is_none())?;
                toward_equality(values, a, b)
            }
            Op::Member(subject, ref set) => {
                let range = values.range(subject);
                let below = set
                    .ranges()
                    .iter()
                    .filter(|ends| ends.0 > -INFINITY)
                    .map(|ends| ends.0 - 1);
                let tops = set
                    .ranges()
                    .iter()
                    .map(|ends| ends.1)
                    .filter(|&top| top < INFINITY);
                let mut cuts = below.chain(tops).map(i128::from);
                (
                    subject,
                    None,
                    cuts.find(|&cut| !range.is_at_most(cut) && !range.is_at_least(cut + 1))?,
                )
            }
            Op::Element(ref nodes) => (
                nodes[0],
                None,
                values.range(nodes[0]).low.unwrap_or(0).max(0),
            ),
            Op::Div([a, b]) | Op::Mod([a, b]) if values.number(b).is_some() => (a, None, -1),
            Op::Mul([a, b]) | Op::Div([a, b]) | Op::Mod([a, b]) => {
                let is_product = matches!(graph.op(node), Op::Mul(_));
                let small = [b, a]
                    .into_iter()
                    .take(1 + usize::from(is_product))
                    .filter_map(|each| {
                        let range = values.range(each);
                        Some((range.high? - range.low?, range.low?, each))
                    });
                match small
                    .min()
                    .filter(|small| small.0 < MAX_FACTOR_VALUES.into())
                {
                    Some((width, low, factor)) => (factor, None, low + width / 2),
                    None => {
                        return Some(Err(Error::undecided(
                            "a product or a quotient of two wide numbers is not linear",
                        )));
                    }
                }
            }
            _ => return None,
        };
        let mut form = vec![0; self.point.len() + 1];
        values.add_node(&mut form, 1, a)?;
        b.map_or(Some(()), |b| values.add_node(&mut form, -1, b))?;
        let constant = i128::from(form.pop()?);
        let row = Row::new(
            form.into_iter().map(i128::from).enumerate(),
            most - constant,
        )?;
        Some(Ok(self.compare(row)))
    }

    /// The split on a row, from the side that is nearer to the point.
    pub fn compare(&self, row: Row) -> (Split, usize) {
        let row = row.reduced();
        let terms = row
            .terms
            .iter()
            .map(|&(column, weight)| weight as f64 * self.point[column]);
        let is_above = terms.sum::<f64>() > row.bound as f64 + 0.5;
        (Split::Compare(row), is_above.into())
    }

    /// The variable without a value whose columns are the largest: the longest job prunes most.
    fn weightiest(&self, values: &Values) -> Option<Node> {
        let open = self.free.iter().rev().filter(|var| !values.is_known(var.0));
        let weight = |columns: &[usize]| {
            columns
                .iter()
                .map(|&column| self.sizes[column])
                .sum::<f64>()
        };
        let weighed = open.map(|(var, columns)| (weight(columns), *var));
        weighed
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map(|best| best.1)
    }

    /// Roughly the value of a node at the point.
    fn estimate(&mut self, values: &Values, node: Node) -> f64 {
        if let Some(&estimate) = self.estimates.get(&node) {
            return estimate;
        }
        let estimate = with_stack(|| self.work_out(values, node));
        self.estimates.insert(node, estimate);
        estimate
    }

    fn work_out(&mut self, values: &Values, node: Node) -> f64 {
        let formula = self.formula;
        let mut form = vec![
            0;
            if values.is_known(node) {
                self.point.len() + 1
            } else {
                0
            }
        ];
        if !form.is_empty() && values.add_node(&mut form, 1, node).is_some() {
            let terms = form.iter().zip(self.point.iter().chain(&[1.0]));
            return terms.map(|(&weight, value)| weight as f64 * value).sum();
        }
        if let (Op::Input(_) | Op::Var(_), column) = (formula.graph.op(node), formula.column(node))
        {
            return column.map_or(0.0, |column| self.point[column]);
        }
        let mut of = |node: &Node| self.estimate(values, *node);
        let truth = |holds: bool| f64::from(u8::from(holds));
        match formula.graph.op(node) {
            Op::And(nodes) => truth(nodes.iter().all(|each| of(each) > 0.5)),
            Op::Or(nodes) => truth(nodes.iter().any(|each| of(each) > 0.5)),
            Op::Ite([condition, then, otherwise]) => {
                let selected = if of(condition) > 0.5 { then } else { otherwise };
                of(selected)
            }
            Op::Element(nodes) => {
                let index = (of(&nodes[0]).round() as usize).min(nodes.len() - 2);
                of(&nodes[1 + index])
            }
            Op::Sum {
                terms,
                weights,
                constant,
            } => (terms.iter().zip(weights)).fold(*constant as f64, |sum, (term, &weight)| {
                sum + weight as f64 * of(term)
            }),
            Op::Le([a, b]) => truth(of(a) <= of(b) + TOLERANCE),
            Op::Eq([a, b]) => truth((of(a) - of(b)).abs() <= TOLERANCE),
            Op::Mul([a, b]) => of(a) * of(b),
            Op::Min(nodes) => nodes.iter().map(of).fold(f64::INFINITY, f64::min),
            Op::Max(nodes) => nodes.iter().map(of).fold(f64::NEG_INFINITY, f64::max),
            op => {
                op.operands().iter().for_each(|each| _ = of(each));
                let rounded =
                    |each| (self.estimates[&each].round() as i64).clamp(-INFINITY, INFINITY);
                apply(op, rounded) as f64
            }
        }
    }
}

/// The next of the two comparisons that make an equation.
fn toward_equality(values: &mut Values, a: Node, b: Node) -> (Node, Option<Node>, i128) {
    match values.difference(a, b).is_at_most(0) {
        true => (b, Some(a), 0),
        false => (a, Some(b), 0),
    }
}
