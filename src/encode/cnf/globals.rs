//! All-different and subcircuit as plain gates, so they hold in both polarities and a refutation
//! needs no lemma from outside the formula.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::formula::{Cnf, Lit};
use super::integer::Int;
use super::limit::{MAX_LITERALS, TooLarge};

pub fn all_different(cnf: &mut Cnf, items: &[Int]) -> Result<Lit, TooLarge> {
    let mut conditions = Vec::new();
    if let Some(unaries) = items.iter().map(Int::as_unary).collect::<Option<Vec<_>>>() {
        let mut takers: BTreeMap<i64, Vec<Lit>> = BTreeMap::new();
        for unary in unaries {
            unary.values.iter().for_each(|&value| {
                takers
                    .entry(value)
                    .or_default()
                    .push(unary.equals(cnf, value))
            });
        }
        return Ok(taken_once(
            cnf,
            &takers.into_values().collect_vec(),
            items.len(),
        ));
    }
    for (a, b) in items.iter().tuple_combinations() {
        conditions.push(!a.eq(cnf, b));
        (cnf.size() <= MAX_LITERALS).then_some(()).ok_or(TooLarge)?;
    }
    Ok(cnf.and(conditions))
}

/// No value has two takers. With as many values as items, each then has one, which is stated too.
fn taken_once(cnf: &mut Cnf, takers: &[Vec<Lit>], items: usize) -> Lit {
    let mut conditions = takers
        .iter()
        .map(|lits| cnf.at_most_one(lits))
        .collect_vec();
    if takers.len() <= items {
        conditions.extend(takers.iter().map(|lits| cnf.or(lits.iter().copied())));
        conditions.push(Lit::TRUE.being(takers.len() == items));
    }
    cnf.and(conditions)
}

/// Vertex elimination (Rankooh and Rintanen, 2022): removing a node joins each arc into it with
/// each arc out of it. In a permutation every cycle shrinks to a loop on the last of its nodes to
/// go, so there is one cycle when at most one node is such a last. Sparse graphs stay sparse.
pub fn subcircuit(cnf: &mut Cnf, successors: &[Int]) -> Result<Lit, TooLarge> {
    let count = successors.len();
    let mut arcs: Vec<BTreeMap<usize, Lit>> = vec![BTreeMap::new(); count];
    let mut neighbors = vec![BTreeSet::new(); count];
    let mut takers = vec![Vec::new(); count];
    let mut visited = vec![Lit::TRUE; count];
    for (from, successor) in successors.iter().enumerate() {
        let targets = successor
            .as_unary()
            .map_or_else(|| (0..count as i64).collect(), |unary| unary.values.clone());
        for to in targets
            .into_iter()
            .filter_map(|to| usize::try_from(to).ok())
            .filter(|&to| to < count)
        {
            let arc = successor.equals(cnf, to as i64);
            takers[to].push(arc);
            if to == from {
                visited[from] = !arc;
            } else if arc != Lit::FALSE {
                arcs[from].insert(to, arc);
                neighbors[from].insert(to);
                neighbors[to].insert(from);
            }
        }
        (cnf.size() <= MAX_LITERALS).then_some(()).ok_or(TooLarge)?;
    }
    let permutation = taken_once(cnf, &takers, count);

    let mut by_degree: BTreeSet<(usize, usize)> = (0..count)
        .map(|node| (neighbors[node].len(), node))
        .collect();
    let mut lasts = Vec::new();
    while let Some((_, node)) = by_degree.pop_first() {
        let around = std::mem::take(&mut neighbors[node]);
        let mut leaving = std::mem::take(&mut arcs[node]);
        let looped = leaving.remove(&node).unwrap_or(Lit::FALSE);
        let entering = around
            .iter()
            .filter_map(|&from| Some((from, arcs[from].remove(&node)?)))
            .collect_vec();

        // In a permutation the three tests agree; each propagates where the others do not.
        let through = [
            cnf.or(entering.iter().map(|arc| arc.1)),
            cnf.or(leaving.values().copied()),
            !looped,
        ];
        let passed = cnf.and(through);
        lasts.push(cnf.and([visited[node], !passed]));

        for ((from, arc_in), (&to, &arc_out)) in entering.into_iter().cartesian_product(&leaving) {
            let bypass = cnf.and([arc_in, arc_out]);
            let arc = arcs[from].entry(to).or_insert(Lit::FALSE);
            *arc = cnf.or([*arc, bypass]);
        }
        for &other in &around {
            by_degree.remove(&(neighbors[other].len(), other));
            neighbors[other].remove(&node);
            neighbors[other].extend(around.iter().filter(|&&next| next != other));
            by_degree.insert((neighbors[other].len(), other));
        }
        (cnf.size() <= MAX_LITERALS).then_some(()).ok_or(TooLarge)?;
    }
    let one_cycle = cnf.at_most_one(&lasts);
    Ok(cnf.and([permutation, one_cycle]))
}
