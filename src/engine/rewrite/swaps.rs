//! Finds variables that can change places, such as the members of a team, and keeps them sorted.
//!
//! Two can if the copy of the task with them swapped has the same nodes, for symbolic inputs. Of
//! the answers that differ by such swaps, the sorted one is the lexicographically first. So is the
//! naming that `symmetry` keeps, and both can be demanded (Crawford and others, "Symmetry-breaking
//! predicates for search problems", 1996).

use itertools::Itertools;

use super::arithmetic::SHORT_EQUATION;
use super::reduced::{translate, unranked_roots};
use super::scopes::Scopes;
use crate::ir::{Graph, Node, Op, Task};
use crate::order::Ordered;

/// The variables of one domain are given up after so many neighbors that cannot change places.
const MAX_MISSES: usize = 3;
/// The most nodes and operands in all swapped copies together.
const MAX_WORK: usize = 2_000_000;

/// `order` must begin with the variables that are elements of the tie-break, in its order. Gives
/// the pairs whose first may be required to be at most the second.
pub fn sorted_pairs(task: &Task, scopes: &Scopes, order: &[Node]) -> Vec<(Node, Node)> {
    let domains = scopes.vars.iter().map(|&var| task.graph.domain(var));
    let domains = domains.collect_vec();
    if domains.iter().all_unique() {
        return Vec::new();
    }
    // Sorting can only improve the variables that are elements of the tie-break.
    let roots = unranked_roots(task, order);
    let mut graph = task.graph.clone();
    let mut copy = |pair| {
        let mut constraints = swapped(&mut graph, &roots, pair);
        let key = constraints.split_off(task.constraints.len());
        (constraints.into_iter().ordered().collect_vec(), key)
    };
    let original = copy([Node::FALSE; 2]);

    let (mut copies, mut pairs) = (0..MAX_WORK / task.graph.size(), Vec::new());
    for domain in domains.iter().unique() {
        let places = domains.iter().positions(|other| other == domain);
        let (mut classes, mut misses) = (Vec::<Vec<Node>>::new(), 0);
        for var in places.map(|place| scopes.vars[place]) {
            match classes.last_mut() {
                _ if misses == MAX_MISSES || copies.next().is_none() => break,
                Some(class) if copy([class[0], var]) == original => class.push(var),
                last => {
                    misses += usize::from(last.is_some());
                    classes.push(vec![var]);
                }
            }
        }
        for class in classes {
            let members = order.iter().copied().filter(|var| class.contains(var));
            pairs.extend(members.tuple_windows::<(_, _)>());
        }
    }
    pairs.retain(|_| !graph.has_unbounded());
    pairs
}

/// The copies have short sums opened and `all_different` sorted, so that `abs(a - b)` and
/// `abs(b - a)` are one node.
fn swapped(graph: &mut Graph, roots: &[Node], pair: [Node; 2]) -> Vec<Node> {
    translate(graph, roots, |graph, node, operands| {
        if let Some(side) = pair.iter().position(|&own| own == node) {
            return Some(pair[1 - side]);
        }
        match graph.op(node) {
            Op::AllDifferent(_) => {
                Some(graph.all_different(&operands.iter().copied().ordered().collect_vec()))
            }
            Op::Sum {
                weights, constant, ..
            } => {
                let (mut opened, mut total) = (Vec::new(), *constant);
                for (&weight, &operand) in weights.iter().zip(operands) {
                    match graph.op(operand) {
                        Op::Sum {
                            terms,
                            weights,
                            constant,
                        } if terms.len() <= SHORT_EQUATION => {
                            for (&factor, &term) in weights.iter().zip(terms) {
                                opened.push((weight.checked_mul(factor)?, term));
                            }
                            total = total.checked_add(weight.checked_mul(*constant)?)?;
                        }
                        _ => opened.push((weight, operand)),
                    }
                }
                Some(graph.sum(opened, total))
            }
            _ => None,
        }
    })
}
