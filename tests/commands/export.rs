//! Exported files, held to other people's solvers.

use crate::folder::{Folder, Run};

/// A problem, an instance, its optimum (0 without an objective), and whether it maximizes.
const INSTANCES: [(&str, &str, Option<i64>, bool); 9] = [
    ("margins", "3\n1 1 3\n1 1 3\n", Some(0), false),
    ("margins", "3\n1 3 3\n1 3 3\n", None, false),
    ("snake", "1\n6\n##.#..\n.###..\n", Some(0), false),
    ("snake", "1\n3\n.#.\n###\n", None, false),
    ("moreblack", "4 3\n.#.\n.#.\n###\n.#.\n", Some(4), true),
    ("knapsack", "3 10\n6 13\n5 10\n5 10\n", Some(20), true),
    ("coin-change", "3 100\n40 60 70\n", Some(2), false),
    ("makespan", "5 2\n3 3 2 2 2\n", Some(6), false),
    (
        "tsp",
        "4\n0 1 2 9\n1 0 1 2\n2 1 0 1\n9 2 1 0\n",
        Some(6),
        false,
    ),
];

fn export(problem: &str, input: &str, flags: &str, file: &str) -> Folder {
    let folder = Folder::new();
    folder.write(
        file,
        &folder
            .feed(&format!("export {problem} {flags}"), input)
            .exits(0)
            .stdout,
    );
    folder
}

#[test]
fn each_export_maps_the_models_variables() {
    for (kind, comment, body) in [
        ("cnf", "c", "p cnf "),
        ("lp", "\\", "Subject To"),
        ("mps", "*", "ENDATA"),
    ] {
        Folder::new()
            .feed(&format!("export margins --as {kind}"), "2\n1 1\n1 1\n")
            .exits(0)
            .says(&format!("{comment} map board[2,1] = "))
            .says(body);
    }
}

#[test]
#[ignore = "needs z3, cadical and Python"]
fn z3_and_cadical_agree_with_a_proof() {
    let folder = Folder::new();
    folder.write("greedies.py", include_str!("programs/greedies.py"));
    let jobs = "--range machines=2 --range n=5 --range length=1..4";
    for (problem, rule, scope, is_right) in [
        ("margins", "least-commitment", "--range n=3", true),
        ("margins", "row-by-row", "--range n=2", false),
        ("snake", "columns", "--range n=4", true),
        ("snake", "greedies.py:is_snake", "--range n=4", true),
        (
            "intervals",
            "greedies.py:earliest_finish",
            "--range n=3",
            true,
        ),
        ("knapsack", "density", "--range n=2", false),
        ("coin-change", "largest-first", "--range n=2", false),
        ("makespan", "lpt", jobs, false),
        (
            "makespan",
            "greedies.py:lpt",
            &format!("{jobs} --claim '6 * got <= 7 * best'"),
            true,
        ),
        (
            "makespan",
            "greedies.py:lpt",
            &format!("{jobs} --claim '6 * got < 7 * best'"),
            false,
        ),
        (
            "makespan",
            "lpt",
            "--range machines=2 --range n=4 --range length=1..",
            true,
        ),
        (
            "makespan",
            "lpt",
            "--range machines=2 --range n=5 --range length=1..",
            false,
        ),
    ] {
        folder
            .run(&format!("prove {problem} {rule} {scope}"))
            .exits((!is_right).into());
        let export = |kind| {
            folder.run(&format!(
                "export {problem} --rule {rule} {scope} --as {kind}"
            ))
        };
        folder.write("question.smt2", &export("smt2").exits(0).stdout);
        Run::of(&mut folder.command("z3", "question.smt2")).prints(if is_right {
            "unsat\n"
        } else {
            "sat\n"
        });
        if scope.ends_with("..") {
            export("cnf").exits(2).says("clauses need finite ranges");
            continue;
        }
        folder.write("question.cnf", &export("cnf").exits(0).stdout);
        Run::of(&mut folder.command("cadical", "-q question.cnf")).exits(if is_right {
            20
        } else {
            10
        });
    }
}

#[test]
#[ignore = "needs cadical, CBC and GLPK"]
fn cadical_agrees_on_feasibility_and_on_the_optimum() {
    const SATISFIABLE: i32 = 10;
    const UNSATISFIABLE: i32 = 20;
    for (problem, input, optimum, maximizes) in INSTANCES {
        let assert_result = |flags: &str, code| {
            let folder = export(problem, input, &format!("--as cnf {flags}"), "out.cnf");
            Run::of(&mut folder.command("cadical", "-q out.cnf")).exits(code);
        };
        assert_result("", optimum.map_or(UNSATISFIABLE, |_| SATISFIABLE));
        if let Some(best) = optimum.filter(|&best| best != 0) {
            assert_result(&format!("--bound {best}"), SATISFIABLE);
            assert_result(
                &format!("--bound {}", if maximizes { best + 1 } else { best - 1 }),
                UNSATISFIABLE,
            );
        }
    }
}

#[test]
#[ignore = "needs cadical, CBC and GLPK"]
fn cbc_and_glpk_agree_on_the_optimum_of_lp_and_mps_files() {
    for (problem, input, optimum, maximizes) in INSTANCES {
        for (kind, glpk_flag, sign) in [
            ("lp", "--lp", 1),
            ("mps", "--freemps", if maximizes { -1 } else { 1 }),
        ] {
            let file = format!("out.{kind}");
            let folder = export(problem, input, &format!("--as {kind}"), &file);
            Run::of(&mut folder.command("cbc", &format!("{file} solve solution cbc.txt"))).exits(0);
            Run::of(&mut folder.command("glpsol", &format!("{glpk_flag} {file} -o glpk.txt")))
                .exits(0);
            let (cbc, glpk) = (folder.read("cbc.txt"), folder.read("glpk.txt"));
            let agree = match optimum.map(|best| sign * best) {
                Some(best) => {
                    cbc.starts_with(&format!("Optimal - objective value {best}.0"))
                        && glpk.contains("INTEGER OPTIMAL")
                        && glpk.contains(&format!("cost = {best} "))
                }
                None => cbc.to_lowercase().contains("infeasible") && glpk.contains("INTEGER EMPTY"),
            };
            assert!(
                agree,
                "{problem} as {kind}, expected {optimum:?}\n{cbc}\n{glpk}"
            );
        }
    }
}
