//! Puts answers and rulings into words.

use itertools::Itertools;

use super::judge::Judge;
use super::tally::{Ratio, Ruling};
use crate::candidate::{Kind, Reply};
use crate::ir::{Cells, Field, IndexRange, Node, Output};
use crate::problem::Answer;

impl Judge {
    /// Every top-level variable, from values that lie in their domains.
    pub fn present(&mut self, instance: &[i64], vars: &[i64]) -> Answer {
        let values = self.display.run(instance, vars);
        let field = |output: &Output| {
            let cells = Cells::Ints(
                output
                    .cells
                    .iter()
                    .map(|&cell| values.value(cell))
                    .collect(),
            );
            Some(Field {
                universe: output.universe,
                ..Field::array(output.dims.clone(), cells)
            })
        };
        Answer {
            variables: self.shape.outputs.iter().map(field).collect(),
            objective: self
                .shape
                .objective
                .map(|objective| values.value(objective.value)),
        }
    }

    /// What a reply shows of an answer, as far as that can be had without solving.
    pub fn present_reply(&mut self, instance: &[i64], reply: &Reply) -> Answer {
        let pins = self.pins(reply);
        if let Some(vars) = self.witness(&pins).filter(|vars| self.in_domains(vars)) {
            return self.present(instance, &vars);
        }
        let pins: rustc_hash::FxHashMap<Node, i64> = pins.into_iter().collect();
        let field = |output: &Output| {
            let cells = output
                .cells
                .iter()
                .map(|cell| pins.get(cell).copied())
                .collect::<Option<_>>()?;
            Some(Field {
                universe: output.universe,
                ..Field::array(output.dims.clone(), Cells::Ints(cells))
            })
        };
        let objective = self
            .shape
            .objective
            .and_then(|objective| pins.get(&objective.value).copied());
        Answer {
            variables: self.shape.outputs.iter().map(field).collect(),
            objective,
        }
    }

    /// Why a reply is wrong.
    pub fn explain(&mut self, instance: &[i64], reply: &Reply, ruling: Ruling) -> String {
        match (reply, ruling.failure, ruling.ratio) {
            (Reply::Fault(_, why), ..) => why.clone(),
            (_, Some(Kind::Missed), _) => {
                "it says that there is no answer, but there is one".to_owned()
            }
            (_, Some(Kind::Suboptimal), Some(Ratio { got, best })) => {
                format!("its objective is {got}, but {best} can be reached")
            }
            (_, Some(Kind::TieBreak), _) => {
                "it is as good as the best answer, but another comes first lexicographically"
                    .to_owned()
            }
            _ => self.flaw(instance, reply).unwrap_or_else(|| {
                if ruling.solvable != Some(false) {
                    "no answer agrees with what it claims"
                } else {
                    "it claims an answer, but there is none"
                }
                .to_owned()
            }),
        }
    }

    /// What the evaluator alone can hold against a reply.
    fn flaw(&mut self, instance: &[i64], reply: &Reply) -> Option<String> {
        let pins = self.pins(reply);
        let graph = &self.shape.graph;
        let is_var = |node: Node| matches!(graph.op(node), crate::ir::Op::Var(_));
        if let Some(&(node, value)) = pins
            .iter()
            .find(|&&(node, value)| is_var(node) && !graph.domain(node).contains(value))
        {
            return Some(format!(
                "{} is {value}, outside its domain {}",
                self.name(node),
                graph.domain(node)
            ));
        }
        let vars = self.witness(&pins)?;
        self.display.run(instance, &vars);
        if let Some(check) = self
            .shape
            .constraints
            .iter()
            .find(|check| !self.display.holds(check.holds))
        {
            return Some(format!("it breaks {}", check.label));
        }
        let actual = |node: Node| {
            self.shape
                .graph
                .as_constant(node)
                .unwrap_or_else(|| self.display.value(node))
        };
        let &(node, value) = pins.iter().find(|&&(node, value)| actual(node) != value)?;
        Some(format!(
            "it gives {} as {value}, but in its own answer that is {}",
            self.name(node),
            actual(node)
        ))
    }

    fn name(&self, node: Node) -> String {
        let cell =
            self.shape.outputs.iter().find_map(|output| {
                Some((output, output.cells.iter().position(|&cell| cell == node)?))
            });
        match cell {
            _ if self
                .shape
                .objective
                .is_some_and(|objective| objective.value == node)
                && cell.is_none() =>
            {
                "the objective".to_owned()
            }
            Some((output, _)) if output.dims.is_empty() || output.universe.is_some() => {
                output.name.clone()
            }
            Some((output, position)) => format!(
                "{}[{}]",
                output.name,
                IndexRange::indices(&output.dims, position)
                    .iter()
                    .join(", ")
            ),
            None => "a count".to_owned(),
        }
    }
}
