//! `solve` and `check`: samples, the largest sizes, and files as people save them.

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;

use crate::folder::{Folder, gainsay};

const SOLVERS: [&str; 5] = ["fast", "sat", "ilp", "search", "brute"];

/// Rows written with `/` between them.
fn lines(rows: &str) -> String {
    rows.replace('/', "\n") + "\n"
}

/// Solves, and has `check` accept the answer.
fn solve_and_check(problem: &str, with: &str, input: &str) -> String {
    let folder = Folder::new();
    let run = folder
        .write("in", input)
        .run(&format!("solve {problem} in --with {with}"));
    run.exits(0);
    folder
        .feed(&format!("check {problem} in -"), &run.stdout)
        .prints("right\n");
    run.stdout
}

#[test]
fn every_solver_colors_the_moreblack_samples() {
    let islands = ["#.#.#./.#.#.#"; 3].join("/");
    let samples = [
        (".#./###/.#.", ".b./bwb/.b."),
        (&islands, &islands.replace('#', "b")),
        ("######", "bwbwbw"),
        (".#./.#./###/.#.", ".w./.b./bwb/.b."),
        ("../..", "../.."),
    ];
    for ((board, answer), with) in samples.iter().cartesian_product(SOLVERS) {
        assert_eq!(
            solve_and_check("moreblack", with, &lines(board)),
            lines(answer),
            "{with}"
        );
    }
}

/// The input that a square board of `X` and `.` answers.
fn margins_of(board: &str) -> String {
    let rows = board.lines().map(str::as_bytes).collect_vec();
    let all = || 0..rows.len();
    let across = all()
        .map(|i| all().filter(|&j| rows[i][j] == b'X').count())
        .join(" ");
    let down = all()
        .map(|j| all().filter(|&i| rows[i][j] == b'X').count())
        .join(" ");
    format!("{}\n{across}\n{down}\n", rows.len())
}

#[test]
fn every_solver_fills_the_margins_samples() {
    let samples = [
        "2/1 1/1 1",
        "3/1 1 2/1 2 1",
        "3/1 3 1/2 2 1",
        "3/1 1 2/1 1 2",
        "3/1 1 3/1 1 3",
        "4/1 2 3 2/2 3 2 1",
        "4/1 2 3 2/2 3 3 0",
    ];
    for with in SOLVERS {
        for input in samples.map(lines) {
            assert_eq!(
                margins_of(&solve_and_check("margins", with, &input)),
                input,
                "{with}"
            );
        }
        assert_eq!(
            solve_and_check("margins", with, &lines("3/1 3 3/1 3 3")),
            "-1\n"
        );
        assert_eq!(
            solve_and_check("tomography", with, &lines("4 4/3 3 3 1/4 4 1 1")),
            "No\n"
        );
    }
}

#[test]
fn every_solver_decides_the_snake_samples() {
    let input = lines("6/2/##/../2/##/.#/2/#./.#/7/#.###../#######/6/##.#../.###../5/##.##/.#.#.");
    for with in SOLVERS {
        assert_eq!(
            solve_and_check("snake", with, &input),
            lines("yes/yes/no/no/yes/no"),
            "{with}"
        );
    }
}

fn random_board(seed: u64, [empty, full]: [char; 2]) -> String {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    let mut cell = |_| if rng.random_bool(0.6) { full } else { empty };
    (0..50)
        .map(|_| (0..50).map(&mut cell).collect::<String>() + "\n")
        .collect()
}

#[test]
fn fast_sat_and_ilp_give_one_coloring_of_a_full_size_board() {
    let (folder, board) = (Folder::new(), random_board(1, ['.', '#']));
    let fast = solve_and_check("moreblack", "fast", &board);
    for with in ["sat", "ilp"] {
        folder
            .feed(&format!("solve moreblack --with {with}"), &board)
            .prints(&fast);
    }
}

#[test]
fn fast_and_ilp_decide_full_size_margins() {
    let solvable = margins_of(&random_board(2, ['.', 'X']));
    // The totals agree, but a full row crosses an empty column.
    let impossible = format!("50\n50 0{0}\n50 0{0}\n", " 25".repeat(48));
    for with in ["fast", "ilp"] {
        assert_eq!(
            margins_of(&solve_and_check("margins", with, &solvable)),
            solvable
        );
        Folder::new()
            .feed(&format!("solve margins --with {with}"), &impossible)
            .prints("-1\n");
    }
}

#[test]
fn fast_and_sat_decide_full_size_snakes() {
    let row = |gaps: &[usize]| {
        (0..500)
            .map(|c| if gaps.contains(&c) { '.' } else { '#' })
            .collect::<String>()
    };
    let grid = |top, bottom| format!("500\n{}\n{}\n", row(top), row(bottom));
    let (snake, apart, odd) = (
        grid(&[100, 401], &[]),
        grid(&[250], &[250]),
        grid(&[100, 400], &[]),
    );
    let (folder, three) = (Folder::new(), format!("{snake}{apart}{odd}"));
    folder
        .feed("solve snake --with sat", format!("3\n{three}"))
        .prints("yes\nno\nno\n");
    folder
        .feed(
            "solve snake --with fast",
            format!("500\n{}{snake}{odd}", three.repeat(166)),
        )
        .prints(&("yes\nno\nno\n".repeat(166) + "yes\nno\n"));
    let path = solve_and_check("snake --format path", "fast", &format!("1\n{snake}"));
    assert_eq!(path.split_whitespace().count(), 1 + 1001);
}

#[test]
fn an_input_reads_alike_however_it_was_saved() {
    let text = "2\n1 2\n1 2\n";
    let utf16 = |bytes: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(bytes)
            .collect_vec()
    };
    let saved = [
        text.replace('\n', "\r\n").into_bytes(),
        format!("\u{feff}{text}").into_bytes(),
        text.replace('\n', " \t\n\n").into_bytes(),
        text.trim_end().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    let folder = Folder::new();
    for bytes in saved {
        folder.feed("solve margins", &bytes).prints(".X\nXX\n");
        folder
            .write("in", &bytes)
            .feed("check margins in -", "\u{feff}. X\r\nX X")
            .prints("right\n");
    }
    for yes in ["Yes", "YES\r\n"] {
        folder
            .write("in", "1\n1\n#\n.\n")
            .feed("check snake in -", yes)
            .prints("right\n");
    }
}

#[test]
fn a_moreblack_board_has_three_spellings() {
    let folder = Folder::new();
    folder
        .feed("solve moreblack", "2 2\n##\n#.\n")
        .prints("wb\nb.\n");
    folder
        .feed("solve moreblack", "##\n#.\n")
        .prints("wb\nb.\n");
    folder
        .feed("solve moreblack", r###"{"##", "#."}"###)
        .prints("{\"wb\", \"b.\"}\n");
}

#[test]
fn check_names_the_broken_constraint_or_shows_the_better_answer() {
    let folder = Folder::new();
    folder
        .write("sums", "2\n1 2\n1 2\n")
        .write("board", "##\n#.\n")
        .write("pair", "##\n");
    folder
        .feed("check margins sums -", "X.\nXX\n")
        .exits(1)
        .says("\"column sums\" (margins/model.mzn:10) with j = 1");
    for (files, output, kind, expected) in [
        ("margins sums", "-1", "missed", ".X\nXX\n"),
        ("moreblack board", "bw\nw.", "suboptimal", "wb\nb.\n"),
        ("moreblack pair", "wb", "tie-break", "bw\n"),
        ("moreblack pair", "bb", "invalid", "bw\n"),
        ("moreblack pair", "b?", "malformed", "bw\n"),
    ] {
        folder
            .feed(&format!("check {files} - --json"), output)
            .exits(1)
            .reports(&[json!({"verdict": "failed", "kind": kind, "expected": expected})]);
    }
}

#[test]
fn a_bare_objective_is_judged_as_a_claim() {
    let folder = Folder::new();
    let check = |claim| {
        folder
            .write("in", "3 6\n1 3 4\n")
            .feed("check coin-change in - --format value --json", claim)
    };
    check("2").exits(0).reports(&[json!({"verdict": "passed"})]);
    for (claim, kind) in [
        ("3", "suboptimal"),
        ("1", "invalid"),
        ("impossible", "missed"),
    ] {
        check(claim)
            .exits(1)
            .reports(&[json!({"kind": kind, "expected": "2\n"})]);
    }
}

#[test]
fn a_bare_model_reads_dzn_and_json() {
    let folder = Folder::new();
    folder.write(
        "parts.mzn",
        "int: n; int: k; array[1..n] of int: a; array[1..n] of var 1..k: part;
         constraint forall(p in 1..k)(k * sum(i in 1..n)(a[i] * (part[i] = p)) = sum(a));",
    );
    for (input, solvable) in [
        ("n = 5; k = 3; a = [1, 1, 2, 2, 2];", false),
        (r#"{"n": 5, "k": 4, "a": [1, 1, 2, 2, 2]}"#, true),
    ] {
        folder
            .feed("solve parts.mzn --json", input)
            .exits(0)
            .reports(&[json!({"solvable": solvable})]);
    }
}

#[test]
fn list_shows_problems_and_their_algorithms() {
    gainsay("list")
        .exits(0)
        .says("moreblack")
        .says("vertex-cover");
    gainsay("list snake --json").exits(0).reports(&[json!({
        "formats": ["default", "path", "dzn", "json"],
        "algorithms": ["fast", "connected-only", "parity-only", "top-first-walk"],
    })]);
}
