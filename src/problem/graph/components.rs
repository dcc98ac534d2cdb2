//! Connected components under the addition of edges, with a two-coloring of each.
//!
//! Union by size with path halving (Tarjan and van Leeuwen, 1984). Each link also records whether
//! its ends have different colors.

pub struct Components {
    /// Each vertex's parent, and whether their colors differ. A root is its own parent.
    links: Vec<(u32, bool)>,
    sizes: Vec<u32>,
    count: usize,
}

impl Components {
    pub fn new(vertices: usize) -> Self {
        Self {
            links: (0..vertices as u32).map(|root| (root, false)).collect(),
            sizes: vec![1; vertices],
            count: vertices,
        }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    /// The root of the vertex's component, and whether the two differ in color.
    pub fn find(&mut self, mut vertex: usize) -> (usize, bool) {
        let mut differs = false;
        while self.links[vertex].0 as usize != vertex {
            let (parent, from_parent) = self.links[vertex];
            let (grandparent, above) = self.links[parent as usize];
            self.links[vertex] = (grandparent, from_parent ^ above);
            differs ^= from_parent ^ above;
            vertex = grandparent as usize;
        }
        (vertex, differs)
    }

    /// Whether an edge between these would close a cycle of odd length.
    pub fn closes_odd_cycle(&mut self, a: usize, b: usize) -> bool {
        self.find(a) == self.find(b)
    }

    /// Adds an edge, and says whether it joined two components.
    pub fn join(&mut self, a: usize, b: usize) -> bool {
        let (mut small, mut large) = (self.find(a), self.find(b));
        if small.0 == large.0 {
            return false;
        }
        if self.sizes[small.0] > self.sizes[large.0] {
            std::mem::swap(&mut small, &mut large);
        }
        self.links[small.0] = (large.0 as u32, small.1 == large.1);
        self.sizes[large.0] += self.sizes[small.0];
        self.count -= 1;
        true
    }
}
