//! A rule can answer wrongly or crash, but never exclude an instance.

use super::{assert_refused, bound, done, first_failure, list, parse};
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Evaluator, Field, RuleShape};
use crate::source::Source;

const MODEL: &str = "array[1..2] of int: w; var 0..9: x;
function int: at(int: i) = w[i];
predicate is_large() = x > 5;
predicate is_even(var int: v) = let { var 0..9: half } in v = 2 * half;";

fn lowered(text: &str) -> Result<RuleShape> {
    let model = parse(MODEL)?;
    let rule = model.parse_rule(Source::new("r.mzn", text))?;
    model
        .lower_rule(&rule, &[], &bound(&[list(&[4, 0])]), Budget::UNLIMITED)
        .map(done)
}

/// The answer or the crash for each value 0..3 of the choice `c`.
fn outcomes(definition: &str) -> Vec<String> {
    let rule = lowered(&format!("var 0..3: c;\nvar int: rule_x = {definition};")).unwrap();
    let outcome = |choice| match first_failure(&rule.graph, &rule.soundness, &[], &[choice]) {
        Some(crash) => crash.to_owned(),
        None => Evaluator::new(&rule.graph, rule.answer.clone())
            .run(&[], &[choice])
            .value(rule.answer[0])
            .to_string(),
    };
    (0..4).map(outcome).collect()
}

#[test]
fn what_a_model_would_make_false_is_a_crash() {
    let index = "an array index is out of range (r.mzn:2)";
    assert_eq!(outcomes("bool2int(w[c] > 0)"), [index, "1", "0", index]);
    assert_eq!(outcomes("[true, false][c]"), [index, "1", "0", index]);
    let domain = "`k` is outside its declared domain (r.mzn:2)";
    assert_eq!(
        outcomes("not let { var 1..3: k = c } in k > 1"),
        [domain, "1", "0", "0"]
    );
    assert_eq!(
        outcomes("let { constraint c < 3 } in c")[3],
        "a local constraint fails (r.mzn:2)"
    );
    assert_eq!(
        outcomes("assert(c != 1, \"one\", c)")[1],
        "assert \"one\" fails (r.mzn:2)"
    );
    assert_eq!(
        outcomes("at(3) > 0")[0],
        "an array index is out of range (m.mzn:2)"
    );
    assert_eq!(
        outcomes("exists(i in 1..3)(w[i] > 0)")[0],
        format!("{index} with i = 3")
    );
    assert_eq!(
        outcomes("0; var 0..2: unused = c")[3],
        "`unused` is outside its declared domain (r.mzn:2)"
    );
    assert_eq!(
        outcomes("f(c); function var 0..2: f(var 1..3: v) = v")[0],
        domain.replace("`k`", "`v`")
    );
    assert_eq!(
        outcomes("f(c); function var 0..2: f(var 1..3: v) = v")[3],
        domain.replace("`k`", "`f`")
    );
    assert_eq!(
        outcomes("sum(row([| 1 | 2 |], c))"),
        [index, "1", "2", index]
    );
    assert_eq!(outcomes("element(c, w, 4)"), [index, "1", "0", index]);
    let nothing = "the minimum or maximum of nothing (r.mzn:2)";
    assert_eq!(outcomes("maximum(c, [i | i in 1..0])")[0], nothing);
}

#[test]
fn a_branch_that_is_not_taken_cannot_crash() {
    assert_eq!(
        outcomes("if c in 1..2 then w[c] else 9 endif"),
        ["9", "4", "0", "9"]
    );
    assert_eq!(
        outcomes("sum(i in 0..3 where i = c /\\ c in 1..2)(w[i])"),
        ["0", "4", "0", "0"]
    );
    assert_eq!(outcomes("c in 1..2 /\\ w[c] > 0"), ["0", "1", "0", "0"]);
    assert_eq!(outcomes("c in 1..2 -> w[c] > 0"), ["1", "1", "0", "1"]);
    assert_eq!(outcomes("c = 0 \\/ 2 div c = 1"), ["1", "0", "1", "0"]);
    assert_eq!(
        outcomes("if c = 2 then 1 div w[2] else c endif"),
        ["0", "1", "division by zero (r.mzn:2)", "3"]
    );
}

#[test]
fn a_declared_domain_keeps_bounds_tight_through_thousands_of_rounds() {
    let loops = "f(5000, [c, 1])[1]; function array[int] of var int: f(int: k, array[1..2] of var 0..3: v) =
        if k = 0 then v else f(k - 1, if v[1] > 1 then [v[1] * v[2], 1] else [v[1] * v[1], v[2]] endif) endif";
    assert_eq!(outcomes(loops), ["0", "1", "2", "3"]);
}

#[test]
fn a_rule_that_could_exclude_or_peek_is_refused() {
    for (text, reason) in [
        (
            "int: rule_x = 1; constraint w[1] > 0;",
            "no constraint items",
        ),
        ("int: rule_x = 1; solve satisfy;", "no solve items"),
        ("int: rule_y = 1;", "must define `rule_x`"),
        (
            "set of int: rule_x = {};",
            "with the type of the answer `x`",
        ),
        (
            "int: rule_x = 1; int: rule_impossible = 1;",
            "with the type of a Boolean",
        ),
        (
            "int: rule_x = 1; bool: rule_imposible = true;",
            "`rule_imposible` is not",
        ),
        ("var int: rule_x = x;", "cannot see the model's variables"),
        ("var int: rule_x = is_large();", "`is_large` uses `x`"),
        ("var int: rule_x = is_even(3);", "`half` has no definition"),
        (
            "var int: rule_x = let { var 1..2: c } in c;",
            "declare a free choice at the top level",
        ),
        ("var 1..w[2]: c; var int: rule_x = c;", "empty domain"),
        ("var int: c; var int: rule_x = c;", "needs a finite domain"),
        ("int: k; int: rule_x = k;", "parameter of a family"),
        ("w = [1, 2]; int: rule_x = 1;", "cannot be assigned here"),
    ] {
        assert_refused(lowered(text), reason);
    }
    let model = parse("array[1..2] of var bool: y;").unwrap();
    let rule = model
        .parse_rule(Source::new("r.mzn", "any: rule_y = [true];"))
        .unwrap();
    assert_refused(
        model.lower_rule(&rule, &[], &[], Budget::UNLIMITED),
        "index set mismatch in `rule_y`",
    );
}

#[test]
fn the_rule_in_the_manual_takes_the_lightest_items() {
    let manual = include_str!("../../../docs/language.md");
    let example = manual
        .split("```")
        .find(|block| block.contains("rule_take"))
        .unwrap();
    let model =
        parse("int: n; int: capacity; array[1..n] of int: weight; array[1..n] of var bool: take;")
            .unwrap();
    let rule = model
        .parse_rule(Source::new("r.mzn", example.trim_start_matches("minizinc")))
        .unwrap();
    let instance = [Field::scalar(3), Field::scalar(5), list(&[3, 3, 1])];
    let shape = done(
        model
            .lower_rule(&rule, &[], &bound(&instance), Budget::UNLIMITED)
            .unwrap(),
    );
    for (priority, expected) in [([1, 1, 1], [1, 0, 1]), ([1, 2, 1], [0, 1, 1])] {
        assert_eq!(
            first_failure(&shape.graph, &shape.soundness, &[], &priority),
            None
        );
        let mut evaluator = Evaluator::new(&shape.graph, shape.answer.clone());
        evaluator.run(&[], &priority);
        assert_eq!(
            [0, 1, 2].map(|item| evaluator.value(shape.answer[item])),
            expected
        );
    }
}

#[test]
fn parameters_without_a_value_make_a_family() {
    let model = parse("var 0..99: x;").unwrap();
    let text = "enum Side = {Left, Right}; Side: side; {2, 5}: k; int: rule_x = 10 * side + k;";
    let rule = model.parse_rule(Source::new("r.mzn", text)).unwrap();
    assert_eq!(
        rule.parameters()[0].values,
        [("Left".to_owned(), 1), ("Right".to_owned(), 2)]
    );
    let shape = done(
        model
            .lower_rule(&rule, &[2, 5], &[], Budget::UNLIMITED)
            .unwrap(),
    );
    assert_eq!(shape.graph.as_constant(shape.answer[0]), Some(25));
    assert_refused(
        model.lower_rule(&rule, &[2, 3], &[], Budget::UNLIMITED),
        "`k` needs one of its values",
    );
}
