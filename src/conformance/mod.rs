//! Holds the language to real MiniZinc with Gecode: the same solutions, each worth the same.
//!
//! `cargo test --lib conformance -- --ignored` runs these; they fail if `minizinc` is missing.

mod gallery;
mod random;

use std::process::Command;

use itertools::Itertools;

use crate::ir::Shape;
use crate::lang::Model;
use crate::lang::tests::Solutions;

/// Which solutions MiniZinc is asked for.
#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    All,
    Best,
}

/// Items that print the objective, then the answer's cells as we lay them out.
fn closing_items(model: &Model, shape: &Shape, solve: &str, wanted: Wanted) -> String {
    let answers = model
        .variables()
        .iter()
        .zip(&shape.outputs)
        .filter(|(variable, _)| variable.is_answer);
    let lists = answers.map(|(_, output)| {
        let items = if output.dims.is_empty() {
            format!("[{}]", output.name)
        } else {
            output.name.clone()
        };
        match output.universe {
            Some(range) => format!(
                "[bool2int(k_ in fix(c_)) | c_ in {items}, k_ in {}..{}]",
                range.low, range.high
            ),
            None => format!("[0 + fix(c_) | c_ in {items}]"),
        }
    });
    let objective = solve
        .split_once("imize")
        .map_or("0;", |(_, objective)| objective);
    let solve = if wanted == Wanted::Best { solve } else { "" };
    format!(
        "var int: worth_ = {objective} {solve} output [show([fix(worth_)] ++ {}), \"\\n\"];",
        lists.format(" ++ ")
    )
}

/// MiniZinc's solutions, or why it gave none. `items` has no solve item; `solve` is that.
fn theirs(
    model: &Model,
    shape: &Shape,
    items: &str,
    solve: &str,
    wanted: Wanted,
) -> Result<Solutions, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("under-test.mzn");
    std::fs::write(
        &path,
        format!("{items}\n{}", closing_items(model, shape, solve, wanted)),
    )
    .unwrap();
    let mut command = Command::new("minizinc");
    command.args(["-G", "std", "--solver", "gecode"]).arg(path);
    command.args(["-D", "mzn_ignore_symmetry_breaking_constraints=true"]);
    command.args((wanted == Wanted::All).then_some("--all-solutions"));
    let output = command.output().expect("minizinc is installed");
    let printed = String::from_utf8_lossy(&output.stdout);
    if !output.status.success() || printed.contains("UNKNOWN") {
        return Err(format!(
            "{printed}{}",
            String::from_utf8_lossy(&output.stderr)
        ));
    }
    let solution = |line: &str| {
        let numbers: Vec<i64> = serde_json::from_str(line).expect(line);
        (numbers[1..].to_vec(), shape.objective.map(|_| numbers[0]))
    };
    Ok(printed
        .lines()
        .filter(|line| line.starts_with('['))
        .map(solution)
        .collect())
}

/// An answer on which the two differ, if there is one.
fn difference(ours: &Solutions, theirs: &Solutions) -> Option<String> {
    let odd = ours
        .keys()
        .chain(theirs.keys())
        .find(|answer| ours.get(*answer) != theirs.get(*answer))?;
    Some(format!(
        "{odd:?} is {:?} here and {:?} in MiniZinc",
        ours.get(odd),
        theirs.get(odd)
    ))
}
