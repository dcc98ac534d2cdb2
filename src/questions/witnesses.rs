//! Questions that are about all answers: "no answer has the objective that it states", or "no
//! answer beats the rival". One formula cannot say that, so it speaks of a list of witnesses.
//!
//! A flag stands for "some answer does", and each witness adds the lemma that if it does, the flag
//! is set. Invariant: the lemmas are true of the flag's real meaning, so a question that has no
//! answer with some list has none at all. This is the expansion of Janota and Marques-Silva,
//! "Abstraction-based algorithm for 2QBF", 2011.

use itertools::Itertools;

use super::solvable::solvable;
use crate::ir::{
    Domain, Graph, Leaf, Node, ProcedureShape, Ranked, RuleFailure, Shape, Task, confine, rank,
    var_domains,
};

/// In place of a witness to "there is an answer": all of them at once, by [`solvable`].
pub const EVERY_ANSWER: &[i64] = &[];

#[derive(Clone)]
pub struct Witnesses {
    pub model: Task,
    rival_key: Vec<Node>,
    /// Set if some answer agrees with a reply that leaves variables open.
    borne: Option<(Flag, Reply)>,
    outdone: Option<(Flag, Rivalry)>,
}

#[derive(Clone)]
struct Flag {
    node: Node,
    lemmas: Vec<Node>,
}

#[derive(Clone)]
struct Reply {
    /// Each variable that it states, with its value.
    cells: Vec<(usize, Node)>,
    in_domains: Node,
    cost: Option<Node>,
}

/// What it takes for an answer to outdo the rival.
#[derive(Clone, Copy)]
enum Rivalry {
    /// It agrees with the reply, and is as good.
    Matches,
    /// It has a better objective.
    Beats,
}

impl Reply {
    /// The cost, if the stated cells decide it.
    fn implied_cost(&self, graph: &mut Graph, model: &Task) -> Option<Node> {
        let cost =
            *(model.key.first()).filter(|_| model.has_objective && !self.cells.is_empty())?;
        let mut is_decided = true;
        let copy = graph.import(&model.graph, &[cost], |graph, leaf, domain| match leaf {
            Leaf::Input(slot) => graph.input(slot, &domain),
            Leaf::Var(var) => {
                let stated = self.cells.iter().find(|cell| cell.0 == var);
                is_decided &= stated.is_some();
                stated.map_or_else(|| graph.constant(domain.nth(0).unwrap_or(0)), |cell| cell.1)
            }
        });
        is_decided.then_some(copy[0])
    }
}

impl Flag {
    fn new(graph: &mut Graph) -> Self {
        Self {
            node: graph.var(Domain::boolean()),
            lemmas: Vec::new(),
        }
    }

    fn set_if(&mut self, graph: &mut Graph, conditions: [Node; 2]) {
        let premise = graph.and(conditions);
        self.lemmas.push(graph.implies(premise, self.node));
    }
}

impl Witnesses {
    pub(super) fn new(shape: &Shape, rival_key: &[Node]) -> Self {
        Self {
            model: Task::of(shape),
            rival_key: rival_key.to_vec(),
            borne: None,
            outdone: None,
        }
    }

    /// The ways in which "some best answer agrees with this" can fail. The key of the reply has
    /// the objective if it is known, and nothing else.
    pub(super) fn of_open_reply(
        shape: &Shape,
        run: &ProcedureShape,
    ) -> Option<(Self, RuleFailure)> {
        let (rule, mut witnesses) = (&run.rule, Self::new(shape, &[]));
        let (mut graph, domains) = (rule.graph.clone(), var_domains(&witnesses.model));
        let stated_domains = run.stated.iter().map(|&cell| &domains[cell]);
        let (cells, inside) = confine(&mut graph, rule.answer.iter().copied().zip(stated_domains))?;
        let stated_cost = shape.objective.zip(run.objective);
        let mut reply = Reply {
            cost: stated_cost.map(|(goal, value)| goal.sense.cost(&mut graph, value)),
            cells: run.stated.iter().copied().zip(cells).collect(),
            in_domains: graph.and(inside),
        };
        reply.cost = (reply.cost).or_else(|| reply.implied_cost(&mut graph, &witnesses.model));
        let rival = domains.into_iter().map(|own| graph.var(own)).collect_vec();
        let rival = rank(&mut graph, &witnesses.model, &rival);

        let borne = Flag::new(&mut graph);
        let better = match reply.cost {
            Some(cost) if reply.cells.is_empty() || rival.key.len() == 1 => {
                graph.lt(rival.key[0], cost)
            }
            _ if reply.cells.is_empty() || rival.key.is_empty() => Node::FALSE,
            _ => {
                let outdone = (Flag::new(&mut graph), Rivalry::Matches);
                graph.not(witnesses.outdone.insert(outdone).0.node)
            }
        };
        let sound = graph.and(rule.soundness.iter().map(|check| check.holds));
        let (answers, invalid) = (graph.not(rule.impossible), graph.not(borne.node));
        let ways = [
            graph.not(sound),
            graph.and([answers, invalid]),
            graph.and([rule.impossible, rival.feasible]),
            graph.and([answers, rival.feasible, better]),
        ];
        let fails = graph.or(ways);
        let failure = RuleFailure {
            task: Task::new(graph, [fails], Vec::new(), false),
            present: [answers, rival.feasible],
            keys: [Vec::from_iter(reply.cost), rival.key.clone()],
            ways,
        };
        (witnesses.rival_key, witnesses.borne) = (rival.key, Some((borne, reply)));
        Some((witnesses, failure))
    }

    /// That neither the reply, with this cost, nor any witness beats the rival.
    pub(super) fn rival_is_best(&mut self, graph: &mut Graph, own_cost: Node) -> Node {
        let flag = (self.outdone.take()).map_or_else(|| Flag::new(graph), |earlier| earlier.0);
        let parts = [graph.not(flag.node), graph.le(self.rival_key[0], own_cost)];
        self.outdone = Some((flag, Rivalry::Beats));
        graph.and(parts)
    }

    pub(super) fn is_about_objective_alone(&self) -> bool {
        let is_bare = |reply: &Reply| reply.cells.is_empty() && reply.cost.is_some();
        self.borne.as_ref().is_some_and(|own| is_bare(&own.1))
    }

    /// `None` unless `answer` gives each variable a value of its domain.
    pub(super) fn admit(&mut self, graph: &mut Graph, answer: &[i64]) -> Option<()> {
        let vars = self.model.graph.vars();
        if let (true, Some((flag, reply))) = (answer == EVERY_ANSWER, &mut self.borne) {
            (reply.cells.is_empty() && reply.cost.is_none()).then_some(())?;
            let has_answer = solvable(graph, &self.model)?;
            flag.set_if(graph, [has_answer, Node::TRUE]);
            return Some(());
        }
        let fits = vars
            .iter()
            .zip(answer)
            .all(|(var, &own)| var.1.contains(own));
        (fits && vars.len() == answer.len()).then_some(())?;
        let mut values = answer.iter().map(|&own| graph.constant(own)).collect_vec();
        if let Some((flag, Rivalry::Beats)) = &mut self.outdone {
            let Ranked { feasible, key } = rank(graph, &self.model, &values);
            let beats = graph.lt(key[0], self.rival_key[0]);
            flag.set_if(graph, [feasible, beats]);
        }
        if let Some((flag, reply)) = &mut self.borne {
            (reply.cells.iter()).for_each(|&(var, cell)| values[var] = cell);
            let Ranked { feasible, key } = rank(graph, &self.model, &values);
            let has_cost = reply.cost.map_or(Node::TRUE, |cost| graph.eq(key[0], cost));
            let agrees = graph.and([reply.in_domains, has_cost]);
            flag.set_if(graph, [feasible, agrees]);
            if let Some((flag, Rivalry::Matches)) = &mut self.outdone {
                let is_beaten = graph.lex_less(&self.rival_key, &key, Node::FALSE);
                let matches = [graph.not(is_beaten), graph.and([feasible, agrees])];
                flag.set_if(graph, matches);
            }
        }
        Some(())
    }

    /// The nodes that say what the flags mean, with `answer` in the place of every answer.
    pub(super) fn meaning(&self, graph: &mut Graph, mut answer: Vec<Node>) -> Vec<Node> {
        let mut nodes = Vec::new();
        let keys = match self.outdone {
            Some((_, Rivalry::Matches)) => self.rival_key.len(),
            _ => self.model.has_objective.into(),
        };
        nodes.extend(&self.rival_key[..keys]);
        if let Some((_, reply)) = &self.borne {
            (reply.cells.iter()).for_each(|&(var, cell)| answer[var] = cell);
            let Ranked { feasible, key } = rank(graph, &self.model, &answer);
            nodes.extend(key[..keys].iter().chain(&reply.cost));
            nodes.extend([feasible, reply.in_domains]);
        }
        nodes
    }

    /// Which of a piece's two lists of witnesses these conditions draw on.
    pub fn list_for(&self, graph: &Graph, conditions: &[Node]) -> usize {
        let is_outdone = |flag: &&Flag| {
            self.outdone
                .as_ref()
                .is_some_and(|own| own.0.node == flag.node)
        };
        self.flags_in(graph, conditions)
            .iter()
            .any(is_outdone)
            .into()
    }

    fn flags(&self) -> impl Iterator<Item = &Flag> {
        let borne = self.borne.iter().map(|own| &own.0);
        borne.chain(self.outdone.iter().map(|own| &own.0))
    }

    fn flags_in(&self, graph: &Graph, conditions: &[Node]) -> Vec<&Flag> {
        let cone = graph.cone(conditions.iter().copied());
        let is_used = |flag: &&Flag| cone.binary_search(&flag.node).is_ok();
        self.flags().filter(is_used).collect()
    }

    pub(super) fn matter_to(&self, graph: &Graph, conditions: &[Node]) -> bool {
        !self.flags_in(graph, conditions).is_empty()
    }

    pub(super) fn lemmas(&self, graph: &Graph, conditions: &[Node]) -> Vec<Node> {
        let flags = self.flags_in(graph, conditions).into_iter();
        flags.flat_map(|flag| &flag.lemmas).copied().collect()
    }

    /// Whether the rival has to be a best answer, and whether a reply has to be borne out.
    pub fn needs(&self) -> [bool; 2] {
        let beats = matches!(self.outdone, Some((_, Rivalry::Beats)));
        [beats, self.borne.is_some()]
    }

    /// The real values of the flags, in the order of their variables, from the keys of the best
    /// answer, of the best that agrees with the reply, and of the rival.
    pub fn truth(&self, best: Option<&[i64]>, agreeing: Option<&[i64]>, rival: &[i64]) -> Vec<i64> {
        let outdone = self.outdone.as_ref().map(|own| match own.1 {
            Rivalry::Matches => agreeing.is_some_and(|key| key <= rival),
            Rivalry::Beats => best.is_some_and(|key| key[0] < rival[0]),
        });
        let borne = self.borne.as_ref().map(|_| agreeing.is_some());
        borne.into_iter().chain(outdone).map(i64::from).collect()
    }
}
