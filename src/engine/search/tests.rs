//! Holds each way of searching, on each instruction set, to the brute-force engine.
//!
//! The models are written to bring out one rewrite each, or to look as if they did.

use std::rc::Rc;

use itertools::Itertools;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{PerInstance, PerShape, Processor, Strategy};
use crate::budget::Budget;
use crate::engine::contract::{Engine, Stop};
use crate::engine::rewrite::reduce;
use crate::engine::tests::{random_task, wide_task};
use crate::engine::{EngineKind, Goal, Oracle, Query, Witness};
use crate::ir::{Domain, Evaluator, IndexRange, Node, Task};
use crate::lang::tests::parse;
use crate::lang::{Binding, Lowered};

const ITEMS: &str = "include \"globals.mzn\"; array[1..4] of 1..9: w; 5..14: c;";
const BINS: &str = "array[1..4] of var 1..3: b;
    function var int: load(int: k) = sum(i in 1..4)(w[i] * (b[i] = k));";
const FITS: &str = "constraint forall(k in 1..3)(load(k) <= c);";
const GRAPH: &str = "array[1..5] of 1..4: u; array[1..5] of 1..4: v; array[1..4] of var 1..4: x;";
const PROPER: &str = "constraint forall(e in 1..5)(u[e] = v[e] \\/ x[u[e]] != x[v[e]]);";
const ORDER: &str = "array[1..4] of var 1..4: p; constraint all_different(p);";

/// Each model with how many assignments the rewrites leave, before any constraint but symmetry.
fn models() -> Vec<(String, usize)> {
    let bins = |rest: &str| format!("{BINS} {rest}");
    vec![
        (bins("solve minimize max(k in 1..3)(load(k));"), 14),
        (bins(&format!("{FITS} solve minimize max(b);")), 14),
        (bins(&format!("{FITS} solve maximize max(b);")), 81),
        (bins(&format!("{FITS} constraint max(b) >= 3; solve minimize load(1);")), 81),
        (bins(&format!("{FITS} solve minimize load(1);")), 41),
        (bins(&format!("{FITS} solve minimize load(3);")), 81),
        (bins("constraint forall(k in 1..3)(load(k) <= c + k); solve satisfy;"), 81),
        (bins("var 0..99: t; constraint forall(k in 1..3)(t >= load(k)); solve minimize t;"), 14),
        (bins("var 0..9: t; constraint forall(k in 1..3)(2 * t < load(k)); solve maximize t;"), 14),
        (
            bins("array[1..3] of var bool: y; constraint forall(k in 1..3)(load(k) <= c * y[k]);
                  solve minimize sum(y);"),
            14,
        ),
        (
            "array[1..4, 1..3] of var 0..1: x; constraint forall(i in 1..4)(sum(x[i, ..]) = 1);
             solve minimize max(k in 1..3)(sum(i in 1..4)(w[i] * x[i, k]));".to_owned(),
            14,
        ),
        (
            "array[1..4, 1..2] of var bool: x; constraint forall(i in 1..4)(sum(x[i, ..]) <= 1);
             constraint forall(k in 1..2)(sum(i in 1..4)(w[i] * x[i, k]) <= c);
             solve maximize sum(x);".to_owned(),
            41,
        ),
        (format!("{GRAPH} {PROPER} solve minimize max(x);"), 15),
        (format!("{GRAPH} {PROPER} var 1..4: k; constraint forall(a in x)(a <= k); solve minimize k;"), 15),
        (format!("{GRAPH} {PROPER} solve minimize sum(x);"), 256),
        (format!("{GRAPH} {PROPER} 2..4: m; constraint forall(a in x)(a <= m); solve satisfy;"), 256),
        (format!("{GRAPH} {ORDER} solve minimize sum(e in 1..5)(abs(p[u[e]] - p[v[e]]));"), 256),
        (format!("{GRAPH} solve maximize sum(e in 1..4)(w[x[u[e]]] * (x[v[e]] mod 2));"), 256),
        (format!("{ORDER} var int: t; constraint t = sum(i in 1..4)(i * w[p[i]]); solve minimize t;"), 256),
        (
            format!("{ORDER} array[1..4] of var 0..30: f; constraint f[1] >= w[p[1]];
                constraint forall(i in 2..4)(f[i] >= f[i - 1] + w[p[i]]); solve minimize sum(f);"),
            256,
        ),
        (
            format!("{ORDER} array[1..2] of var 0..20: f; constraint forall(i in 1..2)(
                if w[p[i]] > 4 then f[i] = c - p[i] else f[i] = 2 * w[p[i + 1]] endif);
                solve maximize f[1] - f[2];"),
            256,
        ),
        (
            "array[1..2] of var bool: x; array[0..2] of var 0..20: s; constraint s[0] = 0;
             constraint forall(i in 1..2)((x[i] /\\ s[i] = s[i - 1] + w[i]) \\/ (not x[i] /\\ s[i] = s[i - 1]));
             constraint s[2] <= c; solve maximize s[2];".to_owned(),
            4,
        ),
        (
            "array[1..2] of var 1..3: k; array[1..2] of var -9..20: g; constraint forall(i in 1..2)(
               (k[i] = 1 -> g[i] = w[i]) /\\ (k[i] = 2 -> g[i] = c - w[i]) /\\ (k[i] > 2 -> g[i] = -w[i + 1]));
             solve minimize abs(g[1] + g[2] - c);".to_owned(),
            9,
        ),
        (
            "array[1..3] of var 1..20: b; constraint forall(i in 1..3)(b[i] = 1 \\/ b[i] = 2 * w[i]);
             solve maximize abs(b[1] - b[2]) + abs(b[2] - b[3]);".to_owned(),
            8,
        ),
        (
            "array[1..2] of var 0..40: x; constraint forall(i in 1..3)(exists(a in x)(w[i] <= a /\\ a <= w[i] + i));
             solve satisfy;".to_owned(),
            10,
        ),
        (
            "array[1..3] of var 0..19: b; constraint increasing(b); solve minimize sum(i in 1..3)(abs(w[i] - b[i]));".to_owned(),
            5,
        ),
        (
            "array[1..2] of var -9..20: x; solve minimize sum(i in 1..4)(i * min(a in x)(abs(a - w[i])));".to_owned(),
            21,
        ),
        (
            "array[1..3] of var 1..4: s; constraint all_different(s);
             solve maximize min(i, j in 1..3 where i < j)(abs(w[s[i]] - w[s[j]]));".to_owned(),
            20,
        ),
        (
            "array[1..3] of var 1..4: s; constraint all_different(s);
             solve maximize min(i in 1..2)(abs(w[s[i]] - w[s[i + 1]]));".to_owned(),
            64,
        ),
        (
            "var 0..100: x; var 1..3: k; constraint max(0, 2 - x - k) >= 1; solve maximize (x > c) + k;".to_owned(),
            6,
        ),
        (
            "var bool: y; var 0..20: g; constraint y -> g = w[1]; solve minimize abs(g - c) - 3 * y;".to_owned(),
            8,
        ),
        (format!("{ORDER} constraint all_different(i in 1..4)(p[i] + w[i] mod 3); solve maximize p[1];"), 256),
        (
            "array[1..5, 1..5] of 0..40000: d; array[1..5] of var 1..5: s; constraint circuit(s);
             solve minimize sum(i in 1..5)(d[i, s[i]]);".to_owned(),
            1024,
        ),
        (
            "array[1..4] of var 1..4: s; constraint subcircuit(s);
             solve maximize sum(i in 1..4)((w[i] - 2 * s[i]) * (s[i] != i));".to_owned(),
            256,
        ),
        (
            "array[1..3, 1..3] of 1..4000000000: d; array[1..3] of var bool: y; array[1..3] of var 1..3: s;
             constraint forall(i in 1..3)(y[s[i]]);
             solve minimize sum(i in 1..3)(100000000 * w[i] * y[i] + d[i, s[i]]);".to_owned(),
            8,
        ),
        (
            "array[1..3] of var 0..14: k; constraint sum(i in 1..3)(w[i] * k[i]) = c; solve minimize sum(k);".to_owned(),
            3375,
        ),
        (
            "array[1..3] of var 0..15: s; constraint disjunctive(s, w[1..3]);
             solve minimize max(i in 1..3)(s[i] + w[i]);".to_owned(),
            27,
        ),
        (
            "array[1..3] of var 0..14: s; array[1..3] of var 1..2: m; constraint s[3] >= s[1] + w[1];
             constraint w[4] > 5 -> s[2] > c - 6;
             constraint forall(i, j in 1..3 where i < j)(
               m[i] = m[j] -> s[i] + w[i] <= s[j] \\/ s[j] + w[j] <= s[i]);
             solve minimize sum(i in 1..3)(i * s[i]);".to_owned(),
            27 * 4,
        ),
        (
            "array[1..3] of var 0..14: s;
             constraint forall(i, j in 1..3 where i < j)(s[i] + w[i] <= s[j] \\/ s[j] + w[j] <= s[i]);
             solve minimize sum(i in 1..3)(abs(s[i] - c));".to_owned(),
            3375,
        ),
        (
            "array[1..3, 1..3] of -9..9: d; array[1..3, 1..3] of var bool: x;
             constraint forall(i in 1..3)(sum(x[i, ..]) = 1 /\\ sum(x[.., i]) = 1);
             solve minimize sum(i, j in 1..3)(d[i, j] * x[i, j]);".to_owned(),
            27,
        ),
        (
            "array[1..3] of var {1, 10, 1000}: k; constraint sum(i in 1..3)(k[i] div w[i]) > c;
             solve minimize sum(k);".to_owned(),
            27,
        ),
    ]
}

/// The task with every input symbolic, and some instances.
fn lower(text: &str) -> (Task, Vec<Vec<i64>>) {
    let model = parse(&format!("{ITEMS} {text}")).unwrap_or_else(|error| panic!("{error}"));
    let frame = |input| {
        let frame = model.input_frame(input, &[]).unwrap();
        (
            frame.dims.into_iter().flatten().collect(),
            frame.domain.unwrap(),
        )
    };
    let inputs: Vec<(Vec<IndexRange>, Domain)> = (0..model.inputs().len()).map(frame).collect();
    let bindings = inputs.iter().map(|(dims, domain)| Binding::Symbolic {
        dims,
        universe: None,
        domain,
    });
    let Ok(Lowered::Done(shape)) = model.lower(&bindings.collect_vec(), Budget::UNLIMITED) else {
        panic!("it does not lower: {text}")
    };
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let cells = inputs
        .iter()
        .flat_map(|(dims, domain)| vec![domain; IndexRange::volume(dims)]);
    let mut value = |domain: &Domain| domain.nth(rng.random_range(0..domain.size())).unwrap();
    let instances = (0..10).map(|_| cells.clone().map(&mut value).collect());
    (Task::of(&shape), instances.collect())
}

/// Every way of searching that takes the task, with this instruction set.
fn engines(task: &Rc<Task>, processor: Processor) -> Vec<Box<dyn Engine>> {
    let start = |strategy| PerShape::new(task, strategy, processor, Budget::UNLIMITED);
    let mut engines: Vec<Box<dyn Engine>> = vec![
        Box::new(start(Strategy::Tree).unwrap()),
        Box::new(PerInstance(task.clone())),
    ];
    match start(Strategy::Table) {
        Ok(table) => engines.push(Box::new(table)),
        Err(stop) => assert!(matches!(stop, Stop::Refusal(why) if why.contains("too many"))),
    }
    engines
}

/// Asks for the best answer, for any, for a better one than each, and for the best with a pin.
fn agree(task: Task, instances: &[Vec<i64>], turn: usize, context: &str) {
    let task = Rc::new(task);
    let processors = Processor::available().collect_vec();
    let mut engines = engines(&task, processors[turn % processors.len()]);
    let mut oracle = Oracle::new(task.clone(), false);
    let vars = task.graph.vars();
    for instance in instances {
        let mut truth = |query: Query| {
            (oracle.ask_engine(EngineKind::Brute, &query, Budget::UNLIMITED)).unwrap()
        };
        let pin = vars
            .last()
            .map(|var| (var.0, var.1.nth(var.1.size() / 2).unwrap()));
        let (best, any) = (
            Query::new(instance, Goal::Best),
            Query::new(instance, Goal::Any),
        );
        let pinned = Query {
            pins: pin.as_slice(),
            ..best
        };
        let [least, some, least_pinned] = [best, any, pinned].map(&mut truth);
        let key = |answer: &Option<Witness>| answer.as_ref().map(|answer| answer.key.clone());
        for (place, engine) in engines.iter_mut().enumerate() {
            let context = format!("engine {place} on {instance:?}: {context}");
            let mut ask = |query: Query| {
                let found = engine.search(&query, Budget::UNLIMITED).expect(&context)?;
                let mut in_domains = vars.iter().zip(&found);
                assert!(
                    in_domains.all(|(var, &value)| var.1.contains(value)),
                    "{context}"
                );
                Some(oracle.ranker.rank(instance, &found).expect(&context))
            };
            assert_eq!(ask(any).is_some(), some.is_some(), "{context}");
            for valid in some.iter().chain(&least) {
                let better = ask(Query::new(instance, Goal::BetterThan(valid)));
                assert_eq!(
                    better == Some(valid.key.clone()),
                    Some(&valid.key) == key(&least).as_ref(),
                    "{context}"
                );
                assert!(
                    better.is_some_and(|better| better <= valid.key),
                    "{context}"
                );
            }
            assert_eq!(ask(best), key(&least), "{context}");
            assert_eq!(ask(pinned), key(&least_pinned), "{context}");
        }
    }
}

#[test]
fn every_strategy_finds_the_optima_of_ordinary_models_with_any_tie_break() {
    for (turn, (text, _)) in models().into_iter().enumerate() {
        let (task, instances) = lower(&text);
        let vars = task.graph.vars().iter().map(|var| var.0).collect_vec();
        let backward = vars.iter().rev().copied().take(3).collect_vec();
        let mut negated = task.clone();
        let greatest = negated.graph.negate(vars[0]);
        negated.key.extend([greatest, vars[1]]);
        let with = |tie_break: &[Node]| Task {
            key: [&task.key, tie_break].concat(),
            ..task.clone()
        };
        for (kind, task) in [with(&[]), with(&vars), with(&backward), negated]
            .into_iter()
            .enumerate()
        {
            let instances = &instances[..if kind == 0 { 10 } else { 3 }];
            agree(
                task,
                instances,
                turn + kind,
                &format!("tie-break {kind}, {text}"),
            );
        }
    }
}

#[test]
fn every_strategy_finds_the_optima_of_random_tasks() {
    for seed in 0..700 {
        let scale = [1, 300, 200_000][seed as usize / 9 % 3];
        for (task, instances) in random_task(seed, scale).into_iter().chain(wide_task(seed)) {
            let instances = instances.into_iter().step_by(3).collect_vec();
            agree(
                Task::clone(&task),
                &instances,
                seed as usize / 27,
                &format!("seed {seed}"),
            );
        }
    }
}

#[test]
fn the_rewrites_leave_only_the_choices_that_matter() {
    let count = |text: &str| {
        let (reduced, order) = reduce(&lower(text).0, Budget::UNLIMITED).unwrap();
        let graph = &reduced.task.graph;
        let sizes = order.iter().map(|&var| graph.domain(var).size() as usize);
        // The constraints that keep one naming compare a variable with others, and use no input.
        let mut naming = reduced.task.constraints.clone();
        naming.retain(|&node| {
            !graph.uses_inputs(node)
                && matches!(graph.op(node), crate::ir::Op::Le([var, _]) if order.contains(var))
        });
        if naming.is_empty() {
            return sizes.product();
        }
        let mut evaluator = Evaluator::new(graph, naming.iter().copied());
        let values = graph.vars().iter().map(|(var, domain)| {
            domain
                .values()
                .take(if order.contains(var) { usize::MAX } else { 1 })
        });
        let is_kept = |vars: &Vec<i64>| {
            let values = evaluator.run(&[], vars);
            naming.iter().all(|&node| values.holds(node))
        };
        values.multi_cartesian_product().filter(is_kept).count()
    };
    let wrong = models()
        .into_iter()
        .map(|(text, wanted)| (count(&text), wanted, text));
    let wrong = wrong.filter(|found| found.0 != found.1).collect_vec();
    assert!(wrong.is_empty(), "{wrong:#?}");
}
