//! Linear proofs: what resolution cannot refute, on models that have no checker of their own.

use std::fs;

use itertools::Itertools;

use super::edited::Certificate;
use crate::folder::{Folder, Run, in_checkout};

const HOLES: &str = "array[1..21, 1..20] of var bool: x;
    constraint forall(p in 1..21)(sum(x[p, ..]) >= 1) /\\ forall(h in 1..20)(sum(x[.., h]) <= 1);";
/// Two odd cliques: the relaxation covers half of each, and only rounding shows that to be too much.
const MATCHING: &str = "array[1..2, 1..15, 1..15] of var bool: x;
    constraint forall(k in 1..2, a in 1..15, b in 1..a)(not x[k, a, b]);
    constraint forall(k in 1..2, v in 1..15)(sum(x[k, v, ..]) + sum(x[k, .., v]) <= 1);
    solve maximize sum(x);";

/// `margins` with another name for its board, and an instance that only a Gale-Ryser cut rules out.
fn write_margins(folder: &Folder) {
    let text = |name: &str| fs::read_to_string(in_checkout("models/margins").join(name)).unwrap();
    for name in ["model.mzn", "problem.toml"] {
        folder.write(&format!("p/{name}"), text(name).replace("board", "marks"));
    }
    let cols = (1..=30)
        .map(|column| 8 + column / 3 + 5 * (column / 16))
        .collect_vec();
    let mut rows = [0; 30];
    // The upper half asks for one square more than the columns can give to 15 rows.
    let upper = cols.iter().map(|&sum| sum.min(15)).sum::<usize>() + 1;
    (0..upper).for_each(|square| rows[square % 15] += 1);
    (upper..cols.iter().sum()).for_each(|square| rows[15 + square % 15] += 1);
    folder.write(
        "in",
        format!("30\n{}\n{}\n", rows.iter().join(" "), cols.iter().join(" ")),
    );
}

fn solved(model: &str, tie_break: Option<&str>) -> Certificate {
    let folder = Folder::new();
    folder.write("p/model.mzn", model).write("in", "");
    folder.write(
        "p/problem.toml",
        tie_break.map_or(String::new(), |key| format!("tie_break = \"{key}\"")),
    );
    linear(folder, "solve p in --with ilp", 0)
}

fn linear(folder: Folder, line: &str, exit: i32) -> Certificate {
    let certificate = Certificate::made_in(folder, line, exit);
    assert_eq!(certificate.0.json("verify c", 0)["linear_proofs"], 1);
    certificate
}

fn cut() -> Certificate {
    let folder = Folder::new();
    write_margins(&folder);
    linear(folder, "solve p in", 0)
}

#[test]
fn a_gale_ryser_cut_is_certified_on_a_copy_of_margins() {
    let cut = cut();
    assert!(cut.read("cases.jsonl").contains(r#""said":"impossible""#));
    cut.rejects_swap(
        "linear/1.proof",
        "refute 1*",
        "refute 40*",
        "the multipliers give no contradiction",
    );
    cut.rejects(
        "linear/1.proof",
        |_| String::new(),
        "lacks the proof for 1 part",
    );
}

#[test]
fn a_pigeonhole_is_certified() {
    solved(HOLES, None);
}

#[test]
fn each_part_of_an_optimum_needs_its_own_proof() {
    let matching = solved(MATCHING, None);
    let first_part = |text: &str| text[..text.find("part 1").unwrap()].to_owned();
    matching.rejects("linear/1.proof", first_part, "lacks the proof for 1 part");
    let twice = |text: &str| first_part(text).repeat(2);
    matching.rejects("linear/1.proof", twice, "no further part");
}

#[test]
fn a_value_beyond_the_optimum_is_certified_to_be_wrong() {
    let folder = Folder::new();
    let model = HOLES.replace("sum(x[p, ..]) >= 1", "sum(x[p, ..]) <= 1")
        + "solve maximize sum(p in 1..21, h in 1..20)(x[p, h]);";
    folder
        .write("p/model.mzn", model)
        .write("in", "")
        .write("out", "21\n");
    folder.write(
        "p/problem.toml",
        "[format.default]\ninput = \"\"\noutput = \"{objective}\"\n",
    );
    linear(folder, "check p in out --oracle ilp", 1);
}

/// The stored proof does not move with the search, so its lines can be named.
#[test]
fn a_wrong_multiplier_a_dropped_branch_and_a_bound_off_by_one_have_their_own_reasons() {
    let stored = Certificate::stored("v2/coins-linear");
    let name = "linear/1.proof";
    let lines = stored.read(name).lines().map(String::from).collect_vec();
    let last_else = lines
        .iter()
        .rposition(|line| line.starts_with("else"))
        .unwrap();
    let leaf = lines
        .iter()
        .position(|line| line.starts_with("else"))
        .unwrap()
        - 1;
    let with = |place: usize, line: String| {
        let (before, after) = (&lines[..place], &lines[place + 1..]);
        move |_: &str| {
            before
                .iter()
                .chain([&line])
                .chain(after)
                .filter(|line| !line.is_empty())
                .join("\n")
        }
    };
    let plus_one = |place: usize| {
        let (start, number) = lines[place].rsplit_once(' ').unwrap();
        with(
            place,
            format!("{start} {}", number.parse::<i64>().unwrap() + 1),
        )
    };
    let is_sum = |line: &String| line.starts_with("refute") && line.matches("*r").count() > 1;
    let sum = lines.iter().position(is_sum).unwrap();
    let wrong = lines[sum].replacen("*r", "0*r", 1);
    stored.rejects(
        name,
        with(sum, wrong),
        "the multipliers give no contradiction",
    );
    stored.rejects(
        name,
        with(leaf, String::new()),
        "a branch is missing: nothing refutes the first side",
    );
    stored.rejects(
        name,
        |_| lines[..last_else].join("\n"),
        "a branch is missing: the proof ends inside a split",
    );
    stored.rejects(
        name,
        plus_one(last_else),
        "the two sides of a split do not meet",
    );
    let below = lines
        .iter()
        .position(|line| line.starts_with("below"))
        .unwrap();
    stored.rejects(name, plus_one(below), "but the witness has");
}

#[test]
#[ignore = "needs veripb"]
fn veripb_accepts_the_linear_proofs_and_rejects_a_weakened_formula() {
    let certificates = [
        cut(),
        solved(HOLES, None),
        solved(MATCHING, Some("array1d(x)")),
        linear(Folder::new(), "solve $MODELS/coins --with ilp", 0),
        Certificate::stored("v2/coins-linear"),
    ];
    for Certificate(folder) in certificates {
        folder.run("verify c --veripb out").exits(0);
        let names = fs::read_dir(folder.path().join("out")).unwrap();
        let names = names.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        let stems = names.filter_map(|name| Some(name.strip_suffix(".opb")?.to_owned()));
        let stems = stems.collect_vec();
        assert!(!stems.is_empty());
        for stem in stems {
            let check = || {
                Run::of(&mut folder.command("veripb", &format!("out/{stem}.opb out/{stem}.pbp")))
            };
            check().exits(0).says("s VERIFIED UNSATISFIABLE");
            let formula = format!("out/{stem}.opb");
            folder.write(
                &formula,
                folder
                    .read(&formula)
                    .replace(">= ", ">= -9")
                    .replace("-9-", "-9"),
            );
            assert_ne!(check().code, Some(0));
        }
    }
}
