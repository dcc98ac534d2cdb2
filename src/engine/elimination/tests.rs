//! Holds the engine to every assignment on small models, and to plain recurrences on long ones.

use std::rc::Rc;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Elimination;
use super::solve::evaluate;
use super::thresholds::as_flags;
use crate::budget::Budget;
use crate::engine::contract::{Engine, Goal, Query, Search, Stop};
use crate::ir::{Evaluator, Task};
use crate::lang::Model;
use crate::lang::tests::lower;
use crate::source::Source;

fn task(model: &str, tie_break: &str) -> Rc<Task> {
    let tie_break = (!tie_break.is_empty()).then(|| Source::new("tie", tie_break));
    let parsed = Model::parse(
        Source::new("m.mzn", model),
        &mut |_, _| Ok(None),
        tie_break,
        Vec::new(),
    );
    let shape = parsed.and_then(|model| lower(&model, &[]));
    Rc::new(Task::of(
        &shape.unwrap_or_else(|error| panic!("{error}\n{model}")),
    ))
}

fn search(task: &Rc<Task>, goal: Goal) -> Search {
    Elimination(task.clone()).search(&Query::new(&[], goal), Budget::UNLIMITED)
}

/// Gives the key of an assignment, if that is an answer.
fn ranker(task: &Task) -> impl FnMut(&[i64]) -> Option<Vec<i64>> {
    let mut evaluator = Evaluator::new(&task.graph, task.roots());
    move |vars| {
        let mut domains = task.graph.vars().iter().zip(vars);
        domains
            .all(|(var, &value)| var.1.contains(value))
            .then_some(())?;
        let values = evaluator.run(&[], vars);
        let holds = task
            .constraints
            .iter()
            .all(|&constraint| values.holds(constraint));
        holds.then(|| {
            task.key
                .iter()
                .map(|&element| values.value(element))
                .collect()
        })
    }
}

fn best_key(task: &Rc<Task>) -> Option<Vec<i64>> {
    let answer = search(task, Goal::Best).unwrap()?;
    Some(ranker(task)(&answer).expect("the answer is valid"))
}

fn numbers(rng: &mut ChaCha8Rng, count: usize, low: i64, high: i64) -> Vec<i64> {
    (0..count).map(|_| rng.random_range(low..=high)).collect()
}

/// Each `#` becomes a small number.
const CONSTRAINTS: [&str; 26] = [
    "forall(i in 2..n)(x[i - 1] + x[i] <= 1 + # mod 2)",
    "forall(i in 2..n)(x[i] != x[up[i]])",
    "forall(i in 3..n)(x[i] + x[up[i]] + x[up[up[i]]] >= 1)",
    "forall(i in 4..n)(x[i] * x[i - 3] <= x[i - 1])",
    "forall(v in 1..n)(x[v] = 1 \\/ exists(u in 1..n where up[u] = v \\/ up[v] = u)(x[u] > 0))",
    "forall(v in 1..n)(x[v] > 0 -> sum(u in 1..n where u != v)(x[u] * (b[u] mod 3)) <= #)",
    "sum(x) = #",
    "sum(x) != #",
    "sum(x) in #..# + 3",
    "sum(i in 1..n)(b[i] * x[i]) <= 3 * #",
    "sum(i in 1..n)(b[i] * x[i]) > 3 * #",
    "sum(i in 1..n)(a[i] * x[i]) >= x[1] + #",
    "sum(i in 1..n)(a[i] * x[i]) = sum(i in 1..n)(b[i] * (x[i] = 0)) - #",
    "sum(i in 1..n)(b[i] * x[i]) mod 3 = 1",
    "sum(i in 1..n)(a[i] * x[i]) mod 3 = -1 \\/ x[2] = 0",
    "(sum(x) <= #) = (sum(i in 1..n)(a[i] * x[i]) in -2..#)",
    "max(i in 1..n)(a[i] * x[i]) = #",
    "max(i in 1..n)(a[i] * x[i]) <= # xor min(i in 1..n)(b[i] + x[i]) in 2..4",
    "exists(i in 2..n)(x[i] > x[i - 1] /\\ a[i] > 0)",
    "not forall(i in 2..n)(x[i] = x[up[i]])",
    "lex_less(x, reverse(x))",
    "regular([v + 1 | v in x], 3, 3, [| 1, 2, 3 | 1, 3, 0 | 2, 0, 1 |], 1, 1..2)",
    "forall(i in 1..n)(level[i] in -#..# + 4)",
    "forall(v in 1..n)(below[v] <= 2 + #)",
    "x[x[1] + x[2] + 1] > 0",
    "count(i in 2..n)(x[i] != x[i - 1]) <= # div 2",
];
const OBJECTIVES: [&str; 13] = [
    "satisfy",
    "maximize sum(i in 1..n)(a[i] * x[i])",
    "minimize sum(x)",
    "minimize sum(i in 2..n)(abs(a[i] * x[i] - x[up[i]]))",
    "minimize max(i in 1..n)(a[i] * x[i] + b[i])",
    "maximize 2 * min(i in 2..n)(a[i] * x[i] + x[i - 1]) + 1",
    "maximize max(i in 1..n)(a[i] * x[i])",
    "minimize min(level)",
    "minimize max(level) - min(level)",
    "minimize abs(sum(i in 1..n)(b[i] * x[i]) - 2 * #)",
    "maximize sum(x) - max(i in 1..n)(b[i] * x[i])",
    "maximize sum(v in 1..n)(below[v] mod 2)",
    "maximize exists(i in 1..n)(x[i] * a[i] = 4)",
];
const TIE_BREAKS: [&str; 7] = [
    "",
    "x",
    "[-v | v in reverse(x)]",
    "[x[up[i]] - x[n + 1 - i] | i in 1..n]",
    "[sum(x), -sum(i in 1..n)(b[i] * x[i])] ++ x",
    "[max(i in 1..n)(b[i] * x[i])] ++ [-v | v in x]",
    "[x[3], sum(x), level[n - 1]] ++ x",
];

/// A model around `x`, with a tree `up`, a running total and the totals of subtrees.
fn preamble(rng: &mut ChaCha8Rng) -> String {
    let (n, top) = *[(9, 1), (10, 1), (6, 2), (7, 2)].choose(rng).unwrap();
    let up = (0..n as i64)
        .map(|vertex| rng.random_range(1..=vertex.max(1)))
        .collect_vec();
    let (a, b) = (numbers(rng, n, -5, 5), numbers(rng, n, 0, 9));
    format!(
        "int: n = {n}; any: up = {up:?}; any: a = {a:?}; any: b = {b:?}; array[1..n] of var 0..{top}: x;
         function var int: upto(int: i) = if i = 0 then 0 else upto(i - 1) + a[i] * x[i] endif;
         function var int: under(int: v) = x[v] + sum(u in v + 1..n where up[u] = v)(under(u));
         any: level = [upto(i) | i in 1..n]; any: below = [under(v) | v in 1..n];"
    )
}

fn fill(text: &str, rng: &mut ChaCha8Rng) -> String {
    let piece = |c| {
        if c == '#' {
            rng.random_range(0..7).to_string()
        } else {
            String::from(c)
        }
    };
    text.chars().map(piece).collect()
}

fn least_key(task: &Task) -> Option<Vec<i64>> {
    let domains = task.graph.vars().iter().map(|var| var.1.values());
    let mut rank = ranker(task);
    domains
        .multi_cartesian_product()
        .filter_map(|vars| rank(&vars))
        .min()
}

#[test]
fn it_finds_the_least_key_of_all_assignments() {
    let mut solvable = 0;
    for seed in 0..1200 {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let count = rng.random_range(1..=3);
        let constraints = CONSTRAINTS
            .choose_multiple(rng, count)
            .map(|text| format!("constraint {text};"))
            .join(" ");
        let goal = OBJECTIVES.choose(rng).unwrap();
        let model = preamble(rng) + &fill(&format!("{constraints} solve {goal};"), rng);
        let tie_break = TIE_BREAKS.choose(rng).unwrap();
        let task = task(&model, tie_break);
        let expected = least_key(&task);
        assert_eq!(best_key(&task), expected, "{model}\n{tie_break}");
        let any = search(&task, Goal::Any).unwrap();
        assert_eq!(
            any.map(|vars| ranker(&task)(&vars).is_some()),
            expected.as_ref().map(|_| true),
            "{model}"
        );
        solvable += usize::from(expected.is_some());
    }
    assert!((600..1150).contains(&solvable), "{solvable}");
}

/// Each model with auxiliary variables, then the same without.
#[test]
fn auxiliary_variables_change_no_best_answer() {
    let total = "sum(i in 1..n)(b[i] * x[i])";
    let pairs = [
        (
            "var 0..1000000: t; constraint t = T; solve maximize t;",
            "solve maximize T;",
        ),
        (
            "var -5000..20: t; constraint T = t; solve maximize t;",
            "constraint T <= 20; solve maximize T;",
        ),
        (
            "var 3..24: t; constraint t - 1 = T; solve minimize t;",
            "constraint T in 2..23; solve minimize T + 1;",
        ),
        (
            "var 0..9000: t; var 0..9000: u; constraint t = u + x[1] /\\ u = t - x[1] /\\ u = T; solve maximize t;",
            "solve maximize T + x[1];",
        ),
        (
            "array[0..n] of var -2..18: s; constraint s[0] = 0 /\\ forall(i in 1..n)(s[i - 1] + a[i] * x[i] = s[i]); solve maximize sum(s);",
            "constraint forall(v in level)(v in -2..18); solve maximize sum(level);",
        ),
        (
            "array[0..n] of var -3..5000: s; constraint s[0] = 0 /\\ forall(i in 1..n)(s[i] = s[i - 1] + a[i] * x[i]); solve minimize s[n];",
            "constraint min(level) >= -3; solve minimize level[n];",
        ),
        (
            "array[1..n] of var -99..99: c; constraint forall(i in 1..n)(if x[i] > 0 then c[i] = a[i] else c[i] = b[i] - 4 endif); solve minimize sum(c);",
            "solve minimize sum(i in 1..n)(if x[i] > 0 then a[i] else b[i] - 4 endif);",
        ),
        (
            "array[0..n] of var -3..5000: s; constraint s[0] = 0 /\\ forall(i in 1..n)((x[i] = 0 /\\ s[i] = s[i - 1]) \\/ (x[i] > 0 /\\ s[i] = s[i - 1] + a[i] * x[i])); solve minimize s[n];",
            "constraint min(level) >= -3; solve minimize level[n];",
        ),
        (
            "array[1..n] of var -9000..9000: c; constraint forall(i in 1..n)((x[i] = 0 -> c[i] = b[i]) /\\ (x[i] = 1 -> c[i] = a[i]) /\\ (x[i] = 2 -> c[i] = -2)); solve minimize sum(c);",
            "solve minimize sum(i in 1..n)([b[i], a[i], -2][x[i] + 1]);",
        ),
        (
            "array[1..n] of var -9000..9000: c; constraint forall(i in 1..n)(c[i] = a[i] * x[i] \\/ c[i] = 3 - b[i]); solve minimize sum(c);",
            "solve minimize sum(i in 1..n)(min(a[i] * x[i], 3 - b[i]));",
        ),
        (
            "array[0..n] of var 0..5000: s; constraint s[0] = 1 /\\ forall(i in 1..n)(s[i] = s[i - 1] + b[i] * x[i]); solve minimize sum(i in 1..n)(a[i] * (s[i] mod 3)) + s[4] mod 5;",
            "solve minimize sum(i in 1..n)(a[i] * ((1 + sum(j in 1..i)(b[j] * x[j])) mod 3)) + (1 + sum(j in 1..4)(b[j] * x[j])) mod 5;",
        ),
        (
            "array[0..n] of var -5000..5000: s; constraint s[0] = 9 /\\ forall(i in 1..n)(s[i] = s[i - 1] + a[i] * x[i]); solve minimize sum(i in 1..n)(b[i] * (s[i] mod 4));",
            "solve minimize sum(i in 1..n)(b[i] * ((9 + sum(j in 1..i)(a[j] * x[j])) mod 4));",
        ),
        (
            "var 2..1000000: z; constraint forall(i in 1..n)(z > b[i] + a[i] * x[i]); solve minimize z;",
            "solve minimize max([2] ++ [b[i] + a[i] * x[i] + 1 | i in 1..n]);",
        ),
        (
            "var -5000..40: z; constraint forall(i in 1..n)(z + x[i] <= 3 * b[i]); solve maximize 2 * z + sum(x);",
            "solve maximize 2 * min(i in 1..n)(3 * b[i] - x[i]) + sum(x);",
        ),
        (
            "array[1..n] of var 0..100000: d; var int: t; constraint t = sum(d) /\\ forall(i in 1..n)(d[i] >= level[i] - b[i] /\\ d[i] >= b[i] - level[i]); solve minimize t;",
            "solve minimize sum(i in 1..n)(abs(level[i] - b[i]));",
        ),
        (
            "var 0..60: z; constraint z >= T /\\ z mod 7 = 0; solve minimize z;",
            "constraint T <= 56; solve minimize (T + 6) div 7 * 7;",
        ),
        (
            "var 0..40: y; var 0..40: z; constraint y + z >= T /\\ y <= 6 + z; solve minimize y + z;",
            "constraint T <= 80; solve minimize T;",
        ),
    ];
    for (seed, (with, without)) in (0..).zip(pairs.iter().cycle().take(pairs.len() * 15)) {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let start = preamble(rng)
            + &fill(
                &format!("constraint {};", CONSTRAINTS.choose(rng).unwrap()),
                rng,
            );
        let [with, without] = [with, without].map(|rest| start.clone() + &rest.replace('T', total));
        assert_eq!(
            best_key(&task(&with, "x")),
            least_key(&task(&without, "x")),
            "{with}"
        );
    }
}

#[test]
fn long_models_agree_with_their_recurrences() {
    let (rng, n) = (&mut ChaCha8Rng::seed_from_u64(0), 3000);
    let a = numbers(rng, n, 1, 1_000_000_000);
    let start = format!("int: n = {n}; any: a = {a:?}; array[1..n] of var bool: x;");
    let worth = "solve maximize sum(i in 1..n)(a[i] * x[i]);";
    let best = |rest: String| -best_key(&task(&(start.clone() + &rest), "x")).unwrap()[0];

    // At most five houses, no two adjacent: the best with the latest left out, and in any case.
    let (_, chosen) = a.iter().fold(([0; 6], [0; 6]), |(without, any), &rent| {
        (
            any,
            std::array::from_fn(|k| {
                if k == 0 {
                    0
                } else {
                    i64::max(any[k], without[k - 1] + rent)
                }
            }),
        )
    });
    let street = "constraint forall(i in 2..n)(not (x[i - 1] /\\ x[i])) /\\ sum(x) <= 5;";
    assert_eq!(best(format!("{street} {worth}")), chosen[5]);

    // The best stretch, and the best single trade.
    let gains = a.iter().map(|rent| rent - 500_000_000);
    let endings = gains.scan(0, |run, gain| {
        *run = gain + i64::max(*run, 0);
        Some(*run)
    });
    let ends = "var 1..n: l; var 1..n: r; constraint l <= r; solve maximize";
    let stretch = format!("{ends} sum(i in l..r)(a[i] - 500000000);");
    assert_eq!(Some(best(stretch)), endings.max());
    let trades = a.iter().tuple_combinations().map(|(buy, sell)| sell - buy);
    assert_eq!(Some(best(format!("{ends} a[r] - a[l];"))), trades.max());

    // An alternating sum: the best with an even and an odd number of terms.
    let (even, odd) = a.iter().fold((0, i64::MIN / 2), |(even, odd), &term| {
        (i64::max(even, odd - term), i64::max(odd, even + term))
    });
    let alternating = "array[0..n] of var 0..n: s;
        constraint s[0] = 0 /\\ forall(i in 1..n)(s[i] = s[i - 1] + x[i]);
        solve maximize sum(i in 1..n where x[i])(if s[i] mod 2 = 1 then a[i] else -a[i] endif);";
    assert_eq!(best(alternating.to_owned()), even.max(odd));

    // An independent set of a tree, part of it a star.
    let up = (0..n)
        .map(|vertex| {
            if vertex % 3 == 0 {
                0
            } else {
                rng.random_range(0..vertex)
            }
        })
        .collect_vec();
    let mut subtree = a.iter().map(|&weight| [0, weight]).collect_vec();
    for vertex in (1..n).rev() {
        let [without, with] = subtree[vertex];
        subtree[up[vertex]][0] += without.max(with);
        subtree[up[vertex]][1] += without;
    }
    let tree =
        format!("any: up = {up:?}; constraint forall(v in 2..n)(not (x[v] /\\ x[up[v] + 1]));");
    assert_eq!(
        best(format!("{tree} {worth}")),
        subtree[0][0].max(subtree[0][1])
    );

    // The same on a grid of six rows, by columns.
    let masks = (0..64usize)
        .filter(|mask| mask & mask >> 1 == 0)
        .collect_vec();
    let mut ending = vec![0; masks.len()];
    for column in 0..n / 6 {
        let gain = |mask: usize| {
            (0..6)
                .map(|row| a[row * n / 6 + column] * (mask >> row & 1) as i64)
                .sum::<i64>()
        };
        let before = |mask: usize| {
            masks
                .iter()
                .zip(&ending)
                .filter(|old| old.0 & mask == 0)
                .map(|old| *old.1)
                .max()
        };
        ending = masks
            .iter()
            .map(|&mask| gain(mask) + before(mask).unwrap())
            .collect();
    }
    let grid =
        "int: w = n div 6; constraint forall(i in 1..n)(x[i] -> not (i mod w != 0 /\\ x[i + 1]))
                /\\ forall(i in w + 1..n)(not (x[i - w] /\\ x[i]));";
    assert_eq!(
        best(format!("{grid} {worth}")),
        *ending.iter().max().unwrap()
    );
}

#[test]
fn positions_in_a_row_agree_with_enumeration() {
    let constraints = [
        "l <= r",
        "l < r /\\ r != #0",
        "r - l >= 2 /\\ a[l] > a[r]",
        "r - l + 1 <= 1#",
        "l = r + 1 \\/ l + 3 = r",
        "l <= r /\\ forall(i in l..r)(a[i] > -#)",
        "l <= r /\\ sum(i in l..r)(a[i] > 0) = #",
        "a[l] > 0 /\\ (a[r - 2] > # \\/ l > 6#)",
        "([5 + (v > 0) | v in a][l] - 5) * a[r] < -#",
    ];
    let objectives = [
        "maximize sum(i in l..r)(a[i])",
        "maximize a[r] - a[l]",
        "minimize sum(i in 1..n where i < l \\/ i > r)(a[i]) + r - l",
        "maximize sum(i in 1..n)(if i < l then a[i] elseif i = r then 9 else -a[i] endif)",
        "minimize max(i in 1..n)(a[i] * (l <= i /\\ i <= r)) - a[l + 1]",
    ];
    let cases = constraints.iter().cartesian_product(objectives);
    for (seed, (constraint, objective)) in (0..).zip(cases.clone().chain(cases)) {
        let rng = &mut ChaCha8Rng::seed_from_u64(seed);
        let (a, constraint) = (numbers(rng, 72, -8, 8), fill(constraint, rng));
        let model = format!(
            "int: n = 72; any: a = {a:?}; var 1..n: l; var 3..n + 1: r;
             constraint {constraint}; solve {objective};"
        );
        let task = task(&model, ["", "[l, r]", "[-r, l]"].choose(rng).unwrap());
        let flags = as_flags(&task, 16).expect(&model);
        let answer = search(&Rc::new(flags.task.clone()), Goal::Best).unwrap();
        let key = answer.map(|answer| {
            let positions = evaluate(&flags.task.graph, &flags.values, &answer);
            ranker(&task)(&positions).expect(&model)
        });
        assert_eq!(key, least_key(&task), "{model}");
    }
}

#[test]
fn a_large_domain_is_searched_by_halves() {
    let model = "array[1..40] of var 1..3000: x; constraint x[1] = 150 /\\ forall(i in 2..40)(abs(x[i] - x[i - 1]) = 1);
                 solve minimize sum(x);";
    assert_eq!(best_key(&task(model, "")), Some(vec![40 * 150 - 780]));
}

#[test]
fn wide_models_are_refused() {
    for model in [
        "array[1..30] of var 1..30: x; constraint alldifferent(x);",
        "array[1..60, 1..60] of var bool: x; solve maximize sum(x);
         constraint forall(i in 2..60, j in 2..60)(x[i, j] -> not (x[i - 1, j] \\/ x[i, j - 1]));",
        "array[1..400] of var bool: x; constraint sum(i in 1..400)((i * i * i * 7919 mod 1000003) * 997 * x[i]) = 99000000000;",
    ] {
        assert!(
            matches!(search(&task(model, ""), Goal::Best), Err(Stop::Refusal(_))),
            "{model}"
        );
    }
}
