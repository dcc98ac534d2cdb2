//! The ways in which a rule could be wrong, each as one formula over all instances of a shape.

use std::fmt;

use itertools::Itertools;

use super::piece::Piece;
use super::witnesses::Witnesses;
use crate::certificate::format::Worst;
use crate::encode::cnf::Encoder;
use crate::error::{Error, Result};
use crate::ir::{Check, Graph, Leaf, Node, Ratio, RuleFailure, Sense, Task, confine};
use crate::lang::LoweredClaim;
use crate::split::{Formula, Trend, along};

/// "Is there a valid instance, and a choice for the rule, such that ...?"
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Question {
    ModelUndefined,
    /// A run of a function leaves what was translated, as by going round a loop more often.
    Beyond,
    Crash,
    Invalid,
    Missed,
    /// Or, if the model has a claim, that claim is false.
    Beaten,
    /// Beaten by a worse ratio than this, or with a negative value, which has no ratio.
    Worse(Ratio),
    /// The same, or beaten by just this ratio.
    Reaches(Ratio),
}

impl Question {
    /// The last of the questions, for a certificate that says this of the worst instance.
    pub fn last(worst: Option<&Worst>) -> Self {
        worst.map_or(
            Self::Beaten,
            |&Worst {
                 got,
                 best,
                 ref approach,
                 ..
             }| match approach {
                Some(approach) => Self::Reaches(approach.limit),
                None => Self::Worse(Ratio { got, best }),
            },
        )
    }

    /// All that must be denied. `last` is about how good the answer is.
    pub fn all(last: Self) -> [Self; 6] {
        [
            Self::ModelUndefined,
            Self::Beyond,
            Self::Crash,
            Self::Invalid,
            Self::Missed,
            last,
        ]
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::ModelUndefined => f.write_str("the model is undefined"),
            Self::Beyond => f.write_str("a run leaves the translation"),
            Self::Crash => f.write_str("the rule crashes"),
            Self::Invalid => f.write_str("the rule's answer is invalid"),
            Self::Missed => f.write_str("the rule misses an answer"),
            Self::Beaten => f.write_str("the rule's answer is beaten"),
            Self::Worse(ratio) => write!(f, "the ratio is worse than {ratio}"),
            Self::Reaches(ratio) => write!(f, "the ratio reaches {ratio}"),
        }
    }
}

#[derive(Clone)]
pub struct Questions {
    /// Its variables are the rule's choices, those of a rival answer, and the witnesses' flags.
    pub graph: Graph,
    pub choices: usize,
    pub rivals: usize,
    pub valid: Node,
    /// The instance's cells.
    pub cells: Vec<Node>,
    undefined: Node,
    beyond: Node,
    ways: [Node; 4],
    /// Whether the rule gives an answer, and whether the rival is one.
    pub present: [Node; 2],
    /// The rule's objective and the rival's, negated to maximize.
    pub costs: Option<(Sense, [Node; 2])>,
    /// Where a question is about all answers. Until there are enough, it has false answers too.
    pub witnesses: Option<Witnesses>,
    /// The position of the first node that was made for a witness.
    pub first_lemma: usize,
}

impl Questions {
    pub fn new(piece: &Piece) -> Result<Self> {
        let (shape, run) = (&piece.shape, &piece.run);
        let overflow = || {
            Error::undecided(
                "no single formula says that the rule fails: its numbers could overflow",
            )
        };
        let mut witnesses = None;
        let RuleFailure {
            task: Task { mut graph, .. },
            mut ways,
            present,
            keys,
        } = match run.stated.len() == shape.graph.vars().len() {
            true => RuleFailure::new(shape, &run.rule),
            false => Witnesses::of_open_reply(shape, run).map(|open| {
                witnesses = Some(open.0);
                open.1
            }),
        }
        .ok_or_else(overflow)?;
        let mut all_hold = |checks: &[Check]| {
            let roots = checks.iter().map(|check| check.holds).collect_vec();
            let copies = graph.import(&shape.graph, &roots, |graph, leaf, domain| match leaf {
                Leaf::Input(slot) => graph.input(slot, &domain),
                Leaf::Var(_) => unreachable!("checks of an instance use no variables"),
            });
            graph.and(copies)
        };
        let (valid, defined) = (all_hold(&shape.preconditions), all_hold(&shape.soundness));
        let mut cells = Vec::new();
        for (input, &bound) in piece.first.block.inputs.iter().zip(&piece.bound) {
            cells.extend(input.cells.clone().map(|cell| match input.fixed {
                None if !bound => graph.input(cell, &input.domain),
                _ => graph.constant(piece.first.cells[cell]),
            }));
        }
        let undefined = graph.not(defined);
        let within = graph.and(run.limits.iter().map(|limit| limit.holds));
        let own_cost = shape.objective.zip(keys[0].first());
        let costs = own_cost.map(|(goal, &own)| (goal.sense, [own, keys[1][0]]));
        if let (Some(stated), Some((sense, [own, _])), None) = (run.objective, costs, &witnesses) {
            let stated = sense.cost(&mut graph, stated);
            let untrue = graph.ne(stated, own);
            let untrue = graph.and([present[0], untrue]);
            ways[1] = graph.or([ways[1], untrue]);
        }
        match (&piece.claim, costs) {
            (Some(claim), Some(costs)) => {
                let witnesses = witnesses.get_or_insert_with(|| Witnesses::new(shape, &keys[1]));
                let is_best = witnesses.rival_is_best(&mut graph, costs.1[0]);
                let is_false = denial(&mut graph, claim, costs).ok_or_else(overflow)?;
                ways[3] = graph.and(present.into_iter().chain([is_best, is_false]));
            }
            (Some(_), None) if present[0] != Node::FALSE => return Err(no_objective()),
            _ => {}
        }
        Ok(Self {
            beyond: graph.not(within),
            choices: run.rule.graph.vars().len(),
            rivals: shape.graph.vars().len(),
            undefined,
            graph,
            valid,
            cells,
            ways,
            present,
            costs,
            witnesses,
            first_lemma: usize::MAX,
        })
    }

    /// [`Node::FALSE`] when the answer is plainly no, which needs no refutation.
    pub fn condition(&mut self, question: Question) -> Node {
        match question {
            Question::ModelUndefined => self.undefined,
            Question::Beyond => self.beyond,
            Question::Crash => self.ways[0],
            Question::Invalid => self.ways[1],
            Question::Missed => self.ways[2],
            Question::Beaten => self.ways[3],
            Question::Worse(ratio) => self.beaten_by(ratio, Graph::lt),
            Question::Reaches(ratio) => self.beaten_by(ratio, Graph::le),
        }
    }

    /// Each of [`Question::all`] that needs a refutation, with its condition.
    pub fn open(&mut self, last: Question) -> Result<Vec<(Question, Node)>> {
        if last != Question::Beaten {
            self.require_costs()?;
        }
        let conditions = Question::all(last).map(|each| (each, self.condition(each)));
        Ok((conditions.into_iter().filter(|each| each.1 != Node::FALSE)).collect())
    }

    /// The nodes that the answers to all questions depend on, whatever the ratio in `last`.
    pub(super) fn meaning(&mut self, last: Question) -> Vec<Node> {
        let mut nodes = vec![self.valid, self.undefined, self.beyond];
        nodes.extend(self.ways[..3].iter().chain(&self.present));
        match self.costs.filter(|_| last != Question::Beaten) {
            Some((_, costs)) => nodes.extend(costs),
            None => nodes.push(self.ways[3]),
        }
        let rival = self.graph.vars()[self.choices..][..self.rivals].iter();
        let rival = rival.map(|var| var.0).collect();
        if let Some(witnesses) = &self.witnesses {
            nodes.extend(witnesses.meaning(&mut self.graph, rival));
        }
        nodes
    }

    /// How much the rule's objective and the rival's grow with each step along a ray. `None` unless,
    /// far enough out, its instances are valid and of this piece, and both have an answer.
    pub fn limit(&self, start: &[i64], step: &[i64], variables: &[[i64; 2]]) -> Option<Ratio> {
        let trend = |[start, slope]: [i64; 2]| Trend {
            slope: slope.into(),
            start: start.into(),
        };
        let cells = start
            .iter()
            .zip(step)
            .map(|(&start, &step)| trend([start, step]))
            .collect_vec();
        let vars = variables.iter().copied().map(trend).collect_vec();
        let (sense, [own, rival]) = self.costs?;
        let mut roots = vec![own, rival, self.valid, self.present[0], self.present[1]];
        roots.extend(&self.cells);
        let trends = along(&self.graph, &roots, &cells, &vars)?;
        (trends[2..5] == [Trend::constant(1); 3] && trends[5..] == cells).then_some(())?;
        let sign = if sense == Sense::Minimize { 1 } else { -1 };
        let slope = |trend: Trend| i64::try_from(trend.slope.checked_mul(sign)?).ok();
        Some(Ratio {
            got: slope(trends[0])?,
            best: slope(trends[1])?,
        })
    }

    /// Fails unless the reply has an objective that a ratio can be taken of.
    pub fn require_costs(&self) -> Result<()> {
        self.costs.map(drop).ok_or_else(no_objective)
    }

    /// The objective that is the larger where the rule is beaten, and the other.
    pub fn sides(&mut self) -> Option<[Node; 2]> {
        Some(match self.costs? {
            (Sense::Minimize, [own, rival]) => [own, rival],
            (Sense::Maximize, [own, rival]) => [rival, own].map(|cost| self.graph.negate(cost)),
        })
    }

    /// The fractions are compared crosswise, so a zero below the line needs no special case.
    fn beaten_by(&mut self, ratio: Ratio, compare: fn(&mut Graph, Node, Node) -> Node) -> Node {
        let Some([high, low]) = self.sides() else {
            return self.ways[3];
        };
        let graph = &mut self.graph;
        let (above, below) = ratio.reduced();
        let (found, allowed) = (graph.sum([(below, high)], 0), graph.sum([(above, low)], 0));
        let too_far = [compare(graph, allowed, found), graph.lt(low, Node::FALSE)];
        let beaten = [graph.lt(low, high), graph.or(too_far)];
        graph.and(self.present.into_iter().chain(beaten))
    }

    /// Whether the conditions can have a false answer for want of witnesses.
    pub fn needs_witnesses(&self, conditions: &[Node]) -> bool {
        (self.witnesses.as_ref()).is_some_and(|own| own.matter_to(&self.graph, conditions))
    }

    /// The same questions, which also know of these answers.
    pub fn knowing(&self, answers: &[Vec<i64>]) -> Result<Self> {
        let mut known = self.clone();
        answers.iter().try_for_each(|answer| known.admit(answer))?;
        Ok(known)
    }

    /// Adds a witness. Any values for the model's variables will do: nothing is assumed of them.
    pub fn admit(&mut self, answer: &[i64]) -> Result<()> {
        self.first_lemma = self.first_lemma.min(self.graph.node_count());
        (self.witnesses.as_mut())
            .and_then(|witnesses| witnesses.admit(&mut self.graph, answer))
            .ok_or_else(|| {
                Error::input("a witness is not a value for each of the model's variables")
            })
    }

    /// All that a solver must make true: the conditions, that the instance is valid, and what the
    /// witnesses say about those conditions.
    pub fn required(&self, conditions: &[Node]) -> Vec<Node> {
        let lemmas = (self.witnesses.iter()).flat_map(|own| own.lemmas(&self.graph, conditions));
        let stated = conditions.iter().copied().chain([self.valid]);
        stated.chain(lemmas).collect()
    }

    /// For a proof by cases.
    pub fn formula(&self, conditions: &[Node]) -> Result<Formula> {
        Formula::new(&self.graph, &self.required(conditions))
    }

    pub fn encode(&self, conditions: &[Node]) -> Result<Encoder> {
        if self.graph.has_unbounded() {
            return Err(Error::undecided("the numbers in the query could overflow"));
        }
        let task = Task::new(
            self.graph.clone(),
            self.required(conditions),
            Vec::new(),
            false,
        );
        Ok(Encoder::new(&task)?)
    }
}

fn no_objective() -> Error {
    Error::undecided(
        "no single formula gives the objective of an answer that leaves variables open",
    )
}

/// That the claim is false or undefined, with the rival's objective as `best`.
fn denial(
    graph: &mut Graph,
    claim: &LoweredClaim,
    (sense, costs): (Sense, [Node; 2]),
) -> Option<Node> {
    let values = costs.map(|cost| sense.cost(graph, cost));
    let domains = claim.graph.vars().iter().map(|var| &var.1);
    // An objective that lies outside is no answer's, and so is invalid anyway.
    let (values, _) = confine(graph, values.into_iter().zip(domains))?;
    let checks = claim.defined.iter().map(|check| check.holds);
    let roots = checks.chain([claim.holds]).collect_vec();
    let copies = graph.import(&claim.graph, &roots, |graph, leaf, domain| match leaf {
        Leaf::Input(slot) => graph.input(slot, &domain),
        Leaf::Var(var) => values[var],
    });
    let holds = graph.and(copies);
    Some(graph.not(holds))
}
