//! The engines' suite holds the rows to the evaluator. These are their limits.

use std::time::Duration;

use super::Encoding;
use crate::budget::Budget;
use crate::ir::{Domain, Graph, Task};

#[test]
fn building_rows_stops_when_the_budget_is_spent() {
    let mut graph = Graph::default();
    // Pair by pair, these would be 900 million rows.
    let wide: Vec<_> = (0..30_000)
        .map(|_| graph.var(Domain::range(0, 1 << 40)))
        .collect();
    let apart = graph.all_different(&wide);
    let task = Task::new(graph, [apart], Vec::new(), false);
    let budget = Budget::UNLIMITED.within(Duration::from_millis(20));
    let error = Encoding::new(&task, &[], budget).err().unwrap();
    assert_eq!(error.to_string(), "the time limit was reached");
}
