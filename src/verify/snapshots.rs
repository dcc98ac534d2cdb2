//! Pins lowering and the reference encoding: a stored proof fits only the very same clauses or rows.

use std::fmt::Write;
use std::ops::ControlFlow;

use crate::budget::Budget;
use crate::certificate::format::digest;
use crate::certificate::{Lowering, Obligations};
use crate::encode::cnf::Cnf;
use crate::encode::rows::Encoding;
use crate::ir::Ratio;
use crate::linear::Step;
use crate::problem::{Problem, built_in_names};
use crate::questions::{Procedure, Question, Questions, RuleUnderTest};
use crate::space::{Instance, Scope, Walk};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/certificates");
/// The formulas are for the shape of the instance at this place in the total order.
const PLACE: usize = 2000;

fn fingerprint(formulas: impl IntoIterator<Item = Cnf>) -> String {
    let mut text = Vec::new();
    for cnf in formulas {
        cnf.write_dimacs(&mut text).unwrap();
    }
    summary(&text)
}

fn summary(text: &[u8]) -> String {
    format!("{} bytes, {}", text.len(), &digest(text).unwrap()[..16])
}

fn late_instance(scope: &Scope) -> Instance {
    let mut walk = Walk::new(scope);
    let instances = std::iter::from_fn(|| walk.next(Budget::UNLIMITED).unwrap());
    instances.take(PLACE).last().unwrap()
}

fn snapshot(problem: &Problem, lines: &mut String) {
    let (scope, model) = (Scope::new(problem, &[]).unwrap(), &problem.model);
    let instance = late_instance(&scope);
    let lowering = Lowering::new(model, &instance, Budget::UNLIMITED).unwrap();
    let key = lowering
        .task
        .key
        .iter()
        .map(|&node| lowering.task.graph.bounds(node).high);
    let rows = [
        (instance.cells.clone(), Some(key.collect())),
        (instance.block.first(), None),
    ];
    let formula = lowering.some_row_is_beaten(&rows).unwrap();
    writeln!(lines, "{}: {}", problem.name, fingerprint([formula])).unwrap();

    for name in problem.rule_names() {
        let rule = &model
            .parse_rule(problem.rule_source(name).unwrap().clone())
            .unwrap();
        let parameters: Vec<i64> = rule
            .parameters()
            .iter()
            .map(|each| each.values[0].1)
            .collect();
        let subject = RuleUnderTest {
            model,
            procedure: Procedure::Rule(rule, &parameters),
        };
        let mut first = |piece| Ok(ControlFlow::Break(piece));
        let piece = subject.each_piece(&instance.block, Budget::UNLIMITED, &mut first);
        let mut questions = Questions::new(&piece.unwrap().break_value().unwrap()).unwrap();
        let worse = Question::Worse(Ratio { got: 3, best: 2 });
        let formulas = Question::all(Question::Beaten)
            .into_iter()
            .filter(|&question| question != Question::Beyond)
            .chain([worse])
            .filter_map(|question| {
                let condition = questions.condition(question);
                Some(questions.encode(&[condition]).ok()?.cnf)
            });
        writeln!(lines, "{} {name}: {}", problem.name, fingerprint(formulas)).unwrap();
    }
}

fn snapshot_rows(problem: &Problem, lines: &mut String) {
    let instance = late_instance(&Scope::new(problem, &[]).unwrap());
    let lowering = Lowering::new(&problem.model, &instance, Budget::UNLIMITED).unwrap();
    let mut text = String::new();
    for part in Obligations::new(&lowering.task, &instance.cells, None)
        .unwrap()
        .parts
    {
        let system = Encoding::new(&part.task, &[], Budget::UNLIMITED)
            .unwrap()
            .system()
            .unwrap();
        system
            .columns
            .iter()
            .for_each(|own| writeln!(text, "{} {}", own.low, own.high).unwrap());
        for row in system.rows.into_iter().chain(system.key) {
            writeln!(text, "{}", Step::Split(row)).unwrap();
        }
    }
    writeln!(lines, "{}: {}", problem.name, summary(text.as_bytes())).unwrap();
}

/// `GAINSAY_RENEW=1` writes the digests anew. That is right after a change to a model or a rule,
/// and never after a change to the code of a released encoding.
#[test]
fn the_pinned_formulas_are_unchanged() {
    let built_in = built_in_names()
        .into_iter()
        .map(|name| format!("builtin:{name}"));
    let (mut clauses, mut rows) = (String::new(), String::new());
    for reference in built_in.chain([format!("{FOLDER}/models/operations")]) {
        let problem = Problem::open(&reference, &[]).unwrap();
        snapshot(&problem, &mut clauses);
        snapshot_rows(&problem, &mut rows);
    }
    snapshot_rows(
        &Problem::open(&format!("{FOLDER}/models/rows"), &[]).unwrap(),
        &mut rows,
    );
    for (name, lines) in [("v1/formulas.txt", clauses), ("v2/rows.txt", rows)] {
        let path = format!("{FOLDER}/{name}");
        if std::env::var_os("GAINSAY_RENEW").is_some() {
            std::fs::write(&path, &lines).unwrap();
        }
        assert_eq!(lines, std::fs::read_to_string(path).unwrap());
    }
}
