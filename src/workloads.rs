//! What `benches/layers.rs` times. It is compiled only with the `bench` feature, and may change.

use std::hint::black_box;

use crate::budget::Budget;
use crate::candidate::{Invocation, Setup, run_cases};
use crate::engine::EngineKind;
use crate::ir::{Evaluator, Shape, Task};
use crate::judge::ModelJudge;
use crate::lang::Lowered;
use crate::problem::Problem;
use crate::settings::Settings;
use crate::source::Source;
use crate::space::{Case, Instance};

fn open(problem: &str, input: &str) -> (Problem, Instance) {
    let problem = Problem::open(&format!("builtin:{problem}"), &[]).expect("a built-in problem");
    let (cases, _) = problem
        .read_input(&Source::new("input", input), None, Budget::UNLIMITED)
        .expect("a valid input");
    let instance = Instance::alone(&problem.model, &cases[0]);
    (problem, instance)
}

fn lower(problem: &Problem, instance: &Instance) -> Shape {
    let bound = vec![true; instance.block.inputs.len()];
    match instance.block.lower(&instance.cells, &bound, |inputs| {
        problem.model.lower(inputs, Budget::UNLIMITED)
    }) {
        Ok(Lowered::Done(shape)) => shape,
        _ => panic!("a built-in model lowers"),
    }
}

pub fn lowering(problem: &str, input: &str) -> impl FnMut() + use<> {
    let (problem, instance) = open(problem, input);
    move || drop(black_box(lower(&problem, &instance)))
}

pub fn evaluator(problem: &str, input: &str) -> impl FnMut() + use<> {
    let (problem, instance) = open(problem, input);
    let task = Task::of(&lower(&problem, &instance));
    let vars: Vec<i64> = task
        .graph
        .vars()
        .iter()
        .map(|var| task.graph.bounds(var.0).low)
        .collect();
    let mut evaluator = Evaluator::new(&task.graph, task.roots());
    move || _ = black_box(evaluator.run(&instance.cells, black_box(&vars)))
}

/// Lowers, encodes and solves from nothing.
pub fn engine(problem: &str, input: &str, engine: &str) -> impl FnMut() + use<> {
    let (problem, instance) = open(problem, input);
    let settings = Settings {
        oracles: vec![EngineKind::named(engine).expect("an engine")],
        ..Settings::default()
    };
    move || {
        let answer = Setup::new(&problem, &settings).and_then(|setup| {
            ModelJudge::new(setup).best_answer(Case::of(&instance), Budget::UNLIMITED)
        });
        black_box(answer.expect("an answer"));
    }
}

/// One run of a command, from printing its input to reading its claim.
pub fn runner(problem: &str, input: &str, command: &str) -> impl FnMut() + use<> {
    let (problem, instance) = open(problem, input);
    let program = Invocation::command(&[command.to_owned()]).expect("a command");
    let timeout = Settings::default().timeout;
    move || {
        let format = problem.format(None).expect("a default format");
        black_box(
            run_cases(
                &problem,
                format,
                &program,
                &[instance.fields()],
                timeout,
                timeout,
                Budget::UNLIMITED,
            )
            .expect("a run"),
        );
    }
}
