//! The corners of MiniZinc that a second implementation tends to get wrong.

use super::{answers, first_failure, lower, parse, solutions};

fn assert_true(facts: &[&str]) {
    for fact in facts {
        assert_eq!(
            answers(&format!("var bool: b; constraint b <-> ({fact});")),
            "1",
            "{fact}"
        );
    }
}

#[test]
fn operators_bind_as_in_minizinc() {
    assert_true(&[
        "-3^2 = -9",
        "2^2^3 = 64",
        "let { int: k = 3 } in -k^2 = -9",
        "12 div -2 * 3 = -18",
        "not (false -> true -> false)",
        r"not (true \/ false xor true)",
        r"true xor false /\ false",
        "not (false <-> false -> false)",
        "2..3 + 1 = {2, 3, 4}",
        "0..1 union 3..4 = {0, 1, 3, 4}",
        "{7} union 1..3 intersect 3..5 = {3, 7}",
        "(3 * let { int: k = 1 } in k + 1) = 6",
        "sum(i in 1..3)(i) + 1 = 7",
        "2 `max` 5 * 2 = 10",
        "1..<4 = 1..3 ∧ 0x1f ≥ 0b11",
    ]);
}

#[test]
fn division_truncates_toward_zero() {
    assert_true(&[
        "[-9 div 4, -9 mod 4, 9 div -4, 9 mod -4] = [-2, -1, -2, 1]",
        "[pow(3, -1), pow(-1, -3), pow(0, 0)] = [0, -1, 1]",
    ]);
    assert_eq!(
        answers(r"var -9..9: a; constraint a div 4 = -2 /\ a mod 4 = -1;"),
        "-9"
    );
}

#[test]
fn aggregates_of_nothing_are_neutral_or_undefined() {
    assert_true(&[
        "[sum([]), product([])] = [0, 1]",
        "not (max(1..0) <= 5)",
        "forall(i in 2..1)(false) /\\ not exists(i in {})(true)",
        "not (min(i in 2..1)(i) = 0) /\\ not (min(i in 2..1)(i) != 0)",
    ]);
    assert_eq!(
        answers(r"var 0..2: x; constraint x = 2 \/ max(i in 2..1)(x) >= 0;"),
        "2"
    );
    assert_eq!(
        answers("var 0..2: x; constraint max(i in 1..2 where i <= x)(i) < 9;"),
        "1, 2"
    );
}

#[test]
fn an_undefined_value_makes_the_nearest_boolean_false() {
    let declarations = "array[1..2] of int: a = [4, 7]; array[1..2] of bool: t = [true, false];
        enum E = {P, Q}; predicate small(var 0..1: v) = true; var 0..3: i;";
    for (constraint, expected) in [
        ("a[i] != 4", "2"),
        ("not (a[i] = 4)", "0, 2, 3"),
        ("not t[i]", "0, 2, 3"),
        ("[| 1, 2 | 3, 4 |][1, i] = 3", ""),
        (r"a[5] = 4 \/ i = 1", "1"),
        ("sum(k in 0..2)(t[k]) = i", "1"),
        ("sum(k in 0..2)(a[k]) > i", ""),
        ("not (sum(a[2..3]) > i)", "0, 1, 2, 3"),
        (r"i = 0 \/ 2 div i = 1", "0, 2"),
        ("if i = 0 then 1 else 3 div i endif = 1", "0, 2, 3"),
        ("not (let { var 1..2: v = i } in v > 0)", "0, 3"),
        ("not small(i)", "2, 3"),
        ("not (enum_next(E, to_enum(E, i)) = Q)", "0, 2, 3"),
        ("not exists(k in 1..3, j in 1..a[k])(true)", "0, 1, 2, 3"),
    ] {
        assert_eq!(
            answers(&format!("{declarations} constraint {constraint};")),
            expected,
            "{constraint}"
        );
    }
}

#[test]
fn definitions_and_objectives_must_be_defined() {
    assert_eq!(answers("var 0..2: y; var int: q = 6 div y;"), "1, 2");
    assert_eq!(answers("var 0..3: y; var 2..4: q = 2 * y;"), "1, 2");
    assert_eq!(answers("var 0..2: y; solve minimize 6 mod y;"), "1, 2");
    assert_eq!(answers("var 0..2: y; var 1..0: none;"), "");
}

#[test]
fn arrays_keep_or_reset_their_index_sets_as_in_minizinc() {
    for (array, index_set) in [
        ("[v | v in z]", "1..4"),
        ("z ++ z", "1..8"),
        ("z[2..3]", "2..3"),
        ("z[..1]", "0..1"),
        ("z[..]", "0..3"),
        ("array1d(z)", "1..4"),
        ("reverse(z)", "0..3"),
        ("row(array2d(1..2, 5..6, z), 2)", "5..6"),
    ] {
        assert_true(&[&format!(
            "let {{ any: z = array1d(0..3, [5, 9, 9, 1]) }} in index_set({array}) = {index_set}"
        )]);
    }
}

#[test]
fn ties_go_to_the_first_and_sets_are_ordered_as_lists() {
    assert_true(&[
        "arg_max([2, 5, 5]) = 2 /\\ arg_min(array1d(0..2, [1, 1, 4])) = 0",
        "sort_by([7, 8, 9], [1, 0, 0]) = [8, 9, 7]",
        "arg_sort([3 / 2, 1 / 2, 0.5]) = [2, 3, 1]",
        "[k | k in {5, 2, 3}] = [2, 3, 5]",
        "{2, 9} < {3} /\\ {2} < {2, 3}",
        "true + true = 2",
    ]);
}

#[test]
fn a_circuit_has_no_self_loop_even_on_a_single_node() {
    assert_eq!(
        answers("array[1..1] of var 0..2: x; constraint circuit(x);"),
        ""
    );
    assert_eq!(
        answers("array[0..1] of var 0..2: x; constraint circuit(x);"),
        "1 0"
    );
}

#[test]
fn free_locals_and_anonymous_variables_are_not_answers() {
    assert_eq!(
        answers("var 0..4: x; constraint let { var 0..3: half } in x = 2 * half;"),
        "0, 2, 4"
    );
    assert_eq!(
        answers("var 0..4: x; array[1..2] of var 1..2: a = [1, _]; constraint x = sum(a);"),
        "2, 3"
    );
    assert_eq!(
        answers("var 0..4: x; array[1..2] of var bool: a = [_, true]; constraint x = sum(a);"),
        "1, 2"
    );
}

#[test]
fn bounds_are_inferred_from_the_root_constraints() {
    for (text, expected) in [
        ("var int: x; constraint x > 1 /\\ 3 * x <= 10;", "2, 3"),
        (
            "var int: x; var 0..1: y; constraint x = 5 * y - 1;",
            "-1 0, 4 1",
        ),
        (
            "array[1..2] of var 0..infinity: x; constraint sum(x) = 1;",
            "0 1, 1 0",
        ),
        ("var int: x; constraint abs(x) < 2;", "-1, 0, 1"),
        ("var int: x; constraint x * x = 4;", "-2, 2"),
        ("var int: x; var 4..5: y = x + 1;", "3, 4"),
        ("var int: x; constraint x > 3 /\\ x < 2;", ""),
    ] {
        assert_eq!(answers(text), expected, "{text}");
    }
}

#[test]
fn bounds_are_inferred_case_by_case() {
    for (text, expected) in [
        ("constraint x = 7 \\/ x = -2;", "-2, 7"),
        ("constraint exists(k in 1..3)(x = k * k);", "1, 4, 9"),
        (
            "var bool: b; constraint if b then x = 5 else x in 1..2 endif;",
            "1 0, 2 0, 5 1",
        ),
        (
            "var bool: b; constraint b -> x = 5; constraint not b -> x = 1;",
            "1 0, 5 1",
        ),
        (
            "var 1..3: m; constraint forall(k in [2, 3, 1])(m = k -> x = 10 * k);",
            "10 1, 20 2, 30 3",
        ),
        (
            "var 1..3: m; constraint if m = 1 then x = 4 elseif m = 2 then x = 0 else x = -m endif;",
            "-3 3, 0 2, 4 1",
        ),
        (
            "var int: y; var int: z; constraint x = y + 1 \\/ x = y - 1;
             constraint y = 2 * z; constraint z = 0 \\/ z = 5;",
            "-1 0 0, 1 0 0, 9 10 5, 11 10 5",
        ),
        (
            "var int: y; constraint table([x, y], [| 1, 20 | -3, 4 |]);",
            "-3 4, 1 20",
        ),
        ("var int: y; constraint circuit([x, y]);", "2 1"),
        ("constraint x > 3 \\/ x = 0; constraint x < 5;", "0, 4"),
        (
            "var 1..3: m; constraint forall(k in 1..3)(m = k -> x = 10 * k /\\ k != 2);",
            "10 1, 30 3",
        ),
        (
            "var 1..2: m; var bool: b; constraint m = 1 -> b; constraint b -> x = 4; constraint m = 2 -> x = 4;",
            "4 1 1, 4 2 0, 4 2 1",
        ),
    ] {
        let text = format!("include \"globals.mzn\"; var int: x; {text}");
        assert_eq!(answers(&text), expected, "{text}");
    }
}

/// Each random model is lowered twice: with `var int`, and with domains that are wide enough.
#[test]
fn inferred_bounds_lose_no_answer() {
    use rand::{Rng, SeedableRng};
    let mut chance = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let mut bounded = 0;
    for _ in 0..150 {
        let mut pick = |items: &[&str]| items[chance.random_range(0..items.len())].to_owned();
        let mut text = "var bool: b; var 1..3: m;".to_owned();
        for (var, other) in [("x", "m"), ("y", "x")] {
            let [one, two, three] = [(); 3].map(|()| {
                let relation = pick(&["=", "=", "=", "=", "=", "=", "<=", "!="]);
                let term = pick(&["0", "m", other, "b", "-m"]);
                format!("{var} {relation} {term} + {}", pick(&["-2", "0", "1", "3"]))
            });
            let guard = pick(&["b", "m = 1", "m != 2", "m > 1", "x > 0", "y = 1"]);
            text += &format!(
                "constraint {};",
                pick(&[
                    &format!("{one} \\/ {two} \\/ {three}"),
                    &format!("if {guard} then {one} else {two} \\/ {three} endif"),
                    &format!("({guard} -> {one}) /\\ (not ({guard}) -> {two})"),
                    &format!("(m = 1 -> {one}) /\\ (m = 3 -> {two}) /\\ (m = 2 -> {three})"),
                    &format!("not (not ({one}) /\\ not ({two} /\\ {guard}))"),
                ])
            );
        }
        let open = format!("var int: x; var int: y; {text}");
        if lower(&parse(&open).unwrap(), &[]).is_ok() {
            let wide = format!("var -12..12: x; var -12..12: y; {text}");
            assert_eq!(answers(&open), answers(&wide), "{text}");
            bounded += 1;
        }
    }
    assert!(bounded >= 30, "only {bounded} models got bounds");
}

#[test]
fn answers_come_first_and_in_order_even_when_one_needs_a_later_one() {
    assert_eq!(
        answers("array[index_set(b)] of var 5..5: a; array[1..1] of var 0..1: b;"),
        "5 0, 5 1"
    );
    assert_eq!(
        answers("var set of {1, 3}: s; constraint card(s) = 1;"),
        "0 0 1, 1 0 0"
    );
}

#[test]
fn symmetry_breaking_is_dropped_and_annotations_are_ignored() {
    let text = r#"var 0..3: x :: add_to_output; ann: order = int_search([x], first_fail, indomain_min);
        string: caption :: output_only = show_float(1, 1, fix(x));
        constraint symmetry_breaking_constraint(x = 0) /\ redundant_constraint(x < 3) /\ (x != 1) :: domain;
        solve :: seq_search([order]) satisfy; output ["x = \(fix(x) + 1)\n", caption];"#;
    assert_eq!(answers(text), "0, 2");
}

#[test]
fn the_most_specific_overload_is_called() {
    let text = "function int: f(int: k) = 1; function int: f(var int: k) = 2; function int: f(bool: k) = 3;
        function $$E: same($$E: e) = e; enum C = {R, G}; array[C] of int: cost = [10, 20];
        var 0..999: x; constraint x = 100 * f(0) + f(x) + f(true) + cost[same(G)];";
    assert_eq!(answers(text), "125");
}

#[test]
fn a_broken_constraint_is_named_with_its_line_and_indices() {
    let text = "enum D = {Mon, Tue}; array[D, 1..2] of var bool: on;\n\
        constraint :: \"rest\" forall(d in D)(forall(k in 1..2)(on[d, k] -> k = 1));";
    let shape = lower(&parse(text).unwrap(), &[]).unwrap();
    let broken = first_failure(&shape.graph, &shape.constraints, &[], &[0, 0, 0, 1]);
    assert_eq!(
        broken,
        Some("constraint \"rest\" (m.mzn:2) with d = Tue, k = 2")
    );
    assert_eq!(solutions(&shape, &[]).len(), 4);
}
