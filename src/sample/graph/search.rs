//! Depth-first search without recursion, since a path may have a million vertices.

/// The orders in which a search entered and left the vertices, and whence it entered each.
pub struct Traversal {
    pub preorder: Vec<usize>,
    pub postorder: Vec<usize>,
    /// A root is its own parent.
    pub parents: Vec<usize>,
}

/// Starts at `root`, and then at each vertex that is left.
pub fn depth_first(
    vertices: usize,
    edges: &[[usize; 2]],
    directed: bool,
    root: usize,
) -> Traversal {
    const NONE: usize = usize::MAX;
    // Arc 2e runs along edge e and arc 2e + 1 against it. Each vertex has a linked list of them.
    let (mut first, mut next) = (vec![NONE; vertices], vec![NONE; 2 * edges.len()]);
    for arc in (0..next.len())
        .rev()
        .filter(|arc| !directed || arc % 2 == 0)
    {
        next[arc] = std::mem::replace(&mut first[edges[arc / 2][arc % 2]], arc);
    }
    let (mut preorder, mut postorder, mut parents) = (Vec::new(), Vec::new(), vec![NONE; vertices]);
    for start in (root..vertices).chain(0..root.min(vertices)) {
        if parents[start] != NONE {
            continue;
        }
        parents[start] = start;
        preorder.push(start);
        let mut at = start;
        loop {
            let arc = first[at];
            if arc == NONE {
                postorder.push(at);
                if at == start {
                    break;
                }
                at = parents[at];
                continue;
            }
            first[at] = next[arc];
            let to = edges[arc / 2][1 - arc % 2];
            if parents[to] == NONE {
                parents[to] = at;
                preorder.push(to);
                at = to;
            }
        }
    }
    Traversal {
        preorder,
        postorder,
        parents,
    }
}
