//! Builds the diagram from a task's graph, node by node, within a budget.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::vertex::{Level, Vertex};
use crate::budget::Budget;
use crate::ir::{Node, Op, Task, apply};
use crate::order::Ordered;

/// Building gives up after this many steps.
const MAX_STEPS: usize = 400_000;

/// Builds a reduced diagram for each node of the graph, with integers at the bottom.
pub(super) struct Builder<'a> {
    pub levels: &'a [Level],
    pub vertices: Vec<Vertex>,
    pub known: FxHashMap<Vertex, u32>,
    pub steps: usize,
    pub budget: Budget,
}

impl Builder<'_> {
    pub(super) const FALSE: u32 = 0;
    pub(super) const TRUE: u32 = 1;

    pub(super) fn constraints(&mut self, task: &Task, leaves: &[Node]) -> Option<u32> {
        let graph = &task.graph;
        self.vertex(Vertex::Value(0));
        self.vertex(Vertex::Value(1));
        let mut built: FxHashMap<Node, u32> = FxHashMap::default();
        for node in graph.cone(task.constraints.iter().copied()) {
            let op = graph.op(node);
            let operands = op
                .operands()
                .iter()
                .map(|operand| built[operand])
                .collect_vec();
            let vertex = match op {
                Op::Var(_) | Op::Input(_) => {
                    let level = leaves.iter().position(|&leaf| leaf == node)?;
                    let values = (self.levels[level].low..).take(self.levels[level].costs.len());
                    let children = values
                        .map(|value| self.vertex(Vertex::Value(value)))
                        .collect();
                    self.vertex(Vertex::Test { level, children })
                }
                Op::Sum {
                    weights, constant, ..
                } => {
                    let start = self.vertex(Vertex::Value(*constant));
                    operands
                        .iter()
                        .zip(weights)
                        .try_fold(start, |sum, (&term, weight)| {
                            self.combine(
                                &[sum, term],
                                &|pair| pair[0].wrapping_add(weight.wrapping_mul(pair[1])),
                                &mut FxHashMap::default(),
                            )
                        })?
                }
                _ => {
                    let position = |node: Node| {
                        op.operands()
                            .iter()
                            .position(|&operand| operand == node)
                            .unwrap_or(0)
                    };
                    self.combine(
                        &operands,
                        &|values| apply(op, |node| values[position(node)]),
                        &mut FxHashMap::default(),
                    )?
                }
            };
            built.insert(node, vertex);
        }
        let bottom_up = task
            .constraints
            .iter()
            .map(|constraint| built[constraint])
            .ordered_by_key(|&vertex| self.level(vertex))
            .rev();
        bottom_up.into_iter().try_fold(Self::TRUE, |all, next| {
            self.both(all, next, &mut FxHashMap::default())
        })
    }

    fn vertex(&mut self, vertex: Vertex) -> u32 {
        match &vertex {
            Vertex::Test { children, .. } if children.iter().all_equal() => children[0],
            _ => *self.known.entry(vertex).or_insert_with_key(|vertex| {
                self.vertices.push(vertex.clone());
                self.vertices.len() as u32 - 1
            }),
        }
    }

    fn level(&self, vertex: u32) -> usize {
        match self.vertices[vertex as usize] {
            Vertex::Value(_) => usize::MAX,
            Vertex::Test { level, .. } => level,
        }
    }

    fn child(&self, vertex: u32, at: usize, branch: usize) -> u32 {
        self.vertices[vertex as usize]
            .child(at, branch)
            .unwrap_or(vertex)
    }

    /// The test at `level` whose children `child` builds.
    fn test(
        &mut self,
        level: usize,
        mut child: impl FnMut(&mut Self, usize) -> Option<u32>,
    ) -> Option<u32> {
        self.steps += 1;
        let is_spent = self.steps.is_multiple_of(32) && self.budget.is_spent();
        (self.steps < MAX_STEPS && !is_spent).then_some(())?;
        let children = (0..self.levels[level].costs.len())
            .map(|branch| child(self, branch))
            .collect::<Option<_>>()?;
        Some(self.vertex(Vertex::Test { level, children }))
    }

    fn both(&mut self, a: u32, b: u32, done: &mut FxHashMap<(u32, u32), u32>) -> Option<u32> {
        match (a.min(b), done.get(&(a, b))) {
            (Self::FALSE, _) => return Some(Self::FALSE),
            (Self::TRUE, _) => return Some(a.max(b)),
            (_, Some(&known)) => return Some(known),
            _ => {}
        }
        let level = self.level(a).min(self.level(b));
        let vertex = self.test(level, |this, branch| {
            this.both(
                this.child(a, level, branch),
                this.child(b, level, branch),
                done,
            )
        })?;
        done.insert((a, b), vertex);
        Some(vertex)
    }

    fn combine(
        &mut self,
        operands: &[u32],
        function: &dyn Fn(&[i64]) -> i64,
        done: &mut FxHashMap<Vec<u32>, u32>,
    ) -> Option<u32> {
        if let Some(&known) = done.get(operands) {
            return Some(known);
        }
        let vertex = match operands
            .iter()
            .map(|&operand| self.level(operand))
            .min()
            .unwrap_or(usize::MAX)
        {
            usize::MAX => {
                let values =
                    operands
                        .iter()
                        .filter_map(|&operand| match self.vertices[operand as usize] {
                            Vertex::Value(value) => Some(value),
                            Vertex::Test { .. } => None,
                        });
                self.vertex(Vertex::Value(function(&values.collect_vec())))
            }
            level => self.test(level, |this, branch| {
                this.combine(
                    &operands
                        .iter()
                        .map(|&operand| this.child(operand, level, branch))
                        .collect_vec(),
                    function,
                    done,
                )
            })?,
        };
        done.insert(operands.to_vec(), vertex);
        Some(vertex)
    }
}
