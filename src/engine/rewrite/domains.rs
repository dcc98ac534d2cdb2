//! Gives a task the variables that a search wants: narrow domains without wide gaps, and one
//! integer in place of Booleans of which exactly one, or at most one, holds.

use itertools::Itertools;

use super::reduced::Reduced;
use crate::ir::{Domain, Graph, Leaf, LinearForm, Node, Op, Task};
use crate::order::Ordered;

/// A domain with at most this many values, spread more widely, is searched by position.
const FEW_VALUES: u64 = 56;

/// Booleans that one integer picks among.
struct Choice {
    constraint: Node,
    members: Vec<usize>,
    /// 0 if it may pick none, else 1.
    least: i64,
}

pub fn restate(task: &Task) -> Reduced {
    let mut graph = Graph::default();
    let Some(domains) = task.narrowed_domains() else {
        let key = vec![Node::FALSE; task.key.len()];
        return Reduced {
            task: Task::new(graph, [Node::FALSE], key, task.has_objective),
            values: Vec::new(),
        };
    };
    let mut choice_of = vec![None; domains.len()];
    let mut choices = Vec::new();
    let found = task.constraints.iter();
    let found = found.filter_map(|&constraint| choice(task, &domains, constraint));
    for choice in found.ordered_by_key(|choice| -choice.least) {
        if choice.members.iter().all(|&var| choice_of[var].is_none()) {
            (choice.members.iter()).for_each(|&var| choice_of[var] = Some(choices.len()));
            choices.push(choice);
        }
    }
    let mut values = vec![None; domains.len()];
    for (var, domain) in domains.iter().enumerate() {
        match choice_of[var].map(|choice| &choices[choice]) {
            _ if values[var].is_some() => {}
            None => values[var] = Some(variable(&mut graph, domain)),
            Some(Choice { members, least, .. }) => {
                let picked = graph.var(Domain::range(*least, members.len() as i64));
                for (value, &member) in (1..).zip(members) {
                    let value = graph.constant(value);
                    values[member] = Some(graph.eq(picked, value));
                }
            }
        }
    }
    let values = values.into_iter().flatten().collect_vec();
    let is_open = |&node: &Node| choices.iter().all(|choice| choice.constraint != node);
    let mut roots = task
        .constraints
        .iter()
        .copied()
        .filter(is_open)
        .collect_vec();
    roots.extend(&task.key);
    let mut copies = graph.import(&task.graph, &roots, |graph, leaf, domain| match leaf {
        Leaf::Input(slot) => graph.input(slot, &domain),
        Leaf::Var(var) => values[var],
    });
    let key = copies.split_off(roots.len() - task.key.len());
    Reduced {
        task: Task::new(graph, copies, key, task.has_objective),
        values,
    }
}

fn variable(graph: &mut Graph, domain: &Domain) -> Node {
    let (low, high) = domain.hull().expect("no domain is empty");
    if low == high {
        return graph.constant(low);
    }
    if domain.size() > FEW_VALUES || high.abs_diff(low) < FEW_VALUES {
        return graph.var(domain.clone());
    }
    let position = graph.var(Domain::range(0, domain.size() as i64 - 1));
    let values = domain.values().map(|value| graph.constant(value));
    let values = values.collect_vec();
    graph.element(position, &values)
}

fn choice(task: &Task, domains: &[Domain], constraint: Node) -> Option<Choice> {
    let (count, least) = match *task.graph.op(constraint) {
        Op::Eq([Node::TRUE, count]) => (count, 1),
        Op::Le([count, Node::TRUE]) => (count, 0),
        _ => return None,
    };
    let form = LinearForm::of(&task.graph, count);
    let member = |&(weight, term): &(i64, Node)| match *task.graph.op(term) {
        Op::Var(var) if weight == 1 && domains[var] == Domain::boolean() => Some(var),
        _ => None,
    };
    let members: Vec<usize> = form.terms.iter().map(member).collect::<Option<_>>()?;
    (form.constant == 0 && members.len() >= 2).then_some(Choice {
        constraint,
        members,
        least,
    })
}
