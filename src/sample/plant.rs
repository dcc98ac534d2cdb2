//! Instances that have an answer by construction, and their kin, which most likely do.
//!
//! Where constraints state inputs as functions of the answer, a random answer gives the instance
//! at once. Otherwise the solver looks for both together, with the inputs left free.

use itertools::Itertools;
use rand::Rng;

use super::chance::{Random, clamp, log_uniform};
use super::draft::Draft;
use super::relax::{Relaxer, encode, satisfiable};
use super::style::{Style, free_inputs};
use crate::budget::Budget;
use crate::engine::Solver;
use crate::error::Result;
use crate::ir::{Domain, Evaluator, Graph, Node, Op, Shape, Task};
use crate::lang::{Lowered, Model};
use crate::space::{Block, Input};

/// Random answers tried for one instance before the solver is asked.
const FORWARD_TRIES: usize = 4;
/// Wider blocks take longer to lower than sampling can afford.
const MAX_WIDTH: usize = 20_000;

/// Each time the solver plants, it earns one relative for so many literals, up to a limit.
const LITERALS_PER_RELATIVE: usize = 12_000;
const MAX_RELATIVES: usize = 7;

pub struct Planter {
    task: Task,
    /// The cells whose values the task was lowered for.
    bound: Vec<(usize, i64)>,
    forward: Option<Forward>,
    relaxer: Option<Option<Relaxer>>,
    /// What the solver last planted, and how many relatives of it are still due.
    latest: (Vec<i64>, usize),
}

struct Forward {
    /// An input's slot and leaf, and the node that it must equal.
    definitions: Vec<(usize, Node, Node)>,
    /// For each array of variables: how many, and the length of a row.
    tables: Vec<(usize, usize)>,
    evaluator: Evaluator,
}

/// Lowers the model, binding further inputs as it asks. `None` when the model refuses: that is
/// for the oracle to report.
fn lower(
    model: &Model,
    block: &Block,
    cells: &[i64],
    bound: &mut [bool],
    budget: Budget,
) -> Option<Shape> {
    while block.cell_count() <= MAX_WIDTH {
        match block
            .lower(cells, bound, |inputs| model.lower(inputs, budget))
            .ok()?
        {
            Lowered::Done(shape) => return Some(shape),
            Lowered::NeedsBound(inputs) => inputs.into_iter().for_each(|input| bound[input] = true),
        }
    }
    None
}

fn feasibility(shape: Shape) -> Task {
    let checks = shape.preconditions.iter().chain(&shape.constraints);
    Task::new(
        shape.graph,
        checks.map(|check| check.holds),
        Vec::new(),
        false,
    )
}

/// Whether a little effort finds an answer.
pub fn is_easily_solved(
    model: &Model,
    block: &Block,
    cells: &[i64],
    budget: Budget,
) -> Result<bool> {
    let task = lower(
        model,
        block,
        cells,
        &mut vec![true; block.inputs.len()],
        budget,
    )
    .map(feasibility);
    // Without inputs, an implied equation can only be a contradiction.
    let task = task.filter(|task| task.implied_equations().is_empty());
    let Some(encoder) = task.as_ref().and_then(encode) else {
        return Ok(false);
    };
    Ok(satisfiable(&mut Solver::default(), &encoder.cnf, &[], budget)? == Some(true))
}

impl Planter {
    /// Inputs that lowering cannot leave free keep the values that they have in `valid`.
    pub fn new(model: &Model, block: &Block, valid: &[i64], budget: Budget) -> Option<Self> {
        let mut bound = vec![false; block.inputs.len()];
        let shape = lower(model, block, valid, &mut bound, budget)?;
        let answers = shape.outputs.iter().zip(model.variables());
        let tables = answers
            .filter(|answer| answer.1.is_answer)
            .map(|(output, _)| {
                let row = output.universe.or(output.dims.last().copied());
                (output.cells.len(), row.map_or(1, |row| row.len()))
            });
        let tables = tables.collect();
        let task = feasibility(shape);
        let bound = block.inputs.iter().zip(bound).filter(|input| input.1);
        let bound = bound.flat_map(|(input, _)| input.cells.clone());
        (!task.graph.input_nodes().is_empty()).then(|| Self {
            bound: bound.map(|slot| (slot, valid[slot])).collect(),
            forward: Forward::new(&task, tables),
            relaxer: None,
            latest: (Vec::new(), 0),
            task,
        })
    }

    /// Changes `cells` into a planted instance or a relative, and says whether that worked.
    pub fn plant(
        &mut self,
        random: &mut Random,
        block: &Block,
        cells: &mut [i64],
        budget: Budget,
    ) -> Result<bool> {
        self.bound
            .iter()
            .for_each(|&(slot, value)| cells[slot] = value);
        if let Some(forward) = &mut self.forward
            && (0..FORWARD_TRIES).any(|_| forward.plant(&self.task, random, cells))
        {
            return Ok(true);
        }
        if let (planted, due @ 1..) = &mut self.latest {
            *due -= 1;
            cells.copy_from_slice(&relative(random, block, planted, block));
            return Ok(true);
        }
        let Some(relaxer) = self.relaxer.get_or_insert_with(|| Relaxer::new(&self.task)) else {
            return Ok(false);
        };
        let most = relaxer.input_count().div_ceil(2);
        let wishes = match random.random() {
            true => log_uniform(random, most as u64) as usize + 1,
            false => most.div_ceil(2) + 1,
        };
        let found = relaxer.settle(random, cells, wishes, budget)?;
        if found {
            self.latest = (
                cells.to_vec(),
                MAX_RELATIVES.min(relaxer.literal_count() / LITERALS_PER_RELATIVE),
            );
        }
        Ok(found)
    }
}

/// A planted instance with the ends of its grids' rows cleared, padded to a block's sizes and
/// mirrored. In most problems it still has an answer.
pub fn relative(random: &mut Random, from: &Block, planted: &[i64], to: &Block) -> Vec<i64> {
    let row_length = |input: &Input| match input.dims[..] {
        [_, .., row] => Some(row.len()),
        _ => None,
    };
    let mut cells = planted.to_vec();
    for input in free_inputs(from) {
        let Some(length) = row_length(input) else {
            continue;
        };
        let blank = clamp(&input.domain, input.origin);
        let [head, tail] = [(); 2].map(|()| log_uniform(random, length as u64 / 2) as usize - 1);
        for row in cells[input.cells.clone()].chunks_mut(length) {
            row[..head].fill(blank);
            row[length - tail..].fill(blank);
        }
    }
    let mut cells = Draft::of(from, &cells).cells_in(to);
    let [upside_down, backward] = random.random::<[bool; 2]>();
    for input in free_inputs(to) {
        let cells = &mut cells[input.cells.clone()];
        if upside_down {
            cells.reverse();
        }
        if let Some(length) = row_length(input).filter(|_| backward) {
            cells.chunks_mut(length).for_each(<[i64]>::reverse);
        }
    }
    cells
}

fn definition(graph: &Graph, constraint: Node) -> Option<(usize, Node, Node)> {
    let [a, b] = match *graph.op(constraint) {
        Op::Eq(sides) => sides,
        Op::Not(inner) => match *graph.op(inner) {
            Op::Xor(sides) => sides,
            _ => return None,
        },
        _ => return None,
    };
    [(a, b), (b, a)]
        .into_iter()
        .find_map(|(leaf, value)| match graph.op(leaf) {
            Op::Input(slot) if graph.uses_vars(value) => Some((*slot, leaf, value)),
            _ => None,
        })
}

impl Forward {
    fn new(task: &Task, tables: Vec<(usize, usize)>) -> Option<Self> {
        let constraints = task.constraints.iter();
        let definitions = constraints
            .filter_map(|&node| definition(&task.graph, node))
            .collect_vec();
        let answer_cells: usize = tables.iter().map(|table| table.0).sum();
        (!definitions.is_empty() && answer_cells == task.graph.vars().len()).then(|| Self {
            definitions,
            tables,
            evaluator: Evaluator::new(&task.graph, task.roots()),
        })
    }

    /// Sets the inputs that the answer defines, if they are all in range.
    fn define(&mut self, graph: &Graph, answer: &[i64], cells: &mut [i64]) -> bool {
        let values = self.evaluator.run(cells, answer);
        let fits = |&(_, leaf, value): &(usize, Node, Node)| {
            graph.domain(leaf).contains(values.value(value))
        };
        let all_fit = self.definitions.iter().all(fits);
        for &(slot, _, value) in self.definitions.iter().filter(|_| all_fit) {
            cells[slot] = values.value(value);
        }
        all_fit
    }

    fn plant(&mut self, task: &Task, random: &mut Random, cells: &mut [i64]) -> bool {
        let vars = task.graph.vars();
        let (mut answer, mut start) = (vec![0; vars.len()], 0);
        let style = Style::any(random);
        for &(count, row) in self.tables.iter().filter(|table| table.0 > 0) {
            style.fill(
                random,
                &vars[start].1,
                row,
                &mut answer[start..start + count],
            );
            start += count;
        }
        for (value, (_, domain)) in answer.iter_mut().zip(vars) {
            *value = clamp(domain, *value);
        }
        let mut planted = cells.to_vec();
        while !self.define(&task.graph, &answer, &mut planted) {
            // The answer asks for inputs out of range, so it is made more modest.
            let halved = |(&value, (_, domain)): (&i64, &(Node, Domain))| clamp(domain, value / 2);
            let modest = answer.iter().zip(vars).map(halved).collect_vec();
            if std::mem::replace(&mut answer, modest) == answer {
                return false;
            }
        }
        let values = self.evaluator.run(&planted, &answer);
        let holds = task.constraints.iter().all(|&node| values.holds(node));
        if holds {
            cells.copy_from_slice(&planted);
        }
        holds
    }
}
