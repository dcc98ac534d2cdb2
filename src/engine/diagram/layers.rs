//! The shortest paths through a diagram, stage by stage, each worked out only once.
//!
//! A *layer* lists the vertices that an instance reaches above some stage, in lexicographic order of
//! their best paths, with each path's cost less the first one's. That and the next input decide the
//! layer below, and instances share few layers, so the way from one to the next is kept. This is
//! the subset construction for weighted automata, done on demand (Mohri, "Finite-state transducers
//! in language and speech processing", 1997).

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::vertex::{Level, NO_PATH, Vertex};
use crate::ir::Op;

/// With more steps and passages than this, all are forgotten. The engine suite's tasks are tiny.
const MAX_KEPT: usize = if cfg!(test) { 32 } else { 1 << 17 };

/// Each vertex, and its cost.
type Reached = Rc<[(u32, i64)]>;

/// The level of an input, that of a variable, or the one and then the other.
pub struct Stage {
    levels: Range<usize>,
    /// The cell of the instance or the variable, with its least value.
    pub input: Option<(usize, i64)>,
    pub var: Option<(usize, i64)>,
    /// How many values the input has; 1 without one.
    exits: usize,
}

impl Stage {
    fn all(levels: &[Level]) -> Vec<Self> {
        let mut stages: Vec<Self> = Vec::new();
        for (at, level) in levels.iter().enumerate() {
            let (input, var) = match level.leaf {
                Op::Input(slot) => (Some((slot, level.low)), None),
                Op::Var(var) => (None, Some((var, level.low))),
                _ => unreachable!("a level tests a leaf"),
            };
            match stages.last_mut() {
                Some(last) if last.var.is_none() && var.is_some() => {
                    (last.var, last.levels.end) = (var, at + 1)
                }
                _ => stages.push(Self {
                    levels: at..at + 1,
                    exits: input.map_or(1, |_| level.costs.len()),
                    input,
                    var,
                }),
            }
        }
        stages
    }
}

/// The last step of the best path to a vertex.
#[derive(Clone, Copy)]
pub struct Step {
    /// Its place in the layer above.
    pub from: u32,
    /// Which of its values the variable takes.
    pub branch: u32,
}

/// The vertex that it ends at, its cost, and its step through the stage in hand.
type Path = (u32, i64, Step);

/// The way from one layer to the next.
#[derive(Clone, Copy)]
pub struct Passage {
    /// The layer that it leads to, and where the passages out of that begin.
    layer: u32,
    exits: u32,
    /// Where the steps to that layer's vertices begin.
    steps: u32,
}

impl Passage {
    pub const TO_ROOT: Self = Self {
        layer: 0,
        exits: 0,
        steps: 0,
    };
}

#[derive(Default)]
pub struct Layers {
    levels: Vec<Level>,
    pub stages: Vec<Stage>,
    /// For each vertex, the level that it tests and where its children begin.
    tests: Vec<(u32, u32)>,
    children: Vec<u32>,
    root: u32,
    reached: Vec<Reached>,
    /// By stage and content.
    known: FxHashMap<(usize, Reached), Passage>,
    /// From each layer, as many as its stage has.
    exits: Vec<Option<Passage>>,
    steps: Vec<Step>,
    /// Where each vertex may stand in the layer under construction.
    places: Vec<u32>,
}

impl Layers {
    pub fn new(levels: Vec<Level>, vertices: &[Vertex], root: u32) -> Self {
        let mut layers = Self {
            places: vec![0; vertices.len()],
            stages: Stage::all(&levels),
            levels,
            root,
            ..Self::default()
        };
        for vertex in vertices {
            let (level, children) = match vertex {
                Vertex::Value(_) => (u32::MAX, &[][..]),
                Vertex::Test { level, children } => (*level as u32, &children[..]),
            };
            layers.tests.push((level, layers.children.len() as u32));
            layers.children.extend(children);
        }
        layers.enter(0, [(root, 0)].into());
        layers
    }

    /// Whether it had to forget every passage but [`Passage::TO_ROOT`].
    #[inline]
    pub fn make_room(&mut self) -> bool {
        let is_full = self.steps.len() + self.exits.len() > MAX_KEPT;
        if is_full {
            (self.reached, self.known, self.exits, self.steps) = Default::default();
            self.enter(0, [(self.root, 0)].into());
        }
        is_full
    }

    /// The way on through the stage `at`, where an input takes its value in the instance.
    #[inline]
    pub fn descend(&mut self, above: Passage, at: usize, instance: &[i64]) -> Passage {
        let stage = &self.stages[at];
        let given = (stage.input).map_or(0, |(slot, low)| (instance[slot] - low) as usize);
        assert!(given < stage.exits, "an input is out of its domain");
        let exit = above.exits as usize + given;
        self.exits[exit].unwrap_or_else(|| {
            let passage = self.explore(above, at, given);
            *self.exits[exit].insert(passage)
        })
    }

    #[cold]
    fn explore(&mut self, above: Passage, at: usize, given: usize) -> Passage {
        let start = |(from, &(vertex, cost))| (vertex, cost, Step { from, branch: 0 });
        let mut paths: Vec<_> = (0..)
            .zip(&*self.reached[above.layer as usize])
            .map(start)
            .collect();
        for level in self.stages[at].levels.clone() {
            paths = self.extend(&paths, level, given);
        }
        let steps = self.steps.len() as u32;
        self.steps.extend(paths.iter().map(|own| own.2));
        let reached = paths.iter().map(|own| (own.0, own.1 - paths[0].1));
        Passage {
            steps,
            ..self.enter(at + 1, reached.collect())
        }
    }

    /// The best paths through one more level, in order. An input takes the branch `given`.
    fn extend(&mut self, paths: &[Path], at: usize, given: usize) -> Vec<Path> {
        let costs = &self.levels[at].costs;
        let branches = match self.levels[at].leaf {
            Op::Input(_) => given..given + 1,
            _ => 0..costs.len(),
        };
        let mut below: Vec<Path> = Vec::with_capacity(paths.len() * branches.len());
        for &(parent, cost, Step { from, .. }) in paths {
            let (tested, first) = self.tests[parent as usize];
            for branch in branches.clone() {
                let vertex = match tested as usize == at {
                    true => self.children[first as usize + branch],
                    false => parent,
                };
                if vertex == Builder::FALSE || costs[branch] == NO_PATH {
                    continue;
                }
                let (cost, place) = (cost + costs[branch], &mut self.places[vertex as usize]);
                match (below.get_mut(*place as usize)).filter(|rival| rival.0 == vertex) {
                    Some(rival) if rival.1 <= cost => continue,
                    Some(rival) => rival.0 = Builder::FALSE,
                    None => {}
                }
                *place = below.len() as u32;
                let branch = branch as u32;
                below.push((vertex, cost, Step { from, branch }));
            }
        }
        below.retain(|own| own.0 != Builder::FALSE);
        below
    }

    /// A passage to this layer above the stage `at`, without its steps.
    fn enter(&mut self, at: usize, reached: Reached) -> Passage {
        *self.known.entry((at, reached)).or_insert_with_key(|key| {
            let (layer, exits) = (self.reached.len() as u32, self.exits.len());
            let count = self.stages.get(at).map_or(0, |stage| stage.exits);
            self.reached.push(key.1.clone());
            self.exits.resize(exits + count, None);
            Passage {
                layer,
                exits: exits as u32,
                steps: 0,
            }
        })
    }

    /// Where a vertex stands in the layer that a passage leads to.
    #[inline]
    pub fn place_of(&self, vertex: u32, passage: Passage) -> Option<usize> {
        (self.reached[passage.layer as usize].iter()).position(|own| own.0 == vertex)
    }

    #[inline]
    pub fn step(&self, passage: Passage, place: usize) -> Step {
        self.steps[passage.steps as usize + place]
    }
}
