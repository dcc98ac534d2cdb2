//! The shapes of graph that programs get wrong or are slow on, each as a skeleton of edges.

use itertools::Itertools;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::sample::chance::{Random, log_uniform};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    /// No skeleton: every edge is random.
    Random,
    Path,
    Star,
    Caterpillar,
    /// A path that ends in a star.
    Broom,
    BinaryTree,
    /// Uniform among labelled trees.
    RandomTree,
    /// One cycle through all vertices.
    Cycle,
    /// One cycle through a few.
    ShortCycle,
    /// Short cycles in a row, each sharing a vertex with the next.
    Cactus,
    Cliques,
    Grid,
}

use Family::{
    BinaryTree, Broom, Cactus, Caterpillar, Cliques, Cycle, Grid, Path, RandomTree, ShortCycle,
    Star,
};

impl Family {
    pub const TREES: [Self; 6] = [Path, Star, Caterpillar, Broom, BinaryTree, RandomTree];
    const CYCLIC: [Self; 6] = [Cycle, ShortCycle, ShortCycle, Cactus, Cliques, Grid];

    pub fn any(random: &mut Random, is_forest: bool) -> Self {
        let families = match is_forest || random.random_ratio(1, 3) {
            true => &Self::TREES,
            false => &Self::CYCLIC,
        };
        *families.choose(random).unwrap_or(&Self::Random)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Random => "a random graph",
            Path => "a path",
            Star => "a star",
            Caterpillar => "a caterpillar",
            Broom => "a broom",
            BinaryTree => "a binary tree",
            RandomTree => "a random tree",
            Cycle => "a cycle",
            ShortCycle => "a short cycle",
            Cactus => "a chain of short cycles",
            Cliques => "separate cliques",
            Grid => "a grid",
        }
    }

    /// At most `most` edges on `n` vertices. But in a random tree, parents are less than children.
    pub fn skeleton(self, random: &mut Random, n: usize, most: usize) -> Vec<[usize; 2]> {
        let tree = |parent: &mut dyn FnMut(usize) -> usize| {
            (1..n)
                .take(most)
                .map(|child| [parent(child), child])
                .collect_vec()
        };
        let cycle = |first: usize, length: usize| {
            (0..length).map(move |step| [first + step, first + (step + 1) % length])
        };
        let spine = n.div_ceil(2).max(1);
        let mut edges = match self {
            _ if n < 2 => Vec::new(),
            Self::Random => Vec::new(),
            Path => tree(&mut |child| child - 1),
            Star => tree(&mut |_| 0),
            Caterpillar => tree(&mut |child| {
                if child < spine {
                    child - 1
                } else {
                    child - spine
                }
            }),
            Broom => tree(&mut |child| child.min(spine) - 1),
            BinaryTree => tree(&mut |child| (child - 1) / 2),
            RandomTree => random_tree(random, n),
            Cycle => cycle(0, n.min(most)).collect(),
            ShortCycle => cycle(0, random.random_range(3..=9).min(n).min(most)).collect(),
            Cactus => {
                let (mut edges, mut first) = (Vec::new(), 0);
                while first + 2 < n && edges.len() < most {
                    let length = random.random_range(3..=7).min(n - first);
                    edges.extend(cycle(first, length));
                    first += length - 1;
                }
                edges
            }
            Cliques => {
                let (mut edges, mut first) = (Vec::new(), 0);
                while first + 1 < n && edges.len() < most {
                    // Sizes that use up the edges by the time the vertices run out.
                    let room = most - edges.len();
                    let least = (2 * room).div_ceil(n - first) + 1;
                    let greatest = (1 + 8 * room).isqrt().div_ceil(2);
                    let extra = log_uniform(random, least as u64) as usize - 1;
                    let size = (least + extra).min(greatest).min(n - first);
                    let pairs = (first..first + size).tuple_combinations();
                    edges.extend(pairs.map(|(a, b)| [a, b]));
                    first += size;
                }
                edges
            }
            Grid => {
                let side = n.min(most.div_ceil(2) + 1).isqrt();
                let left = |cell: usize| (!cell.is_multiple_of(side)).then(|| [cell - 1, cell]);
                let above = |cell: usize| Some([cell.checked_sub(side)?, cell]);
                let edges = (0..n).flat_map(|cell| [left(cell), above(cell)]);
                edges.flatten().take(most).collect()
            }
        };
        edges.truncate(most);
        edges
    }
}

/// Decodes a random Prüfer sequence in linear time.
fn random_tree(random: &mut Random, n: usize) -> Vec<[usize; 2]> {
    let code = (2..n).map(|_| random.random_range(0..n)).collect_vec();
    let mut mentions = vec![0_u32; n];
    code.iter().for_each(|&vertex| mentions[vertex] += 1);
    let next_leaf = |mentions: &[u32], from| {
        (from..n)
            .find(|&vertex| mentions[vertex] == 0)
            .unwrap_or(n - 1)
    };
    let mut scanned = next_leaf(&mentions, 0);
    let (mut leaf, mut edges) = (scanned, Vec::with_capacity(n - 1));
    for vertex in code {
        edges.push([vertex, leaf]);
        mentions[vertex] -= 1;
        if mentions[vertex] == 0 && vertex < scanned {
            leaf = vertex;
        } else {
            scanned = next_leaf(&mentions, scanned + 1);
            leaf = scanned;
        }
    }
    edges.push([n - 1, leaf]);
    edges
}
