//! A symbolic lowering must mean on every instance what the bound one means.

use itertools::Itertools;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::random::{INPUTS, VARIABLES, WEIGHTS, domains, features, grow, instance};
use super::{assignments, bound, cells, done, first_failure, lower, parse, solutions};
use crate::budget::Budget;
use crate::error::Result;
use crate::ir::{Domain, Evaluator, Field, RuleShape};
use crate::lang::{Binding, Lowered};
use crate::source::Source;

/// Binds only the inputs that `lower` asks for, and says how many stayed symbolic.
fn as_symbolic_as_possible<T>(
    instance: &[Field],
    lower: impl Fn(&[Binding]) -> Result<Lowered<T>>,
) -> (Result<T>, usize) {
    let domains = domains();
    let open = instance.iter().zip(&domains);
    let mut bindings = open
        .map(|(field, domain)| Binding::Symbolic {
            dims: &field.dims,
            universe: field.universe,
            domain,
        })
        .collect_vec();
    let mut symbolic = bindings.len();
    loop {
        match lower(&bindings) {
            Ok(Lowered::NeedsBound(inputs)) => {
                assert!(!inputs.is_empty());
                for input in inputs {
                    assert!(matches!(bindings[input], Binding::Symbolic { .. }));
                    bindings[input] = Binding::Bound(&instance[input]);
                    symbolic -= 1;
                }
            }
            result => return (result.map(done), symbolic),
        }
    }
}

const SURROUNDINGS: [&str; 9] = [
    "var 0..(#P) mod 2: z;",
    "solve maximize #I;",
    "var 0..3: z = #I;",
    "var p..w[1]: z;",
    "0..3: q = #P; constraint x != q;",
    r#"constraint forall(i in #T where #Q)(assert(#Q, "first", #B));"#,
    r#"constraint if #Q then assert(#Q, "first") else #B /\ assert(#Q, "second") endif;"#,
    r#"constraint #Q \/ let { int: k = #P } in #B -> assert(k > 0, "first");"#,
    r#"int: q = assert(#Q, "first", #P); constraint assert(q < 2, "second");"#,
];

#[test]
fn symbolic_and_bound_models_have_the_same_preconditions_and_solutions() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let (mut fully_symbolic, mut invalid) = (0, 0);
    for (round, feature) in features().iter().cycle().take(800).enumerate() {
        let items = format!(
            "constraint b <-> ({feature}); {}",
            SURROUNDINGS[round % SURROUNDINGS.len()]
        );
        let text = format!("{INPUTS}{VARIABLES}{}", grow(&items, 2, &mut rng));
        let model = parse(&text).unwrap_or_else(|error| panic!("{error}"));
        for instance in [(); 3].map(|()| instance(&mut rng)) {
            let (inputs, context) = (cells(&instance), format!("{text}\n{:?}", cells(&instance)));
            let (symbolic, open) =
                as_symbolic_as_possible(&instance, |inputs| model.lower(inputs, Budget::UNLIMITED));
            fully_symbolic += usize::from(open == 3);
            let Ok(symbolic) = symbolic else {
                assert_eq!(open, 0, "{context}");
                continue;
            };
            let is_invalid = model
                .violated_precondition(&instance, Budget::UNLIMITED)
                .is_ok_and(|violated| violated.is_some());
            let early = as_symbolic_as_possible(&instance, |inputs| {
                model.lower_preconditions(inputs, Budget::UNLIMITED)
            })
            .0
            .unwrap();
            for shape in [&early, &symbolic] {
                assert_eq!(
                    first_failure(&shape.graph, &shape.preconditions, &inputs, &[]).is_some(),
                    is_invalid,
                    "{context}"
                );
            }
            invalid += usize::from(is_invalid);
            let is_unsound =
                first_failure(&symbolic.graph, &symbolic.soundness, &inputs, &[]).is_some();
            match lower(&model, &instance) {
                Ok(exact) if is_invalid => {
                    assert!(first_failure(&exact.graph, &exact.preconditions, &[], &[]).is_some())
                }
                Ok(exact) => assert!(
                    !is_unsound && solutions(&exact, &[]) == solutions(&symbolic, &inputs),
                    "{context}"
                ),
                Err(error) => assert!(is_unsound && !is_invalid, "{error}\n{context}"),
            }
        }
    }
    assert!(
        fully_symbolic > 800 && invalid > 100,
        "{fully_symbolic} {invalid}"
    );
}

/// For each choice, the answer, or `None` for a crash.
fn outcomes(rule: &RuleShape, inputs: &[i64]) -> Vec<Option<Vec<i64>>> {
    let checks = rule.soundness.iter().map(|check| check.holds);
    let mut evaluator = Evaluator::new(
        &rule.graph,
        checks.clone().chain(rule.answer.iter().copied()),
    );
    let outcome = |choice: Vec<i64>| {
        let run = evaluator.run(inputs, &choice);
        checks
            .clone()
            .all(|check| run.holds(check))
            .then(|| rule.answer.iter().map(|&cell| run.value(cell)).collect())
    };
    assignments(&rule.graph).map(outcome).collect()
}

#[test]
fn symbolic_and_bound_rules_crash_alike_and_otherwise_mean_what_a_model_would() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let model = parse(&format!("{INPUTS} var bool: y;")).unwrap();
    let (mut crashes, mut answers) = (0, 0);
    for feature in features().iter().cycle().take(600) {
        let text = format!(
            "{VARIABLES} var bool: rule_y = {};",
            grow(feature, 2, &mut rng)
        );
        let rule = model
            .parse_rule(Source::new("r.mzn", text.clone()))
            .unwrap();
        let instance = instance(&mut rng);
        let context = format!("{text}\n{:?}", cells(&instance));
        let symbolic = as_symbolic_as_possible(&instance, |inputs| {
            model.lower_rule(&rule, &[], inputs, Budget::UNLIMITED)
        })
        .0;
        let exact = outcomes(
            &done(
                model
                    .lower_rule(&rule, &[], &bound(&instance), Budget::UNLIMITED)
                    .expect(&context),
            ),
            &[],
        );
        assert!(
            exact == outcomes(&symbolic.unwrap(), &cells(&instance)),
            "{context}"
        );

        let relational = lower(
            &parse(&format!("{INPUTS}{text} solve maximize rule_y;")).unwrap(),
            &instance,
        )
        .unwrap();
        for (outcome, truth) in exact.iter().zip_eq(solutions(&relational, &[]).values()) {
            assert!(
                outcome
                    .as_ref()
                    .is_none_or(|answer| Some(answer[0]) == *truth),
                "{context}"
            );
            *if outcome.is_some() {
                &mut answers
            } else {
                &mut crashes
            } += 1;
        }
    }
    assert!(crashes > 10_000 && answers > 100_000, "{crashes} {answers}");
}

#[test]
fn only_the_inputs_that_must_be_fixed_are_asked_for() {
    let domain = Domain::range(0, 3);
    let symbolic = |dims| Binding::Symbolic {
        dims,
        universe: None,
        domain: &domain,
    };
    for (items, needed) in [
        (
            "var 0..sum(w): x; constraint forall(i in 1..n where w[i] > 0)(x > w[w[i]]);",
            vec![],
        ),
        (
            "var 0..9: x; constraint x = if n > 1 then max(i in 1..3 where w[i] < n)(i) else sort(w)[2] endif;",
            vec![],
        ),
        ("array[1..n] of var bool: x;", vec![0]),
        ("int: k = length([v | v in w where v > 0]);", vec![1]),
        ("var 0..w[1]: x; constraint x < ub(x) + n;", vec![1]),
        (
            "function int: f(int: k) = if k = 0 then 0 else f(k - 1) endif; int: z = f(n);",
            vec![0],
        ),
        ("var set of 1..n: s;", vec![0]),
        ("int: big = pow(n + 1, 40);", vec![0, 1]),
    ] {
        let model = parse(&format!("int: n; array[1..3] of int: w; {items}")).unwrap();
        let asked = match model
            .lower(&[symbolic(&[]), symbolic(&WEIGHTS)], Budget::UNLIMITED)
            .unwrap()
        {
            Lowered::Done(_) => Vec::new(),
            Lowered::NeedsBound(inputs) => inputs,
        };
        assert_eq!(asked, needed, "{items}");
    }
}
