//! The Rust entry point, as another crate sees it.

use gainsay::{Answer, Audit};

fn sorting() -> Audit {
    Audit::new("stable-sort")
        .range("n=1..3")
        .range("keys=0..2")
        .exhaustive()
}

#[test]
fn a_closures_whole_answer_is_held_to_the_tie_break() {
    let sorted_with_ties = |sign: i64| {
        let report = sorting().run(move |input| {
            let keys = input.ints("keys");
            let mut order: Vec<i64> = (1..=input.int("n")).collect();
            order.sort_by_key(|&place| (keys[place as usize - 1], sign * place));
            Answer::new().with("order", order)
        });
        report.unwrap()
    };
    sorted_with_ties(1).assert_passed();
    let unstable = sorted_with_ties(-1);
    assert_eq!(unstable.counterexample(), Some("2\n0 0\n"));
    assert!(
        unstable.to_string().contains("FAILED (tie-break)"),
        "{unstable}"
    );
}

#[test]
fn a_panic_in_the_closure_is_a_counterexample() {
    let report = sorting().run(|_| panic!("not written yet")).unwrap();
    assert!(
        !report.passed() && report.to_string().contains("it panicked: not written yet"),
        "{report}"
    );
}

#[test]
fn a_bad_range_is_an_error_and_not_a_verdict() {
    let error = sorting()
        .range("size=1..2")
        .run(|_| Answer::impossible())
        .unwrap_err();
    assert!(error.to_string().contains("size"), "{error}");
}
