//! Reads a reply against one shape with the evaluator alone: what it pins, and what it breaks.

use std::cell::{OnceCell, RefCell, RefMut};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::candidate::Reply;
use crate::ir::{Cells, Evaluator, Field, IndexRange, Node, Op, Output, Pin, Shape};
use crate::problem::{Answer, Statement};

/// A pin that no answer agrees with.
const ABSURD: Pin = (Node::FALSE, 1);

pub struct View {
    pub shape: Shape,
    /// For each Boolean output, how many of its cells hold.
    counts: Vec<Option<Node>>,
    /// Of the outputs, the counts, the objective and each constraint. Most replies need none.
    evaluator: OnceCell<RefCell<Evaluator>>,
}

impl View {
    pub fn new(mut shape: Shape) -> Self {
        let graph = &mut shape.graph;
        let counts = shape.outputs.iter().map(|output| {
            let is_boolean = output.cells.iter().all(|&cell| graph.is_boolean(cell));
            is_boolean.then(|| graph.sum(output.cells.iter().map(|&cell| (1, cell)), 0))
        });
        Self {
            counts: counts.collect(),
            shape,
            evaluator: OnceCell::new(),
        }
    }

    /// For values that lie in their domains.
    fn evaluate(&self, instance: &[i64], vars: &[i64]) -> RefMut<'_, Evaluator> {
        let evaluator = self.evaluator.get_or_init(|| {
            let shape = &self.shape;
            let cells = shape.outputs.iter().flat_map(|output| &output.cells);
            let roots = (cells.chain(self.counts.iter().flatten()).copied())
                .chain(shape.constraints.iter().map(|check| check.holds))
                .chain(shape.objective.map(|objective| objective.value));
            RefCell::new(Evaluator::new(&shape.graph, roots))
        });
        let mut values = evaluator.borrow_mut();
        values.run(instance, vars);
        values
    }

    /// What a reply says about the model's nodes.
    pub fn pins(&self, reply: &Reply) -> Vec<Pin> {
        let statements = match reply {
            Reply::Answer(cells) => {
                let vars = self.shape.graph.vars().iter().map(|var| var.0);
                return vars.zip(cells.iter().copied()).collect();
            }
            Reply::Claim(statements) => statements,
            _ => return Vec::new(),
        };
        let (mut pins, outputs) = (Vec::new(), &self.shape.outputs);
        for statement in statements {
            match statement {
                Statement::Cells { variable, cells }
                    if cells.len() == outputs[*variable].cells.len() =>
                {
                    let nodes = outputs[*variable].cells.iter().copied();
                    pins.extend(nodes.zip(cells.iter().copied()));
                }
                Statement::Part { variable, cells } => {
                    let nodes = &outputs[*variable].cells;
                    pins.extend(cells.iter().map(|&(cell, value)| (nodes[cell], value)));
                }
                Statement::Cells { .. } | Statement::Differs(_) => pins.push(ABSURD),
                Statement::Count { variable, count } => {
                    pins.push(self.counts[*variable].map_or(ABSURD, |node| (node, *count)))
                }
                Statement::Objective(value) => pins.push(
                    (self.shape.objective).map_or(ABSURD, |objective| (objective.value, *value)),
                ),
            }
        }
        pins
    }

    /// The value of each variable that is pinned, or has only one.
    fn pinned(&self, pins: &[Pin]) -> Vec<Option<i64>> {
        let graph = &self.shape.graph;
        let fixed = graph.vars().iter().map(|var| graph.bounds(var.0).fixed());
        let mut vars = fixed.collect_vec();
        for &(node, value) in pins {
            if let Op::Var(var) = graph.op(node) {
                vars[*var] = Some(value);
            }
        }
        vars
    }

    /// The value of every variable, if the pins give them all.
    pub fn witness(&self, pins: &[Pin]) -> Option<Vec<i64>> {
        self.pinned(pins).into_iter().collect()
    }

    /// The same with every other variable as near to zero as it can be, if the pins then hold.
    pub fn padded_witness(&self, instance: &[i64], pins: &[Pin]) -> Option<Vec<i64>> {
        let vars = self.pinned(pins).into_iter().zip(self.shape.graph.vars());
        let vars: Option<Vec<_>> = (vars.map(|(own, var)| own.or(var.1.nearest(0)))).collect();
        vars.filter(|vars| self.agrees(instance, vars, pins))
    }

    fn in_domains(&self, vars: &[i64]) -> bool {
        let domains = self.shape.graph.vars().iter();
        domains.zip(vars).all(|(var, &value)| var.1.contains(value))
    }

    /// Whether these values lie in their domains and bear out the pins.
    pub fn agrees(&self, instance: &[i64], vars: &[i64], pins: &[Pin]) -> bool {
        self.in_domains(vars)
            && self
                .misstated(&self.evaluate(instance, vars), pins)
                .is_none()
    }

    /// A pin that does not hold, and its node's true value.
    fn misstated(&self, values: &Evaluator, pins: &[Pin]) -> Option<(Pin, i64)> {
        let actual =
            |node| (self.shape.graph.as_constant(node)).unwrap_or_else(|| values.value(node));
        let mut pairs = pins.iter().map(|&pin| (pin, actual(pin.0)));
        pairs.find(|(pin, actual)| pin.1 != *actual)
    }

    fn answer(&self, value: &dyn Fn(Node) -> Option<i64>) -> Answer {
        let field = |output: &Output| {
            let cells = output.cells.iter().map(|&cell| value(cell));
            Some(Field {
                universe: output.universe,
                ..Field::array(
                    output.dims.clone(),
                    Cells::Ints(cells.collect::<Option<_>>()?),
                )
            })
        };
        Answer {
            variables: self.shape.outputs.iter().map(field).collect(),
            objective: (self.shape.objective).and_then(|objective| value(objective.value)),
        }
    }

    /// Every top-level variable, from values that lie in their domains.
    pub fn present(&self, instance: &[i64], vars: &[i64]) -> Answer {
        let values = self.evaluate(instance, vars);
        self.answer(&|node| Some(values.value(node)))
    }

    /// What a reply shows of an answer, as far as that can be had without solving.
    pub fn present_reply(&self, instance: &[i64], reply: &Reply) -> Answer {
        let pins = self.pins(reply);
        if let Some(vars) = self.witness(&pins).filter(|vars| self.in_domains(vars)) {
            return self.present(instance, &vars);
        }
        let pins: FxHashMap<Node, i64> = pins.into_iter().collect();
        self.answer(&|node| pins.get(&node).copied())
    }

    /// What the evaluator alone can hold against a reply.
    pub fn flaw(&self, instance: &[i64], reply: &Reply) -> Option<String> {
        let (pins, graph) = (self.pins(reply), &self.shape.graph);
        let is_outside = |&&(node, value): &&Pin| {
            matches!(graph.op(node), Op::Var(_)) && !graph.domain(node).contains(value)
        };
        if let Some(&(node, value)) = pins.iter().find(is_outside) {
            let (name, domain) = (self.name(node), graph.domain(node));
            return Some(match graph.bounds(node).fixed() {
                Some(only) => format!("{name} is {value}, but it must be {only}"),
                None => format!("{name} is {value}, outside its domain {domain}"),
            });
        }
        let values = self.evaluate(instance, &self.witness(&pins)?);
        let mut checks = self.shape.constraints.iter();
        if let Some(check) = checks.find(|check| !values.holds(check.holds)) {
            return Some(format!("it breaks {}", check.label));
        }
        let ((node, value), actual) = self.misstated(&values, &pins)?;
        Some(format!(
            "it gives {} as {value}, but in its own answer that is {actual}",
            self.name(node)
        ))
    }

    fn name(&self, node: Node) -> String {
        let cell =
            self.shape.outputs.iter().find_map(|output| {
                Some((output, output.cells.iter().position(|&cell| cell == node)?))
            });
        match cell {
            Some((output, _)) if output.dims.is_empty() || output.universe.is_some() => {
                output.name.clone()
            }
            Some((output, position)) => {
                let indices = IndexRange::indices(&output.dims, position);
                format!("{}[{}]", output.name, indices.iter().join(", "))
            }
            None if (self.shape.objective).is_some_and(|objective| objective.value == node) => {
                "the objective".to_owned()
            }
            None => "a count".to_owned(),
        }
    }
}
