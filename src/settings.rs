//! What the user asked of a run.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use crate::budget::Budget;
use crate::engine::EngineKind;
use crate::ir::Field;
use crate::lang::Model;

/// The work for an audit that names neither a coverage nor a time, and for minimizing a
/// counterexample in one that names no time.
pub const DEFAULT_WORK: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coverage {
    /// Whatever is most likely to show a fault, for as long as the budget lasts.
    Default,
    Exhaustive,
    Random(u64),
}

/// Told how many instances are done, and what share of the work that is, if known.
pub type Progress = Arc<dyn Fn(u64, Option<f64>) + Send + Sync>;

#[derive(Clone)]
pub struct Settings {
    pub coverage: Coverage,
    pub seed: u64,
    /// Engines that must each decide every instance; when empty, any one will do.
    pub oracles: Vec<EngineKind>,
    /// Every engine answers on its own before the candidate is looked at.
    pub cross_check: bool,
    pub keep_going: bool,
    /// The question is the worst ratio, so an answer need not be best.
    pub worst: bool,
    /// Ends at `--time` or at Ctrl-C. Nothing outlasts it.
    pub budget: Budget,
    /// The time that the run was given, which sets the scale of its own limits.
    pub time: Option<Duration>,
    /// The limit for one run of a program.
    pub timeout: Duration,
    pub jobs: usize,
    pub format: Option<String>,
    /// Earlier counterexamples, tried before anything else.
    pub saved: Vec<Vec<Field>>,
    pub progress: Option<Progress>,
    /// Keep each judged reply in the tally's log.
    pub record: bool,
}

static CORES: LazyLock<usize> =
    LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

impl Default for Settings {
    fn default() -> Self {
        Self {
            coverage: Coverage::Default,
            seed: 0,
            oracles: Vec::new(),
            cross_check: false,
            keep_going: false,
            worst: false,
            budget: Budget::UNLIMITED,
            time: None,
            timeout: Duration::from_secs(2),
            jobs: *CORES,
            format: None,
            saved: Vec::new(),
            progress: None,
            record: false,
        }
    }
}

impl Settings {
    /// Whether a valid answer fails when another is better.
    pub fn asks_for_best(&self, model: &Model) -> bool {
        !self.worst && model.claim().is_none()
    }

    /// What a default audit may spend.
    pub fn work(&self) -> Duration {
        self.time.unwrap_or(DEFAULT_WORK)
    }

    /// For one of several runs that share the time: `share` of what is left of it.
    pub fn part(&self, share: f64) -> Self {
        let budget = self.budget.share(share);
        Self {
            time: budget.remaining().or(self.time),
            budget,
            ..self.clone()
        }
    }

    /// How much work one instance may take before it counts as undecided. A run with a budget to
    /// spend would rather move on; one with a scope to cover must persist.
    pub fn instance_limit(&self) -> Duration {
        match self.coverage {
            Coverage::Default => self.work() / 10,
            Coverage::Exhaustive | Coverage::Random(_) => {
                self.time.unwrap_or(Duration::from_secs(60))
            }
        }
    }
}
