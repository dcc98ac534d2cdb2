//! The one place that lists the engines. A new one is a file, a name in `kind.rs` and an entry here.
//!
//! The order and the figures are only first guesses, which the portfolio replaces by what it measures.

use std::rc::Rc;
use std::time::Duration;

use super::brute::Brute;
use super::contract::{Engine, Stop};
use super::diagram::Diagram;
use super::elimination::Elimination;
use super::ilp::Ilp;
use super::kind::EngineKind;
use super::rewrite::MAX_VARS;
use super::sat::Sat;
use super::search::{PerInstance, PerShape, Processor, Strategy};
use crate::budget::Budget;
use crate::ir::Task;

/// Prepares an engine for a task. A refusal is final; after a limit it is called again later.
pub type Start = fn(&Rc<Task>, Budget) -> Result<Box<dyn Engine>, Stop>;

/// One way to decide queries. An engine may have several.
#[derive(Clone, Copy)]
pub struct Method {
    pub kind: EngineKind,
    pub start: Start,
    /// Its turn in a race, in sixteenths of a full one. With 0 it races only where no other may.
    pub share: u32,
    /// About what it costs to start, for each node and operand of the task.
    pub setup: Duration,
    /// It is not tried against a method that needs less than this for a query.
    pub floor: Duration,
    /// As the first method, it has this much work to learn in before it is compared with others.
    pub head_start: Duration,
}

const fn micros(count: u64) -> Duration {
    Duration::from_micros(count)
}

const SAT: Method = Method {
    kind: EngineKind::Sat,
    start: |task, budget| Ok(Box::new(Sat::new(task.clone(), budget)?)),
    share: 16,
    setup: micros(10),
    floor: micros(15),
    head_start: Duration::ZERO,
};

const ILP: Method = Method {
    kind: EngineKind::Ilp,
    start: |task, _| Ok(Box::new(Ilp(task.clone()))),
    share: 16,
    setup: micros(2),
    floor: micros(300),
    head_start: Duration::ZERO,
};

const BRUTE: Method = Method {
    kind: EngineKind::Brute,
    start: |task, _| Ok(Box::new(Brute(task.clone()))),
    share: 4,
    setup: micros(1),
    floor: micros(100),
    head_start: Duration::ZERO,
};

const DIAGRAM: Method = Method {
    kind: EngineKind::Diagram,
    start: |task, budget| Ok(Box::new(Diagram::new(task, budget)?)),
    share: 0,
    setup: micros(10),
    floor: Duration::MAX,
    head_start: Duration::ZERO,
};

const TREE: Method = Method {
    kind: EngineKind::Search,
    start: |task, budget| per_shape(task, Strategy::Tree, budget),
    share: 16,
    setup: micros(2),
    floor: Duration::ZERO,
    head_start: Duration::ZERO,
};

const TABLE: Method = Method {
    start: |task, budget| per_shape(task, Strategy::Table, budget),
    share: 0,
    ..TREE
};

const PER_INSTANCE: Method = Method {
    start: |task, _| Ok(Box::new(PerInstance(task.clone()))),
    share: 8,
    floor: micros(300),
    ..TREE
};

const ELIMINATION: Method = Method {
    kind: EngineKind::Elimination,
    start: |task, _| Ok(Box::new(Elimination(task.clone()))),
    share: 16,
    setup: micros(1),
    floor: micros(30),
    head_start: Duration::ZERO,
};

/// A task without inputs and with more variables is split into parts before it is searched.
const FEW_VARS: usize = 48;

fn per_shape(task: &Rc<Task>, strategy: Strategy, budget: Budget) -> Result<Box<dyn Engine>, Stop> {
    let engine = PerShape::new(task, strategy, Processor::widest(), budget)?;
    Ok(Box::new(engine))
}

/// The methods for a task, in the order of their first turns. `sweep` says that thousands of
/// instances will follow, each much like the last.
pub fn methods(task: &Task, sweep: bool) -> Vec<Method> {
    let vars = task.graph.vars().len();
    let has_inputs = task.roots().any(|root| task.graph.uses_inputs(root));
    let mut methods = match (has_inputs, vars) {
        (true, ..=MAX_VARS) => vec![
            TREE,
            TABLE,
            ELIMINATION,
            SAT,
            ILP,
            PER_INSTANCE,
            BRUTE,
            DIAGRAM,
        ],
        (false, ..=FEW_VARS) => vec![TREE, ELIMINATION, SAT, ILP, BRUTE],
        _ => vec![ELIMINATION, SAT, ILP, PER_INSTANCE, BRUTE],
    };
    // These two reuse their work on one instance for the next.
    let reusing = match task.key.is_empty() {
        true => EngineKind::Sat,
        false => EngineKind::Diagram,
    };
    if let Some(place) = methods.iter().position(|one| sweep && one.kind == reusing) {
        methods[..=place].rotate_right(1);
        methods[0] = Method {
            share: 16,
            floor: Duration::ZERO,
            head_start: Duration::from_millis(300),
            ..methods[0]
        };
    }
    methods
}
