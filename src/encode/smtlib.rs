//! A condition on a graph as an SMT-LIB 2 script over the integers, one definition for each node.

use std::io::{self, Write};

use itertools::Itertools;

use crate::ir::{Domain, Graph, INFINITY, Node, Op};

/// `name` gives a leaf its symbol, which holds neither `|` nor a backslash, and starts with no `_`.
pub fn write(
    graph: &Graph,
    conditions: &[Node],
    name: &dyn Fn(Node) -> String,
    out: &mut dyn Write,
) -> io::Result<()> {
    let (script, cone) = (
        Script { graph, name },
        graph.cone(conditions.iter().copied()),
    );
    let is_linear = |&node: &Node| match graph.op(node) {
        Op::Mul(_) => false,
        Op::Div([_, divisor]) | Op::Mod([_, divisor]) => graph.as_constant(*divisor).is_some(),
        _ => true,
    };
    let logic = if cone.iter().all(is_linear) {
        "QF_LIA"
    } else {
        "QF_NIA"
    };
    writeln!(
        out,
        "(set-option :produce-models true)\n(set-logic {logic})"
    )?;
    let inputs = graph.input_nodes().into_iter().map(|input| input.1);
    let vars = cone
        .iter()
        .copied()
        .filter(|&node| matches!(graph.op(node), Op::Var(_)));
    for leaf in inputs.chain(vars) {
        let symbol = script.int(leaf);
        writeln!(
            out,
            "(declare-const {symbol} Int)\n(assert {})",
            member(&symbol, &graph.domain(leaf))
        )?;
    }
    for &node in &cone {
        let op = graph.op(node);
        if !op.operands().is_empty() {
            let sort = if is_logical(op) { "Bool" } else { "Int" };
            writeln!(
                out,
                "(define-fun _{} () {sort} {})",
                node.index(),
                script.term(op)
            )?;
        }
    }
    for &condition in conditions {
        writeln!(out, "(assert {})", script.truth(condition))?;
    }
    writeln!(out, "(check-sat)")
}

fn is_logical(op: &Op) -> bool {
    use Op::*;
    matches!(
        op,
        Not(_)
            | And(_)
            | Or(_)
            | Xor(_)
            | Le(_)
            | Eq(_)
            | Member(..)
            | AllDifferent(_)
            | Subcircuit(_)
    )
}

fn number(value: i64) -> String {
    match value {
        0.. => value.to_string(),
        _ => format!("(- {})", value.unsigned_abs()),
    }
}

/// An operator that takes two or more operands, on any number of them.
fn chain(operator: &str, neutral: &str, operands: impl IntoIterator<Item = String>) -> String {
    match &operands.into_iter().collect_vec()[..] {
        [] => neutral.to_owned(),
        [only] => only.clone(),
        all => format!("({operator} {})", all.join(" ")),
    }
}

fn member(value: &str, set: &Domain) -> String {
    let within = |&(low, high): &(i64, i64)| {
        let above = (low > -INFINITY).then(|| format!("(<= {} {value})", number(low)));
        let below = (high < INFINITY).then(|| format!("(<= {value} {})", number(high)));
        chain("and", "true", above.into_iter().chain(below))
    };
    chain("or", "false", set.ranges().iter().map(within))
}

/// The item at an index from 0, which is clamped.
fn element(index: &str, items: &[String]) -> String {
    let (last, others) = items.split_last().expect("there is an item");
    let tests = others
        .iter()
        .enumerate()
        .map(|(place, item)| format!("(ite (<= {index} {place}) {item} "));
    format!("{}{last}{}", tests.format(""), ")".repeat(others.len()))
}

/// The successors are a permutation, and the walk from the first visited node meets all others.
fn subcircuit(successors: &[String]) -> String {
    let (count, all) = (successors.len(), || successors.iter().enumerate());
    let first = all().rev().fold("0".into(), |later: String, (node, next)| {
        format!("(ite (= {next} {node}) {later} {node})")
    });
    let steps = (1..count).map(|step| {
        format!(
            "(let ((_s{step} {})) ",
            element(&format!("_s{}", step - 1), successors)
        )
    });
    let met = all().map(|(node, next)| {
        let times = (0..count).map(|step| format!("(= _s{step} {node})"));
        format!(
            "(and (<= 0 {next}) (< {next} {count}) (or (= {next} {node}) {}))",
            times.format(" ")
        )
    });
    let distinct = (count > 1).then(|| format!("(distinct {})", successors.join(" ")));
    let body = chain("and", "true", met.chain(distinct));
    format!(
        "(let ((_s0 {first})) {}{body}{}",
        steps.format(""),
        ")".repeat(count)
    )
}

struct Script<'a> {
    graph: &'a Graph,
    name: &'a dyn Fn(Node) -> String,
}

impl Script<'_> {
    fn int(&self, node: Node) -> String {
        match self.graph.op(node) {
            Op::Const(value) => number(*value),
            Op::Input(_) | Op::Var(_) => format!("|{}|", (self.name)(node)),
            op if is_logical(op) => format!("(ite _{} 1 0)", node.index()),
            _ => format!("_{}", node.index()),
        }
    }

    fn truth(&self, node: Node) -> String {
        match self.graph.op(node) {
            Op::Const(value) => (*value != 0).to_string(),
            op if is_logical(op) => format!("_{}", node.index()),
            _ => format!("(= {} 1)", self.int(node)),
        }
    }

    fn term(&self, op: &Op) -> String {
        let ints = op
            .operands()
            .iter()
            .map(|&node| self.int(node))
            .collect_vec();
        let truths = || op.operands().iter().map(|&node| self.truth(node)).join(" ");
        let (a, b) = (&ints[0], ints.get(1).map_or("", String::as_str));
        match op {
            Op::Const(_) | Op::Input(_) | Op::Var(_) => unreachable!("a leaf has no definition"),
            Op::Not(_) => format!("(not {})", truths()),
            Op::And(_) => format!("(and {})", truths()),
            Op::Or(_) => format!("(or {})", truths()),
            Op::Xor(_) => format!("(xor {})", truths()),
            Op::Ite([condition, ..]) => format!("(ite {} {b} {})", self.truth(*condition), ints[2]),
            Op::Sum {
                weights, constant, ..
            } => {
                let terms = weights
                    .iter()
                    .zip(&ints)
                    .map(|(&weight, term)| match weight {
                        1 => term.clone(),
                        _ => format!("(* {} {term})", number(weight)),
                    });
                chain(
                    "+",
                    "0",
                    terms.chain((*constant != 0).then(|| number(*constant))),
                )
            }
            Op::Le(_) => format!("(<= {a} {b})"),
            Op::Eq(_) => format!("(= {a} {b})"),
            Op::Member(_, set) => member(a, set),
            Op::Mul(_) => format!("(* {a} {b})"),
            // SMT-LIB's remainder is never negative, where ours has the dividend's sign.
            Op::Div([_, divisor]) | Op::Mod([_, divisor]) => {
                let (operator, by_zero) = if matches!(op, Op::Div(_)) {
                    ("div", "0")
                } else {
                    ("mod", &a[..])
                };
                let usual =
                    format!("(ite (<= 0 {a}) ({operator} {a} {b}) (- ({operator} (- {a}) {b})))");
                match self.graph.as_constant(*divisor) {
                    Some(0) => by_zero.to_owned(),
                    Some(_) => usual,
                    None => format!("(ite (= {b} 0) {by_zero} {usual})"),
                }
            }
            Op::Min(_) | Op::Max(_) => {
                let keeps = if matches!(op, Op::Min(_)) { "<=" } else { ">=" };
                let steps = ints[1..]
                    .iter()
                    .map(|next| format!("(let ((_m (ite ({keeps} _m {next}) _m {next}))) "));
                format!(
                    "(let ((_m {a})) {}_m{}",
                    steps.format(""),
                    ")".repeat(ints.len())
                )
            }
            Op::Element(_) => element(a, &ints[1..]),
            Op::AllDifferent(_) => format!("(distinct {})", ints.join(" ")),
            Op::Subcircuit(_) => subcircuit(&ints),
        }
    }
}
