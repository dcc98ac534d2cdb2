//! Runs the commands in the docs, a page at a time, in an empty folder.
//!
//! - A fenced block whose first line ends in `file=PATH` is saved as that file.
//! - In a `console` block, a line after `$ ` goes to `sh`. It must exit with 0, or with N if it
//!   ends in `# exit N`. The lines under it must appear in its output, in order and but for
//!   spacing; `...` stands for any text.
//!
//! Set `GAINSAY_BINARY` to try an installed binary instead of the one just built.

use std::path::PathBuf;
use std::{env, fs};

use itertools::Itertools;

use crate::folder::{BINARY, Folder, Run, in_checkout};

fn read(page: &str) -> String {
    fs::read_to_string(in_checkout(page)).unwrap()
}

fn run_page(page: &str) {
    let (folder, text) = (Folder::new(), format!("\n{}", read(page)));
    let mut commands = 0;
    for block in text.split("\n```").skip(1).step_by(2) {
        let (info, body) = block.split_once('\n').unwrap();
        if let Some((_, name)) = info.split_once("file=") {
            folder.write(name, format!("{body}\n"));
        } else if info == "console" {
            for step in format!("\n{body}").split("\n$ ").skip(1) {
                run_step(&folder, step);
                commands += 1;
            }
        }
    }
    assert!(commands > 0, "{page} has no console block");
}

fn run_step(folder: &Folder, step: &str) {
    let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
    let code = command
        .rsplit_once("# exit ")
        .map_or(0, |(_, code)| code.parse().unwrap());
    let binary = env::var_os("GAINSAY_BINARY").map_or(PathBuf::from(BINARY), PathBuf::from);
    assert!(binary.is_file(), "{} is missing", binary.display());
    let path = format!(
        "{}:{}",
        binary.parent().unwrap().display(),
        env::var("PATH").unwrap()
    );
    let mut shell = folder.command("sh", "-c");
    // A binary that a wheel has installed comes with its own module.
    if !binary.with_file_name("activate").exists() {
        shell.env("PYTHONPATH", in_checkout("python"));
        shell.env("PYTHONDONTWRITEBYTECODE", "1");
    }
    let run = Run::of(shell.arg(format!("exec 2>&1; {command}")).env("PATH", path));
    let squeezed = |line: &str| line.split_whitespace().join(" ");
    let mut printed = run.exits(code).stdout.lines().map(squeezed);
    for line in shown
        .lines()
        .map(squeezed)
        .filter(|line| !line.is_empty() && line != "...")
    {
        assert!(
            printed.any(|own| fits(&own, &line)),
            "`{command}` does not print `{line}`:\n{}",
            run.stdout
        );
    }
}

fn fits(line: &str, pattern: &str) -> bool {
    let Some((start, rest)) = pattern.split_once("...") else {
        return line == pattern;
    };
    line.strip_prefix(start).is_some_and(|line| {
        (0..=line.len())
            .filter_map(|at| line.get(at..))
            .any(|end| fits(end, rest))
    })
}

#[test]
#[ignore = "needs Python and pytest"]
fn the_tutorial_runs() {
    run_page("docs/tutorial.md");
}

#[test]
#[ignore = "needs Python"]
fn the_page_on_functions_runs() {
    run_page("docs/functions.md");
}

#[test]
#[ignore = "needs Python and pytest"]
fn the_python_module_passes_its_tests() {
    let folder = Folder::new();
    folder.write("test_module.py", include_str!("programs/test_module.py"));
    run_step(&folder, "pytest -q\n... passed in ...");
}

#[test]
#[ignore = "needs Python"]
fn the_guides_for_a_wrong_solution_and_for_setting_a_problem_run() {
    run_page("docs/guides/wrong-solution.md");
    run_page("docs/guides/setting-a-problem.md");
}

#[test]
#[ignore = "needs Python"]
fn the_guide_for_studying_a_heuristic_runs() {
    run_page("docs/guides/studying-a-heuristic.md");
}

#[test]
#[ignore = "needs Python"]
fn the_readme_runs() {
    run_page("README.md");
}

#[test]
#[ignore = "needs z3 and cadical"]
fn the_page_on_proofs_runs() {
    run_page("docs/proofs.md");
}

#[test]
fn the_tutorials_rust_example_is_the_one_that_is_tested() {
    let (_, example) = include_str!("tutorial.rs").split_once("\n\n").unwrap();
    assert!(read("docs/tutorial.md").contains(example));
}

#[test]
fn the_command_reference_runs() {
    run_page("docs/commands.md");
}

#[test]
fn the_pages_on_the_ilp_and_on_certificates_run() {
    run_page("docs/ilp.md");
    run_page("docs/certificates.md");
}

#[test]
fn the_experiments_run() {
    run_page("docs/experiments.md");
}

#[test]
fn the_problems_of_the_manual_run() {
    run_page("docs/problems.md");
}
