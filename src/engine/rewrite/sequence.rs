//! Replaces start times by the order in which things start.
//!
//! Suppose that nothing speaks against lowering some wide variables but bounds of the forms
//! `b >= e` and `b >= a + lag`, and choices between `b >= a + lag` and `a >= b + lag`, with
//! positive lags. Take any answer, go through the variables in its order of values, and lower
//! each as far as those before it allow: that is an answer too, and no worse. So one answer for
//! each order is enough. These are the semi-active schedules of Pinedo, "Scheduling", chapter 2.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::arithmetic::at_most_zero;
use super::reduced::Reduced;
use super::scopes::{Scopes, VarSet};
use crate::ir::{Bounds, Domain, Graph, Node, Op};

/// Variables with more values than this are taken for times, if there are at most so many.
const FEW_VALUES: u64 = 12;
const MAX_TIMES: usize = 16;

/// `later >= earlier + lag`, or `later >= lag`, by places among the times.
struct Bound {
    later: usize,
    earlier: Option<usize>,
    lag: Node,
}

struct Times<'a> {
    scopes: &'a Scopes,
    vars: Vec<Node>,
    set: VarSet,
}

/// False if the task is not of this kind.
pub fn eliminate(reduced: &mut Reduced, scopes: &Scopes) -> bool {
    let graph = &reduced.task.graph;
    let is_wide = |&var: &Node| graph.domain(var).size() > FEW_VALUES;
    let places = scopes.vars.iter().positions(is_wide);
    let times = Times {
        scopes,
        vars: scopes.vars.iter().copied().filter(is_wide).collect(),
        set: places.fold(VarSet::default(), |set, var| set | VarSet::only(var)),
    };
    times.replace(reduced).is_some()
}

impl Times<'_> {
    fn replace(&self, reduced: &mut Reduced) -> Option<()> {
        let (task, count) = (&mut reduced.task, self.vars.len());
        let graph = &mut task.graph;
        let suits = (2..=MAX_TIMES).contains(&count)
            && self
                .vars
                .iter()
                .all(|&var| graph.domain(var).ranges().len() == 1)
            && !task
                .key
                .iter()
                .any(|&node| self.scopes.trend(node).falls.meets(self.set))
            && !task.key[task.has_objective.into()..]
                .iter()
                .any(|node| self.vars.contains(node));
        suits.then_some(())?;
        let (pressing, mut constraints): (Vec<Node>, Vec<Node>) = (task.constraints.iter())
            .partition(|&&node| self.scopes.trend(node).rises.meets(self.set));
        let readings = pressing.iter().map(|&node| self.read(graph, node));
        let readings: Vec<(Node, Vec<Bound>)> = readings.collect::<Option<_>>()?;

        let hull = self
            .vars
            .iter()
            .map(|&var| graph.bounds(var))
            .reduce(Bounds::join)?;
        let (no_lag, earliest) = (
            graph.constant(hull.low - hull.high),
            graph.constant(hull.low),
        );
        let mut lags = vec![no_lag; count * count];
        let lowest = |&var: &Node| graph.constant(graph.bounds(var).low);
        let mut releases = self.vars.iter().map(lowest).collect_vec();
        let order = (0..count)
            .map(|_| graph.var(Domain::range(0, count as i64 - 1)))
            .collect_vec();
        constraints.push(graph.all_different(&order));
        let is_at = |graph: &mut Graph, time: usize, place: usize| {
            let time = graph.constant(time as i64);
            graph.eq(order[place], time)
        };
        for (waived, bounds) in &readings {
            for &Bound {
                later,
                earlier,
                lag,
            } in bounds
            {
                let (entry, nothing) = match earlier {
                    Some(earlier) => (&mut lags[earlier * count + later], no_lag),
                    None => (&mut releases[later], earliest),
                };
                let lag = graph.ite(*waived, nothing, lag);
                *entry = graph.max([*entry, lag]);
            }
            // A bound that is no choice says who comes first.
            if let [
                Bound {
                    later,
                    earlier: Some(earlier),
                    ..
                },
            ] = bounds[..]
            {
                let mut may_start = *waived;
                for place in 0..count {
                    let starts = is_at(graph, later, place);
                    constraints.push(graph.implies(starts, may_start));
                    let is_before = is_at(graph, earlier, place);
                    may_start = graph.or([may_start, is_before]);
                }
            }
        }

        let mut starts: Vec<Node> = Vec::new();
        for &own in &order {
            let mut least = vec![graph.element(own, &releases)];
            for (&before, &start) in order.iter().zip(&starts) {
                let pair = graph.sum([(count as i64, before), (1, own)], 0);
                let lag = graph.element(pair, &lags);
                least.push(graph.sum([(1, start), (1, lag)], 0));
            }
            starts.push(graph.max(least));
        }
        let mut replacements = FxHashMap::default();
        for (time, &var) in self.vars.iter().enumerate() {
            let Bounds { low, high } = graph.bounds(var);
            let (low, high) = (graph.constant(low), graph.constant(high));
            let mut candidates = vec![low, releases[time]];
            for (place, &start) in starts.iter().enumerate() {
                let is_here = is_at(graph, time, place);
                candidates.push(graph.ite(is_here, start, low));
            }
            let value = graph.max(candidates);
            constraints.push(graph.le(value, high));
            replacements.insert(var, graph.min([value, high]));
        }
        let key = task.key.clone();
        reduced.update(constraints, key, &replacements);
        Some(())
    }

    /// A constraint as a condition without times that waives it, and one bound or two opposite ones.
    fn read(&self, graph: &mut Graph, constraint: Node) -> Option<(Node, Vec<Bound>)> {
        let (mut pending, mut waivers, mut bounds) =
            (vec![(constraint, true)], Vec::new(), Vec::new());
        while let Some((node, truth)) = pending.pop().filter(|_| bounds.len() <= 2) {
            match (graph.op(node).clone(), truth) {
                _ if !self.scopes.of(node).meets(self.set) => {
                    waivers.push(if truth { node } else { graph.not(node) })
                }
                (Op::Not(inner), _) => pending.push((inner, !truth)),
                (Op::Or(parts), true) | (Op::And(parts), false) => {
                    pending.extend(parts.iter().map(|&part| (part, truth)))
                }
                (Op::Le(pair), _) => bounds.push(self.bound(graph, pair, truth)?),
                _ => return None,
            }
        }
        let fits = match &bounds[..] {
            [_] => true,
            [a, b] => a.earlier == Some(b.later) && b.earlier == Some(a.later),
            _ => false,
        };
        fits.then(|| (graph.or(waivers), bounds))
    }

    fn bound(&self, graph: &mut Graph, sides: [Node; 2], truth: bool) -> Option<Bound> {
        let form = at_most_zero(graph, sides, truth)?;
        let is_timed = |term: &(i64, Node)| self.scopes.of(term.1).meets(self.set);
        let (mut timed, rest): (Vec<_>, Vec<_>) = form.terms.into_iter().partition(is_timed);
        let place = |node: Node| self.vars.iter().position(|&var| var == node);
        let lag = graph.sum(rest, form.constant);
        timed.sort_unstable();
        let (later, earlier) = match timed[..] {
            [(-1, later)] => (later, None),
            [(-1, later), (1, earlier)] if later != earlier && graph.bounds(lag).low > 0 => {
                (later, Some(place(earlier)?))
            }
            _ => return None,
        };
        Some(Bound {
            later: place(later)?,
            earlier,
            lag,
        })
    }
}
