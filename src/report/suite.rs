//! A killing suite: its tests, and which of them catches which candidate.

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::text::{block, counted, harmless, table};
use crate::space::Scope;
use crate::suite::Suite;

pub fn json(scope: &Scope, suite: &Suite) -> Value {
    let tests = suite.tests.iter().map(|test| {
        let catches = test.catches.iter();
        let catches = catches.map(|(&place, kind)| (suite.candidates[place].clone(), json!(kind)));
        json!({"input": test.input, "answer": test.answer, "catches": Map::from_iter(catches)})
    });
    json!({
        "problem": scope.problem.name, "scope": scope.statement, "offered": suite.offered,
        "cut_short": suite.cut_short, "tests": tests.collect_vec(),
        "uncaught": suite.uncaught().collect_vec(),
    })
}

pub fn text(scope: &Scope, suite: &Suite) -> String {
    let uncaught = suite.uncaught().collect_vec();
    let mut text = format!(
        "{}: {} for {} of {}\n",
        scope.problem.name,
        counted(suite.tests.len() as u64, "test"),
        suite.candidates.len() - uncaught.len(),
        counted(suite.candidates.len() as u64, "candidate"),
    );
    if !suite.tests.is_empty() {
        let limit = if suite.cut_short {
            " before the time limit"
        } else {
            ""
        };
        let offered = counted(suite.offered, "instance");
        text += &format!("  no smaller set does it, among the {offered} tried{limit}\n");
    }
    for (number, test) in (1..).zip(&suite.tests) {
        text += &format!("\n{}", block(&format!("test {number}"), &test.input));
        text += &block("its answer", &test.answer);
    }
    let tests = (1..=suite.tests.len()).map(|number| format!("test {number}"));
    let mut rows = vec![
        std::iter::once("candidate".to_owned())
            .chain(tests)
            .collect_vec(),
    ];
    for (place, name) in suite.candidates.iter().enumerate() {
        let kinds = suite.tests.iter().map(|test| test.catches.get(&place));
        let kinds = kinds.map(|kind| kind.map_or("-", |kind| kind.name()).to_owned());
        rows.push(std::iter::once(name.clone()).chain(kinds).collect());
    }
    if !suite.tests.is_empty() {
        text += &format!("\n{}", table(&rows));
    }
    for name in uncaught {
        text += &format!(
            "note: no test was found that reliably catches {name}; if it is wrong, raise --time\n"
        );
    }
    harmless(&text)
}
