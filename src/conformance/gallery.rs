//! Every built-in model, on its samples and on small random instances.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Wanted, difference, theirs};
use crate::budget::Budget;
use crate::ir::{Cells, Domain, Evaluator, Field, IndexRange, Shape};
use crate::lang::Model;
use crate::lang::tests::{Solutions, first_failure, lower, solutions};
use crate::problem::{Problem, built_in_names};

/// The most assignments that are tried one by one.
const MAX_ASSIGNMENTS: u64 = 600_000;
/// The most solutions that MiniZinc is asked to print.
const MAX_SOLUTIONS: usize = 5_000;

/// Values up to 3, which may break a precondition. The first input is at least 2.
fn small_instance(model: &Model, rng: &mut ChaCha8Rng) -> Option<Vec<Field>> {
    let mut fields: Vec<Field> = Vec::new();
    for (input, declaration) in model.inputs().iter().enumerate() {
        let frame = model
            .input_frame(input, &fields.iter().map(Some).collect::<Vec<_>>())
            .unwrap();
        let small = Domain::range(
            if input == 0 {
                2
            } else {
                (declaration.rank == 0).into()
            },
            3,
        );
        let (low, high) = frame.domain.as_ref().unwrap_or(&small).hull()?;
        let universe = declaration.is_set.then_some(IndexRange { low, high });
        let (low, high) = match universe {
            Some(_) => (0, 1),
            None => Domain::range(low, high).intersection(&small).hull()?,
        };
        let dims: Vec<IndexRange> = frame.dims.into_iter().flatten().collect();
        let count = IndexRange::volume(&dims) * universe.map_or(1, IndexRange::len);
        let cells = Cells::Ints((0..count).map(|_| rng.random_range(low..=high)).collect());
        fields.push(Field {
            universe,
            ..Field::array(dims, cells)
        });
    }
    model
        .violated_precondition(&fields, Budget::UNLIMITED)
        .unwrap()
        .is_none()
        .then_some(fields)
}

/// Too large to enumerate: MiniZinc's best answer must hold here and be worth the same.
fn check_best_answer(shape: &Shape, best: Solutions, context: &str) {
    for (answer, optimum) in best {
        assert_eq!(
            first_failure(&shape.graph, &shape.constraints, &[], &answer),
            None,
            "{context}"
        );
        let worth = shape.objective.map(|goal| {
            Evaluator::new(&shape.graph, [goal.value])
                .run(&[], &answer)
                .value(goal.value)
        });
        assert_eq!(worth, optimum, "{context}");
    }
}

#[test]
#[ignore = "needs MiniZinc"]
fn every_built_in_model_has_minizincs_solutions_and_optima() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for name in built_in_names() {
        let problem = Problem::open(&format!("builtin:{name}"), &[]).unwrap();
        let (model, text) = (&problem.model, &problem.files["model.mzn"].text);
        let (items, solve) = text.split_at(text.rfind("\nsolve").unwrap());
        let (solve, rest) = solve.split_at(solve.find(';').unwrap() + 1);
        let mut instances: Vec<_> = (0..20_000)
            .filter_map(|_| small_instance(model, &mut rng))
            .take(3)
            .collect();
        assert_eq!(instances.len(), 3, "{name}");
        for (sample, _) in problem.samples() {
            instances.extend(
                problem
                    .read_input(sample, None, Budget::UNLIMITED)
                    .unwrap()
                    .0,
            );
        }
        let mut enumerated = 0;
        for instance in &instances {
            let data = problem
                .write_input(problem.format(Some("dzn")).unwrap(), &[instance])
                .unwrap();
            let (items, shape) = (
                format!("{items}{rest}\n{data}"),
                lower(model, instance).unwrap(),
            );
            let assignments = shape
                .graph
                .vars()
                .iter()
                .fold(1, |count: u64, var| count.saturating_mul(var.1.size()));
            let context = format!("{name} with {data}");
            let ours = (assignments <= MAX_ASSIGNMENTS).then(|| solutions(&shape, &[]));
            let ask = |wanted| {
                theirs(model, &shape, &items, solve, wanted)
                    .unwrap_or_else(|why| panic!("{context}: {why}"))
            };
            match ours.filter(|ours| ours.len() <= MAX_SOLUTIONS) {
                None => check_best_answer(&shape, ask(Wanted::Best), &context),
                Some(ours) => {
                    assert_eq!(difference(&ours, &ask(Wanted::All)), None, "{context}");
                    enumerated += 1;
                }
            }
        }
        assert!(enumerated > 0, "{name}");
    }
}
