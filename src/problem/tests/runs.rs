//! What a manifest says of whole runs: `total`, `tolerance` and `reference`.

use super::*;

const INPUTS: &str = "int: n; int: m;";

#[test]
fn a_run_ends_before_any_total_is_passed() {
    let entries = "input = '{n} {m}'\ncases = 4\ntotal = { n = 10, 'n * m' = '10^2' }";
    let problem = with_format(INPUTS, entries);
    for (text, count) in [
        ("3 5 1 5 1 1 1", 2),
        ("2 5 19 1 6", 1),
        ("5 1 1 1 1 1 1 1 1 1 1", 4),
        ("2 11 1 1 1", 1),
        ("0", 0),
    ] {
        let cases = try_read(&problem, text).unwrap();
        let fit = problem.cases_in_run(problem.format(None).unwrap(), cases);
        assert_eq!(fit, Ok(count), "{text}");
    }
}

#[test]
fn outputs_without_a_template_are_compared_by_words() {
    let difference = |entries: &str, expected: &str, found: &str| {
        let problem = with_format(INPUTS, entries);
        let format = problem.format(None).unwrap();
        assert!(format.compares_words());
        format.first_difference(expected, found)
    };
    for (expected, found) in [
        ("1 2\nYES\n", "1\t2 \n\n yes"),
        ("0.333333", "0.3333339"),
        ("0.1", "0.100001"),
        ("3", "2.9999999"),
        ("1234567.0", "1.234567e+06"),
        ("0", "-0"),
    ] {
        assert_eq!(difference("tolerance = 1e-6", expected, found), None);
    }
    for (expected, found, why) in [
        (
            "1\nab",
            "1\nAb",
            "word 2, on line 2, is \"Ab\", expected \"ab\"",
        ),
        ("1000000000", "1000000001", "word 1"),
        ("0.5", "0.500002", "word 1"),
        ("0.5", "nan", "word 1"),
        ("1 2", "1", "ends before word 2"),
        ("1", "1 2", "expected the end"),
    ] {
        assert!(
            difference("tolerance = 1e-6", expected, found)
                .unwrap()
                .contains(why)
        );
    }
    assert!(
        difference("", "0.5", "0.50")
            .unwrap()
            .contains("set `tolerance`")
    );
    assert!(!built_in("sort").format(None).unwrap().compares_words());
}

#[test]
fn faulty_totals_and_tolerances_are_refused() {
    for (entries, reason) in [
        ("total = { n = 5 }", "add `cases`"),
        ("cases = 2\ntotal = { k = 5 }", "problem.toml:4:11"),
        ("cases = 2\ntotal = { '1..n' = 5 }", "adds up an integer"),
        ("cases = 2\ntotal = { n = 0 }", "a positive number"),
        ("tolerance = -1", "such as 1e-6"),
    ] {
        let manifest = format!("[format.default]\ninput = '{{n}} {{m}}'\n{entries}");
        assert_refused(try_problem(INPUTS, &manifest), reason);
    }
}

#[test]
fn a_reference_file_is_found_in_the_problems_folder() {
    let folder = tempfile::tempdir().unwrap();
    let inside = |name: &str| folder.path().join(name).display().to_string();
    std::fs::write(inside(MODEL), INPUTS).unwrap();
    for (written, meant) in [
        ("solutions/ok.cpp", inside("solutions/ok.cpp")),
        ("ok.py:solve", inside("ok.py:solve")),
        ("rule:greedy", "rule:greedy".to_owned()),
    ] {
        std::fs::write(inside(MANIFEST), format!("reference = '{written}'")).unwrap();
        assert_eq!(
            Problem::open(&inside(""), &[]).unwrap().reference(),
            Some(meant)
        );
    }
}
