//! Turns constraints that give a variable its value case by case into one equation.
//!
//! `if x then s = t + a else s = t endif` becomes `s = t + a * x`, and so do the same cases as
//! implications or as a disjunction. Each step is Shannon's expansion on one condition, so the
//! constraints keep their meaning whichever conditions and equations are picked. Where no
//! condition tells the cases apart, as in `v = 1 \/ v = a`, a new variable selects one.

use itertools::Itertools;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::arithmetic::{SMALL_DOMAIN, choose, short_difference, solve_for};
use super::conditions::{Assumptions, Test, atoms, parts};
use crate::ir::{Domain, Graph, Node, Op, Task};

/// The most cases of one variable, and the most constraints that they are read from.
const MAX_CASES: usize = 64;
/// How many nested conditional expressions are searched for the terms that they share.
const MAX_DEPTH: usize = 6;
/// All variables together take at most so many steps, and so many more for each node and operand.
const STEPS: usize = 100_000;
const STEPS_PER_NODE: usize = 20;

/// A task with the same answers and keys, or `None` if nothing is defined by cases. Its new
/// variables come after the old ones.
pub fn as_equations(task: &Task) -> Option<Task> {
    let graph = &task.graph;
    let is_wide = |var: &(Node, Domain)| var.1.size() > SMALL_DOMAIN;
    graph.vars().iter().any(is_wide).then_some(())?;
    // A variable, whether the equation could as well be another's, and the constraint's place.
    let mut offers = Vec::new();
    let (mut defined, mut expressions) = (FxHashSet::default(), Vec::new());
    for (place, &constraint) in task.constraints.iter().enumerate() {
        for atom in atoms(graph, constraint) {
            match &subjects(graph, atom)[..] {
                vars if atom != constraint => {
                    offers.extend(vars.iter().map(|&var| (var, vars.len() > 1, place)));
                }
                &[var] => {
                    defined.insert(var);
                    let mut sides = graph.op(atom).operands().iter();
                    if sides.any(|&side| matches!(graph.op(side), Op::Ite(_))) {
                        expressions.push(place);
                    }
                }
                _ => {}
            }
        }
    }
    offers.retain(|offer| !defined.contains(&offer.0));
    (!offers.is_empty() || !expressions.is_empty()).then_some(())?;
    offers.sort_unstable();

    let (mut graph, mut constraints) = (graph.clone(), task.constraints.clone());
    for place in expressions {
        let sides = graph.op(constraints[place]).operands();
        let [a, b] = [sides[0], sides[1]].map(|side| factored(&mut graph, side, MAX_DEPTH));
        constraints[place] = graph.eq(a, b);
    }
    let mut steps = STEPS + STEPS_PER_NODE * graph.size();
    for own in offers.chunk_by(|a, b| a.0 == b.0) {
        let var = own[0].0;
        let places = own.iter().map(|offer| offer.2).unique();
        let places = places.filter(|&place| offers_equation(&graph, constraints[place], var));
        let places = places.take(MAX_CASES).collect_vec();
        let group = places.iter().map(|&place| constraints[place]).collect_vec();
        let found = [false, true].into_iter().find_map(|may_select| {
            let mut splitter = Splitter {
                graph: &mut graph,
                var,
                assumptions: Assumptions::default(),
                may_select,
                cases: MAX_CASES,
                steps: &mut steps,
            };
            splitter.split(&group)
        });
        if let Some((Some(value), rests)) = found {
            for (place, rest) in places.into_iter().zip(rests) {
                constraints[place] = rest;
            }
            constraints.push(graph.eq(var, value));
        }
    }
    (constraints != task.constraints && !graph.has_unbounded())
        .then(|| Task::new(graph, constraints, task.key.clone(), task.has_objective))
}

fn factored(graph: &mut Graph, node: Node, depth: usize) -> Node {
    match (graph.op(node), depth.checked_sub(1)) {
        (&Op::Ite([condition, then, otherwise]), Some(depth)) => {
            let branches = [then, otherwise].map(|branch| factored(graph, branch, depth));
            choose(graph, condition, branches)
        }
        _ => node,
    }
}

/// The variables that an equation is taken to be about: those that stand alone on a side, or else
/// the latest.
fn subjects(graph: &Graph, atom: Node) -> SmallVec<[Node; 2]> {
    let &Op::Eq(sides) = graph.op(atom) else {
        return SmallVec::new();
    };
    let is_wide = |node: &Node| match graph.op(*node) {
        Op::Var(var) => graph.vars()[*var].1.size() > SMALL_DOMAIN,
        _ => false,
    };
    let mut vars: SmallVec<_> = sides.into_iter().filter(is_wide).collect();
    if let (true, Some(form)) = (vars.is_empty(), short_difference(graph, sides, 0)) {
        let units = form.terms.iter().filter(|term| term.0.unsigned_abs() == 1);
        vars.extend(units.map(|term| term.1).filter(is_wide).max());
    }
    vars
}

fn offers_equation(graph: &Graph, formula: Node, var: Node) -> bool {
    let mut atoms = atoms(graph, formula).into_iter();
    atoms.any(|atom| subjects(graph, atom).contains(&var))
}

/// The variable's value, unless there is no answer, and what else each constraint demands.
type Split = (Option<Node>, Vec<Node>);

struct Splitter<'a> {
    graph: &'a mut Graph,
    var: Node,
    assumptions: Assumptions,
    /// Whether a selector may still be made. More than one would multiply the answers.
    may_select: bool,
    /// How many more cases and steps are allowed.
    cases: usize,
    steps: &'a mut usize,
}

impl Splitter<'_> {
    /// `None` if some case leaves the variable without an equation, or there are too many.
    fn split(&mut self, constraints: &[Node]) -> Option<Split> {
        let simple = constraints.iter();
        let simple = simple.map(|&node| self.assumptions.simplify(self.graph, node, self.steps));
        let mut rests: Vec<Node> = simple.collect::<Option<_>>()?;
        if rests.contains(&Node::FALSE) {
            return Some((None, rests));
        }
        let demands = rests.iter().enumerate().flat_map(|(place, &rest)| {
            let parts = parts(self.graph, rest, true).into_iter();
            parts.map(move |part| (place, part))
        });
        let demands = demands.filter(|demand| self.offers(demand.1)).collect_vec();
        let &(place, demand) = (demands.iter())
            .find_or_first(|demand| matches!(self.graph.op(demand.1), Op::Eq(_)))?;
        let mut others = parts(self.graph, rests[place], true);
        others.retain(|&other| other != demand);
        if let &Op::Eq(sides) = self.graph.op(demand) {
            rests[place] = self.graph.and(others);
            return Some((Some(self.value(sides)?), rests));
        }
        if let Some(selected) = self.select(demand) {
            others.extend(selected);
            rests[place] = self.graph.and(others);
            return self.split(&rests);
        }

        self.cases = self.cases.checked_sub(1)?;
        let condition = self.condition(demand)?;
        let mut case = |truth| {
            self.assumptions.push(self.graph, condition, truth);
            let split = self.split(&rests);
            self.assumptions.pop();
            split
        };
        let (otherwise, then) = (case(false)?, case(true)?);
        let value = match (then.0, otherwise.0) {
            (Some(then), Some(otherwise)) => Some(choose(self.graph, condition, [then, otherwise])),
            (then, otherwise) => then.or(otherwise),
        };
        let rests = then.1.into_iter().zip(otherwise.1);
        let rests = rests.map(|(then, otherwise)| self.graph.ite(condition, then, otherwise));
        Some((value, rests.collect()))
    }

    fn offers(&self, node: Node) -> bool {
        offers_equation(self.graph, node, self.var)
    }

    fn value(&mut self, sides: [Node; 2]) -> Option<Node> {
        if let Some(side) = sides.iter().position(|&side| side == self.var) {
            return Some(sides[1 - side]);
        }
        let form = solve_for(&short_difference(self.graph, sides, 0)?, self.var)?;
        Some(self.graph.sum(form.terms, form.constant))
    }

    /// For a disjunction of equations: that each holds where a new variable selects it.
    fn select(&mut self, demand: Node) -> Option<Vec<Node>> {
        let options = parts(self.graph, demand, false);
        let is_choice = self.may_select
            && (2..self.graph.domain(self.var).size()).contains(&(options.len() as u64))
            && options.iter().all(|&option| self.offers(option));
        is_choice.then(|| {
            self.may_select = false;
            let selector = self.graph.var(Domain::range(0, options.len() as i64 - 1));
            let demands = (0..).zip(options).map(|(number, option)| {
                let number = self.graph.constant(number);
                let is_selected = self.graph.eq(selector, number);
                self.graph.implies(is_selected, option)
            });
            demands.collect()
        })
    }

    /// A condition that brings a disjunction or a conditional nearer to one equation.
    fn condition(&self, demand: Node) -> Option<Node> {
        let graph = &*self.graph;
        let is_guard = |atom: &Node| !graph.op(*atom).operands().contains(&self.var);
        let guards = |node: Node| atoms(graph, node).into_iter().filter(is_guard);
        let options = match graph.op(demand) {
            Op::Ite([condition, ..]) => return guards(*condition).next(),
            _ => parts(graph, demand, false),
        };
        if let Some(&unless) = options.iter().find(|&&option| !self.offers(option)) {
            return guards(unless).next();
        }
        let subject = |atom: Node| Test::of(graph, atom).subject;
        let elsewhere = options[1..].iter().flat_map(|&option| guards(option));
        let elsewhere = elsewhere.map(subject).collect_vec();
        (guards(options[0]).filter(|&atom| elsewhere.contains(&subject(atom))))
            .min_by_key(|&atom| graph.domain(subject(atom)[0]).size())
    }
}
