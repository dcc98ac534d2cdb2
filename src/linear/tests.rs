//! The checker on proofs written by hand, whole and damaged.

use super::*;
use crate::ir::Bounds;

/// Maximize `x + y` with `2x + 3y <= 7` and `3x + 2y <= 7`: the relaxation reaches 2.8.
fn system() -> System {
    let row = |x, y, bound| Row::new([(0, x), (1, y)], bound).unwrap();
    System {
        columns: vec![Bounds { low: 0, high: 9 }; 2],
        rows: vec![row(2, 3, 7), row(3, 2, 7)],
        key: vec![row(-1, -1, 0)],
    }
}

const PROOF: &str = "below -2
split 1*x0 <= 1
refute 1*r0 3*r2 1*r3
else 2 >= 2
refute 1*r1 2*r2 1*r3";

fn conclusion(text: &str) -> Result<Option<Conclusion>, String> {
    let system = system();
    let mut checker = Checker::new(&system);
    for line in text.lines() {
        let step: Step = line.parse()?;
        assert_eq!(step.to_string(), line);
        replay(&mut checker, &step)?;
    }
    Ok(checker.conclusion())
}

#[test]
fn a_proof_gives_its_bound_only_when_it_is_whole() {
    assert_eq!(
        conclusion(PROOF),
        Ok(Some(Conclusion::KeyAtLeast(vec![-2])))
    );
    for lines in 0..5 {
        let start: Vec<_> = PROOF.lines().take(lines).collect();
        assert_eq!(conclusion(&start.join("\n")), Ok(None));
    }
}

#[test]
fn each_kind_of_damage_has_its_own_reason() {
    for (old, new, reason) in [
        ("3*r2", "1*r2", "the multipliers give no contradiction"),
        (
            "below -2",
            "below -1",
            "the multipliers give no contradiction",
        ),
        ("3*r2", "-3*r2", "the multiplier of r2 is not positive"),
        ("3*r2", "3*r4", "there is no row r4"),
        (
            "else 2 >= 2\n",
            "",
            "the split at depth 2 has only its first side",
        ),
        (
            "refute 1*r0 3*r2 1*r3\n",
            "",
            "nothing refutes the first side",
        ),
        (">= 2", ">= 3", "the other side starts at 2, not 3"),
        ("1*x0", "1*x2", "one that does not exist"),
        ("1*x0", "1*x0 1*x0", "a column twice"),
        ("split 1*x0 <= 1", "below -3", "inside a branch"),
        (
            "refute 1*r0",
            "tighten 1*r0",
            "a contradiction, and no bound",
        ),
        ("1*x0", "-9223372036854775808*x0", "not a proof step"),
    ] {
        let found = conclusion(&PROOF.replace(old, new)).unwrap_err();
        assert!(found.contains(reason), "{new}: {found}");
    }
}

#[test]
fn a_verdict_needs_a_solution_that_reaches_the_bound() {
    let system = system();
    let mut checker = Checker::new(&system);
    assert!(checker.verdict(Some(vec![1, 1])).is_none() && checker.verdict(None).is_none());
    for line in PROOF.lines() {
        replay(&mut checker, &line.parse().unwrap()).unwrap();
    }
    for (point, is_best) in [
        ([1, 1], true),
        ([1, 0], false),
        ([3, -1], false),
        ([2, 1], false),
    ] {
        assert_eq!(checker.verdict(Some(point.to_vec())).is_some(), is_best);
    }
    assert!(checker.verdict(None).is_none());
}

#[test]
fn an_overflow_proves_nothing() {
    let system = System {
        columns: vec![Bounds { low: 4, high: 9 }],
        rows: vec![Row::new([(0, i64::MAX.into())], 0).unwrap()],
        key: Vec::new(),
    };
    assert_eq!(
        Checker::new(&system).combine(&[(0, i64::MAX)]),
        Effect::Overflow
    );
}
