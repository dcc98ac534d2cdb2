//! What it takes for an answer to be right: a witness that the evaluator accepts, and a formula
//! for "some of these instances has a better one", which one refutation settles for them all.

use std::rc::Rc;

use itertools::Itertools;
use serde_json::Value;

use super::format::Assertion;
use crate::budget::Budget;
use crate::encode::cnf::{Cnf, Encoder, Int, Lit};
use crate::error::{Error, Result};
use crate::ir::{Domain, Evaluator, Node, Op, Pin, Shape, Task};
use crate::lang::{Lowered, Model};
use crate::order::Ordered;
use crate::problem::Problem;
use crate::space::{Instance, Scope};

/// The valid instance with these values: in its block of the scope if it has one, else alone.
pub fn instance_of(problem: &Problem, scope: Option<&Scope>, values: &Value) -> Result<Instance> {
    let fields = problem.instance_from_json(values)?;
    let located = scope.map(|scope| scope.locate(&fields)).transpose()?;
    let alone = || Instance::alone(&problem.model, &fields);
    Ok(located.flatten().unwrap_or_else(alone))
}

/// An instance's cells, and the key that no answer beats; `None` when it has no answer at all.
pub type Optimum = (Vec<i64>, Option<Vec<i64>>);

/// The model lowered for an instance and those of its shape. It depends on nothing seen earlier,
/// so that the checker arrives at the writer's formula.
pub struct Lowering {
    first: Instance,
    bound: Vec<bool>,
    shape: Shape,
    pub task: Rc<Task>,
    /// For each Boolean variable, how many of its cells are true.
    counts: Vec<Option<Node>>,
    evaluator: Evaluator,
}

impl Lowering {
    pub fn new(model: &Model, instance: &Instance, budget: Budget) -> Result<Self> {
        let Instance { block, cells } = instance;
        let mut bound = vec![false; block.inputs.len()];
        let shape = loop {
            match block.lower(cells, &bound, |inputs| model.lower(inputs, budget))? {
                Lowered::Done(shape) => break shape,
                Lowered::NeedsBound(inputs) => inputs.iter().for_each(|&input| bound[input] = true),
            }
        };
        let mut task = Task::of(&shape);
        let graph = &mut task.graph;
        let counts = shape.outputs.iter().map(|output| {
            let cells = output.cells.iter();
            let are_flags = cells.clone().all(|&cell| graph.is_boolean(cell));
            are_flags.then(|| graph.sum(cells.map(|&cell| (1, cell)), 0))
        });
        let counts = counts.collect_vec();
        let checks = shape.soundness.iter().chain(&shape.constraints);
        let roots = (checks.map(|check| check.holds))
            .chain(task.graph.vars().iter().map(|var| var.0))
            .chain(shape.outputs.iter().flat_map(|output| output.cells.clone()))
            .chain(shape.objective.map(|objective| objective.value))
            .chain(counts.iter().flatten().chain(&task.key).copied());
        Ok(Self {
            first: instance.clone(),
            evaluator: Evaluator::new(&task.graph, roots),
            task: Rc::new(task),
            bound,
            shape,
            counts,
        })
    }

    pub fn covers(&self, instance: &Instance) -> bool {
        let inputs = instance.block.inputs.iter().zip(&self.bound);
        let mut bound = inputs.filter(|input| *input.1).map(|input| &input.0.cells);
        instance.block.key == self.first.block.key
            && bound.all(|cells| instance.cells[cells.clone()] == self.first.cells[cells.clone()])
    }

    /// A claim about an instance means nothing where the model itself is undefined.
    pub fn require_sound(&mut self, cells: &[i64]) -> Result<()> {
        if self.shape.soundness.is_empty() {
            return Ok(());
        }
        let graph = &self.task.graph;
        let lowest = graph.vars().iter().map(|var| graph.bounds(var.0).low);
        let values = self.evaluator.run(cells, &lowest.collect_vec());
        let mut checks = self.shape.soundness.iter();
        match checks.find(|check| !values.holds(check.holds)) {
            Some(check) => Err(Error::input(check.label.clone())),
            None => Ok(()),
        }
    }

    /// The key of an answer, or what is wrong with it, as the rest of a sentence about it.
    pub fn rank(&mut self, cells: &[i64], witness: &[i64]) -> Result<Vec<i64>, String> {
        let vars = self.task.graph.vars();
        if witness.len() != vars.len() {
            return Err(format!("has {} values, not {}", witness.len(), vars.len()));
        }
        if let Some(((_, domain), value)) =
            (vars.iter().zip(witness)).find(|(var, value)| !var.1.contains(**value))
        {
            return Err(format!("has the value {value} where {domain} is allowed"));
        }
        let values = self.evaluator.run(cells, witness);
        let mut checks = self.shape.constraints.iter();
        match checks.find(|check| !values.holds(check.holds)) {
            Some(check) => Err(format!("breaks {}", check.label)),
            None => Ok(self
                .task
                .key
                .iter()
                .map(|&node| values.value(node))
                .collect()),
        }
    }

    /// Of the answer last ranked.
    pub fn objective(&self) -> Option<i64> {
        let objective = self.shape.objective?;
        Some(self.evaluator.value(objective.value))
    }

    /// Whether the answer last ranked agrees with these.
    pub fn agrees(&self, pins: &[Pin]) -> bool {
        pins.iter().all(|pin| self.evaluator.value(pin.0) == pin.1)
    }

    pub fn pins(&self, assertions: &[Assertion]) -> Result<Vec<Pin>> {
        let outputs = &self.shape.outputs;
        let variable = |name: &String| outputs.iter().position(|output| output.name == *name);
        let pins = |assertion: &Assertion| -> Option<Vec<Pin>> {
            let (nodes, values) = match assertion {
                Assertion::Answer(cells) => {
                    let vars = &self.task.graph.vars()[..self.shape.answer_cells];
                    (vars.iter().map(|var| var.0).collect(), cells)
                }
                Assertion::Cells(name, cells) => (outputs[variable(name)?].cells.clone(), cells),
                Assertion::Part(name, cells) => {
                    let nodes = &outputs[variable(name)?].cells;
                    let pin = |&(cell, value): &(usize, i64)| Some((*nodes.get(cell)?, value));
                    return cells.iter().map(pin).collect();
                }
                Assertion::Count(name, count) => {
                    return Some(vec![(self.counts[variable(name)?]?, *count)]);
                }
                Assertion::Objective(value) => {
                    return Some(vec![(self.shape.objective?.value, *value)]);
                }
            };
            let pins = nodes.iter().copied().zip(values.iter().copied());
            (nodes.len() == values.len()).then(|| pins.collect())
        };
        let all: Option<Vec<_>> = assertions.iter().map(pins).collect();
        let misfit = || Error::input("what is said does not fit the model's variables");
        Ok(all.ok_or_else(misfit)?.concat())
    }

    /// The value of every variable, if the pins leave none open.
    pub fn spelled_out(&self, pins: &[Pin]) -> Option<Vec<i64>> {
        let mut values = vec![None; self.task.graph.vars().len()];
        for &(node, value) in pins {
            if let Op::Var(var) = self.task.graph.op(node) {
                values[*var] = Some(value);
            }
        }
        values.into_iter().collect()
    }

    /// "The inputs are those of one of these rows, and an answer beats that row's key."
    pub fn some_row_is_beaten(&self, rows: &[Optimum]) -> Result<Cnf> {
        let mut graph = self.task.graph.clone();
        let inputs = graph.input_nodes();
        let filler = rows
            .iter()
            .find_map(|row| row.1.clone())
            .unwrap_or_default();
        let line = |(cells, key): &Optimum| {
            let inputs = inputs.iter().map(|input| cells[input.0]);
            let rest = key.as_ref().unwrap_or(&filler).iter().copied();
            inputs
                .chain([key.is_none().into()])
                .chain(rest)
                .collect_vec()
        };
        let table = rows.iter().map(line).ordered().dedup().collect_vec();

        let mut columns = inputs.iter().map(|input| input.1).collect_vec();
        for column in inputs.len()..=inputs.len() + filler.len() {
            let values = Domain::from_values(table.iter().map(|line| line[column]));
            columns.push(match values.hull() {
                Some((low, high)) if low < high => graph.var(values),
                hull => graph.constant(hull.map_or(0, |hull| hull.0)),
            });
        }
        let (any_will_do, key) = (columns[inputs.len()], &columns[inputs.len() + 1..]);
        let better = graph.lex_less(&self.task.key, key, Node::FALSE);
        let beaten = graph.or([any_will_do, better]);
        let constraints = self.task.constraints.iter().copied().chain([beaten]);
        let task = Task::new(graph, constraints, Vec::new(), false);

        let mut encoder = Encoder::new(&task)?;
        let columns: Vec<Int> = (columns.iter())
            .map(|&node| encoder.int(&task.graph, node))
            .try_collect()?;
        let listed = one_of(&mut encoder.cnf, &columns, &table);
        encoder.cnf.add(&[listed]);
        Ok(encoder.cnf)
    }

    /// "An answer agrees with the pins, and is no worse than `key`", for an instance lowered alone.
    pub fn some_answer_agrees(&self, pins: &[Pin], key: Option<&[i64]>) -> Task {
        let mut graph = self.task.graph.clone();
        let mut constraints = self.task.constraints.clone();
        for &(node, value) in pins {
            constraints.push(if graph.bounds(node).contains(value) {
                let value = graph.constant(value);
                graph.eq(node, value)
            } else {
                Node::FALSE
            });
        }
        if let Some(key) = key {
            let key = key.iter().map(|&value| graph.constant(value)).collect_vec();
            constraints.push(graph.lex_less(&self.task.key, &key, Node::TRUE));
        }
        Task::new(graph, constraints, Vec::new(), false)
    }
}

/// Whether the columns spell a line of the sorted table. This is its trie, built from the leaves
/// up; equal gates are shared, which makes it a decision diagram.
fn one_of(cnf: &mut Cnf, columns: &[Int], table: &[Vec<i64>]) -> Lit {
    let mut level = table.iter().map(|line| (line, Lit::TRUE)).collect_vec();
    for (depth, column) in columns.iter().enumerate().rev() {
        let siblings = level.chunk_by(|a, b| a.0[..depth] == b.0[..depth]);
        let parent = |siblings: &[(&'_ Vec<i64>, Lit)]| {
            let edges = siblings.iter().map(|&(line, rest)| {
                let matches = column.equals(cnf, line[depth]);
                cnf.and([matches, rest])
            });
            let edges = edges.collect_vec();
            cnf.or(edges)
        };
        let firsts = siblings.clone().map(|siblings| siblings[0].0);
        level = firsts.zip(siblings.map(parent)).collect();
    }
    level.first().map_or(Lit::FALSE, |root| root.1)
}
