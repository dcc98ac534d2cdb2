//! Turns any list of edges into a graph of a class, with a given number of edges.
//!
//! Each edge that the class allows after those before it keeps its place. The places that are
//! left get edges that connect the graph, if it must be connected, and then random ones.

use itertools::Itertools;
use rand::Rng;
use rand::seq::SliceRandom;
use rustc_hash::FxHashSet;

use super::family::Family;
use super::search::depth_first;
use crate::problem::{Components, GraphClass};
use crate::sample::chance::Random;

struct Builder {
    class: GraphClass,
    vertices: usize,
    components: Components,
    seen: FxHashSet<u64>,
    /// For an acyclic graph, each vertex's place in an order that every edge follows.
    places: Option<Vec<usize>>,
    /// How many more edges the graph takes.
    room: usize,
}

/// `None` when the class has no graph of these sizes. All ends must be vertices.
pub fn complete(
    random: &mut Random,
    class: GraphClass,
    vertices: usize,
    count: usize,
    wanted: &[[usize; 2]],
) -> Option<Vec<[usize; 2]>> {
    let (fewest, most) = class.edge_counts(vertices);
    if !(fewest..=most).contains(&count) {
        return None;
    }
    let attempt = |random: &mut Random, wanted: &[[usize; 2]]| {
        let mut builder = Builder::new(class, vertices, count, wanted);
        let kept = wanted
            .iter()
            .take(count)
            .map(|&edge| builder.add(edge))
            .collect_vec();
        let mut added = builder.connect(random);
        added.extend(builder.fill(random)?);
        let mut added = added.into_iter();
        let places = kept.into_iter().pad_using(count, |_| None);
        places
            .map(|kept| kept.or_else(|| added.next()))
            .collect::<Option<Vec<_>>>()
    };
    // Sides of unequal size may have no room for so many edges, but those of a path have.
    attempt(random, wanted).or_else(|| {
        let path = Family::Path.skeleton(random, vertices, count);
        attempt(random, &path)
    })
}

impl Builder {
    fn new(class: GraphClass, vertices: usize, count: usize, wanted: &[[usize; 2]]) -> Self {
        let places = class.acyclic.then(|| {
            let mut places = (0..vertices).collect_vec();
            if wanted.iter().any(|[from, to]| from > to) {
                let left = depth_first(vertices, wanted, true, 0).postorder;
                for (place, vertex) in left.into_iter().rev().enumerate() {
                    places[vertex] = place;
                }
            }
            places
        });
        let mut seen = FxHashSet::default();
        seen.reserve(if class.simple && !class.forest {
            count
        } else {
            0
        });
        Self {
            class,
            vertices,
            components: Components::new(vertices),
            seen,
            places,
            room: count,
        }
    }

    /// The edge, perhaps turned round, if the class allows it.
    fn add(&mut self, [a, b]: [usize; 2]) -> Option<[usize; 2]> {
        let class = self.class;
        let is_backward = self
            .places
            .as_ref()
            .is_some_and(|places| places[a] > places[b]);
        let edge = if is_backward { [b, a] } else { [a, b] };
        let (from, to) = (self.components.find(a), self.components.find(b));
        let needed = if class.connected {
            self.components.count() - 1
        } else {
            0
        };
        let is_refused = from.0 == to.0
            && (class.forest
                || self.room <= needed
                || (class.bipartite && from.1 == to.1)
                || (a == b && !class.allows_loops()));
        if is_refused || (class.simple && !class.forest && !self.seen.insert(class.edge_key(edge)))
        {
            return None;
        }
        self.components.join(a, b);
        self.room -= 1;
        Some(edge)
    }

    /// Hangs each vertex, in a random order, on a random earlier one of another component.
    fn connect(&mut self, random: &mut Random) -> Vec<[usize; 2]> {
        let mut added = Vec::new();
        if self.room == 0
            || self.components.count() == 1
            || !(self.class.connected || self.class.forest)
        {
            return added;
        }
        let mut order = (0..self.vertices).collect_vec();
        order.shuffle(random);
        for later in 1..self.vertices {
            let edge = [order[random.random_range(0..later)], order[later]];
            let [from, to] = edge.map(|end| self.components.find(end).0);
            if from != to && self.room > 0 {
                added.extend(self.add(edge));
            }
        }
        added
    }

    fn fill(&mut self, random: &mut Random) -> Option<Vec<[usize; 2]>> {
        let mut added = Vec::with_capacity(self.room);
        if self.room == 0 {
            return Some(added);
        }
        let (sides, vertices) = (self.sides(random), self.vertices);
        let pairs = match &sides {
            Some([left, right]) => left.len().saturating_mul(right.len()),
            None => self.vertices.saturating_mul(self.vertices),
        };
        let pair = |index: usize| match &sides {
            Some([left, right]) => [left[index % left.len()], right[index / left.len()]],
            None => [index % vertices, index / vertices],
        };
        if self.class.simple && pairs / 4 <= self.seen.len() + self.room {
            // Near the complete graph, most random pairs would be taken already.
            let turns = 1 + usize::from(sides.is_some());
            let mut all = (0..turns * pairs).collect_vec();
            all.shuffle(random);
            for index in all {
                let [a, b] = pair(index % pairs);
                if self.room > 0 {
                    added.extend(self.add(if index < pairs { [a, b] } else { [b, a] }));
                }
            }
        } else {
            while self.room > 0 && pairs > 0 {
                let [a, b] = pair(random.random_range(0..pairs));
                added.extend(self.add(if random.random() { [a, b] } else { [b, a] }));
            }
        }
        (self.room == 0).then_some(added)
    }

    /// For a bipartite graph, two sides that suit the edges so far, and mostly of equal size.
    fn sides(&mut self, random: &mut Random) -> Option<[Vec<usize>; 2]> {
        self.class.bipartite.then(|| {
            let mut flips = (0..self.vertices).map(|root| root % 2 == 1).collect_vec();
            flips.shuffle(random);
            let mut sides = [Vec::new(), Vec::new()];
            for vertex in 0..self.vertices {
                let (root, differs) = self.components.find(vertex);
                sides[usize::from(flips[root] ^ differs)].push(vertex);
            }
            sides
        })
    }
}
