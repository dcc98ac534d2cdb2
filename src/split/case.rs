//! One case of a proof: the splits taken so far, and the facts that the goal then requires.
//!
//! Invariant: if the formula has a solution in a case, it has one in some case of every split of it.
//! Stored proofs name facts by their number, so what is derived, and in what order, may not change.

use itertools::Itertools;

use super::formula::Formula;
use super::relax::Relaxation;
use super::values::{Mark, Values};
use super::with_stack;
use crate::ir::{INFINITY, Node, Op};
use crate::linear::Row;

/// A Boolean node, and the truth that it must have.
pub type Demand = (Node, bool);

/// Nodes are named by their position in the formula's graph.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Split {
    /// The row holds, or it does not.
    Compare(Row),
    /// Which operand of a minimum or a maximum attains it.
    Extreme(usize),
    /// The value of a small variable.
    Choose(usize),
    /// Whether a small variable has this value.
    Test(usize, i64),
    /// Which alternative of a disjunction holds.
    Either(usize),
}

/// One case of a split.
#[derive(Clone, Debug)]
pub enum Branch {
    Row(Row),
    /// A maximum or minimum, and the first of its operands that attains it.
    Attained(Node, usize),
    Value(Node, i64),
    Excluded(Node, i64),
    Assumed(Demand),
}

pub struct Case<'f> {
    /// To look at. Only [`Self::enter`] learns anything.
    pub values: Values<'f>,
    relaxation: Relaxation,
    assumed: Vec<Demand>,
    entered: Vec<(Mark, usize)>,
    /// For each node and truth, the last round in which it was demanded.
    demanded: Vec<[u64; 2]>,
    unmet: Vec<Demand>,
    is_false: bool,
    /// A variable was left with one value in this round, so it takes another.
    has_chosen: bool,
}

impl<'f> Case<'f> {
    pub fn new(formula: &'f Formula) -> Self {
        let values = Values::new(formula);
        let mut case = Self {
            relaxation: Relaxation::new(&values),
            values,
            assumed: vec![(formula.goal, true)],
            entered: Vec::new(),
            demanded: vec![[0; 2]; formula.graph.node_count()],
            unmet: Vec::new(),
            is_false: false,
            has_chosen: false,
        };
        case.derive();
        case
    }

    pub fn rows(&self) -> &[Row] {
        self.values.facts.rows()
    }

    /// Whether the case that was last entered plainly has no solution.
    pub fn is_false(&self) -> bool {
        self.is_false || self.values.is_absurd
    }

    /// What the goal demands beyond the rows, in the case that was last entered.
    pub fn unmet(&self) -> &[Demand] {
        &self.unmet
    }

    /// The cases of a split, or why it is none here.
    pub fn branches(&mut self, split: &Split) -> Result<Vec<Branch>, &'static str> {
        let formula = self.values.formula;
        let node = |index| formula.node(index).ok_or("the formula has no such node");
        match *split {
            Split::Compare(ref row) => {
                // A quotient that is not defined yet may depend on variables that are still alike.
                let is_defined = |column: usize| {
                    let mentions = |row: &Row| row.terms.iter().any(|term| term.0 == column);
                    column < formula.leaves || self.rows().iter().any(mentions)
                };
                let columns = row.terms.iter().map(|term| term.0);
                if !columns.clone().all(is_defined) || !columns.is_sorted_by(|a, b| a < b) {
                    return Err("the row is not one over the formula's columns, in their order");
                }
                Ok(vec![Branch::Row(row.clone()), Branch::Row(row.negated())])
            }
            Split::Extreme(index) => {
                let node = node(index)?;
                let (Op::Min(nodes) | Op::Max(nodes)) = formula.graph.op(node) else {
                    return Err("the node is no minimum or maximum");
                };
                if self.values.is_known(node)
                    || !nodes.iter().all(|&each| self.values.is_known(each))
                {
                    return Err("the node is known already, or one of its operands is not");
                }
                Ok((0..nodes.len())
                    .map(|first| Branch::Attained(node, first))
                    .collect())
            }
            Split::Choose(index) | Split::Test(index, _) => {
                let var = node(index)?;
                if !formula.is_chosen(var) || self.values.is_known(var) {
                    return Err("the node is no small variable without a value");
                }
                if let Split::Test(_, value) = *split {
                    // To exclude a value would tell it from those that it is taken to be alike to.
                    let fits = !formula.is_alike(var) && self.values.options(var).contains(&value);
                    let cases = vec![Branch::Value(var, value), Branch::Excluded(var, value)];
                    return fits
                        .then_some(cases)
                        .ok_or("the variable cannot be tested for this value");
                }
                let values = self.options(var).into_iter();
                Ok(values.map(|value| Branch::Value(var, value)).collect())
            }
            Split::Either(index) => {
                let node = node(index)?;
                let truth = matches!(formula.graph.op(node), Op::Or(_));
                let is_junction = matches!(formula.graph.op(node), Op::Or(_) | Op::And(_));
                if !is_junction || !self.unmet.contains(&(node, truth)) {
                    return Err("the node is no disjunction that has to hold");
                }
                let open = self.open_operands(node).into_iter();
                Ok(open
                    .map(|operand| Branch::Assumed((operand, truth)))
                    .collect())
            }
        }
    }

    /// Among values that can be swapped and that no variable has yet, the least stands for all.
    fn options(&mut self, var: Node) -> Vec<i64> {
        let formula = self.values.formula;
        let mut values = self.values.options(var);
        let is_invariant = |demand: &Demand| formula.is_invariant[demand.0.index()];
        if formula.is_alike(var) && self.assumed.iter().all(is_invariant) {
            let taken = formula
                .alike
                .iter()
                .filter_map(|&var| self.values.number(var));
            let taken = taken.collect_vec();
            let fresh = values.iter().copied().find(|value| !taken.contains(value));
            values.retain(|value| taken.contains(value) || Some(*value) == fresh);
        }
        values
    }

    /// The operands of a junction that is not decided, less those that are.
    fn open_operands(&mut self, node: Node) -> Vec<Node> {
        let op = self.values.formula.graph.op(node);
        let neutral = Some(matches!(op, Op::And(_)).into());
        let operands = op.operands().iter().copied();
        operands
            .filter(|&each| self.values.number(each) != neutral)
            .collect()
    }

    pub fn enter(&mut self, branch: &Branch) {
        self.entered.push((self.values.mark(), self.assumed.len()));
        self.is_false = !self.take(branch);
        if !self.is_false {
            self.derive();
        }
    }

    pub fn leave(&mut self) {
        if let Some((mark, assumed)) = self.entered.pop() {
            self.values.restore(mark);
            self.assumed.truncate(assumed);
        }
    }

    fn take(&mut self, branch: &Branch) -> bool {
        let values = &mut self.values;
        match *branch {
            Branch::Row(ref row) => {
                let mut form = vec![0; values.formula.columns.len() + 1];
                row.terms.iter().for_each(|term| form[term.0] = term.1);
                return values.facts.add(&form, row.bound);
            }
            Branch::Attained(node, first) => {
                let op = values.formula.graph.op(node);
                let winner = op.operands()[first];
                values.set_equal(node, winner);
                return op.operands().iter().enumerate().all(|(place, &other)| {
                    let (lower, upper) = match op {
                        Op::Max(_) => (other, winner),
                        _ => (winner, other),
                    };
                    values.add_difference(lower, upper, -i128::from(place < first)) != Some(false)
                });
            }
            Branch::Value(var, value) => values.set_number(var, value),
            Branch::Excluded(var, value) => values.exclude(var, value),
            Branch::Assumed(demand) => self.assumed.push(demand),
        }
        true
    }

    fn derive(&mut self) {
        loop {
            self.values.round += 1;
            self.unmet.clear();
            self.has_chosen = false;
            self.is_false = !(0..self.assumed.len()).all(|place| self.demand(self.assumed[place]));
            if self.is_false || !self.has_chosen {
                break;
            }
        }
    }

    /// Adds the facts that follow from a demand, and notes what is left of it. False if it plainly
    /// cannot be met.
    fn demand(&mut self, (node, truth): Demand) -> bool {
        let last = &mut self.demanded[node.index()][usize::from(truth)];
        if std::mem::replace(last, self.values.round) == self.values.round {
            return true;
        }
        self.values.evaluate(node);
        match self.values.number(node) {
            Some(number) => (number != 0) == truth,
            None => with_stack(|| self.unfold(node, truth)),
        }
    }

    /// Takes the values in use from the small variables, and notes if they must use up the rest.
    fn keep_apart(&mut self, nodes: &[Node]) {
        let values = &mut self.values;
        let taken = nodes
            .iter()
            .filter_map(|&node| values.number(node))
            .collect_vec();
        let mut open = nodes.to_vec();
        open.retain(|&node| !values.is_known(node) && values.formula.is_chosen(node));
        for (&var, &value) in open.iter().cartesian_product(&taken) {
            if !values.is_known(var) {
                values.exclude(var, value);
            }
        }
        self.has_chosen |= open.iter().any(|&var| values.is_known(var));
        let mut left = open
            .iter()
            .flat_map(|&var| values.options(var))
            .collect_vec();
        left.sort_unstable();
        left.dedup();
        if !self.has_chosen && left.len() == open.len() && open.len() > 1 {
            self.relaxation.note_permutation(values, open, left);
        }
    }

    fn unfold(&mut self, node: Node, truth: bool) -> bool {
        if let Some(selected) = self.values.selected(node) {
            return self.demand((selected, truth));
        }
        let formula = self.values.formula;
        let op = formula.graph.op(node);
        // Each is `a - b <= most`, and `is_exact` if together they say all that the demand does.
        let (mut differences, mut is_exact) = ([None; 2], true);
        match (op, truth) {
            (Op::Not(inner), _) => return self.demand((*inner, !truth)),
            (Op::And(nodes), true) | (Op::Or(nodes), false) => {
                return nodes.iter().all(|&each| self.demand((each, truth)));
            }
            (Op::And(_) | Op::Or(_), _) => {
                let open = self.open_operands(node);
                let is_assumed = |&each: &Node| self.assumed.contains(&(each, truth));
                match open[..] {
                    [] => return false,
                    [only] => return self.demand((only, truth)),
                    _ => is_exact = open.iter().any(is_assumed),
                }
            }
            (Op::Var(_), _) if formula.is_chosen(node) => {
                self.values.set_number(node, truth.into());
                self.has_chosen = true;
            }
            (Op::AllDifferent(nodes), true) => {
                self.keep_apart(nodes);
                is_exact = false;
            }
            (&Op::Le([a, b]), true) => differences[0] = Some((a, b, 0)),
            (&Op::Le([a, b]), false) => differences[0] = Some((b, a, -1)),
            (&Op::Eq([a, b]), true) => differences = [Some((a, b, 0)), Some((b, a, 0))],
            (Op::Member(subject, set), true) => {
                let (low, high) = set.hull().unwrap_or((1, 0));
                differences = [
                    (low > -INFINITY).then(|| (Node::FALSE, *subject, -i128::from(low))),
                    (high < INFINITY).then(|| (*subject, Node::FALSE, high.into())),
                ];
                is_exact = set.ranges().len() == 1;
            }
            (_, true) if self.values.is_known(node) => {
                differences[0] = Some((Node::FALSE, node, -1))
            }
            (_, false) if self.values.is_known(node) => {
                differences[0] = Some((node, Node::FALSE, 0))
            }
            _ => is_exact = false,
        }
        self.values.evaluate(Node::FALSE);
        for (a, b, most) in differences.into_iter().flatten() {
            let added = self.values.add_difference(a, b, most);
            is_exact &= added.is_some();
            if !added.unwrap_or_else(|| self.relaxation.require(&mut self.values, a, b, most)) {
                return false;
            }
        }
        if !is_exact {
            self.unmet.push((node, truth));
        }
        true
    }
}
