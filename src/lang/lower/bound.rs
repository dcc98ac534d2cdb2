//! Gives variables that were declared without bounds the ones that the constraints imply.
//!
//! The first graph gives them infinite domains; it is then copied with the bounds that were found.

use itertools::Itertools;

use super::cases::Cases;
use super::intervals::Intervals;
use super::machine::{Eval, Machine};
use crate::ir::{Bounds, Domain, Graph, INFINITY, Leaf, Node, Op, Shape};

impl Machine<'_> {
    pub(super) fn refuse_overflow(&self) -> Eval<()> {
        if self.graph.has_cut_number() || (self.graph.has_unbounded() && !self.is_open()) {
            return Err(self.error("integer overflow: some value in this text may pass ±2^62; give its variables smaller domains"));
        }
        Ok(())
    }

    pub(super) fn refuse_overflow_on_inputs(&mut self) -> Eval<()> {
        let Some(at) = self.overflowed else {
            return Ok(());
        };
        self.visit(at);
        Err(self.overflow())
    }

    /// Copies `roots` into this machine's graph, with `vars[k]` for the k-th variable of `from`.
    pub(super) fn copy_from(&mut self, from: &Graph, roots: &[Node], vars: &[Node]) -> Vec<Node> {
        self.graph
            .import(from, roots, |graph, leaf, domain| match leaf {
                Leaf::Input(slot) => graph.input(slot, &domain),
                Leaf::Var(index) => vars[index],
            })
    }

    /// The bounds of each node, or `None` when the constraints have no solution.
    ///
    /// Bounds are part of what a certificate refers to, so cases are looked at only where the
    /// model would be refused without them.
    fn implied_bounds(
        &mut self,
        graph: &Graph,
        constraints: &[Node],
        vars: &[Node],
    ) -> Eval<Option<Vec<Bounds>>> {
        let all_vars = graph.vars().iter().map(|var| var.0);
        let cone = graph.cone(constraints.iter().copied().chain(all_vars));
        let mut intervals = Intervals::new(graph, &cone, constraints);
        loop {
            intervals.propagate(&cone, |steps| self.spend(steps))?;
            let is_bounded = |var: &Node| intervals.of[var.index()].is_finite();
            let is_done = self.is_open() || intervals.is_infeasible || vars.iter().all(is_bounded);
            let mut gains = |has_guards| {
                let mut cases = Cases::new(&mut intervals, constraints, has_guards);
                cases.narrow(|steps| self.spend(steps))
            };
            if is_done || !(gains(false)? || gains(true)?) {
                return Ok((!intervals.is_infeasible).then_some(intervals.of));
            }
        }
    }

    /// Replaces the graph by one with finite domains whose first variables are `answers`.
    pub(super) fn rebuild(&mut self, shape: &mut Shape, answers: &[Node]) -> Eval<()> {
        let constraints = shape.constraints.iter().map(|check| check.holds);
        let constraints = constraints.collect_vec();
        let old = std::mem::take(&mut shape.graph);
        let checks = [
            &mut shape.preconditions,
            &mut shape.soundness,
            &mut shape.constraints,
        ]
        .into_iter()
        .flatten();
        let mut roots = (checks.map(|check| &mut check.holds))
            .chain(
                shape
                    .outputs
                    .iter_mut()
                    .flat_map(|output| &mut output.cells),
            )
            .chain(
                shape
                    .objective
                    .iter_mut()
                    .map(|objective| &mut objective.value),
            )
            .chain(&mut shape.tie_break)
            .collect_vec();
        let old_roots = roots.iter().map(|root| **root).collect_vec();
        let in_use = old.cone(old_roots.iter().copied());

        let mut vars = vec![Node::FALSE; old.vars().len()];
        let locals = old
            .vars()
            .iter()
            .map(|var| var.0)
            .filter(|node| in_use.binary_search(node).is_ok());
        let kept = answers.iter().copied().chain(locals).unique().collect_vec();
        let implied = self.implied_bounds(&old, &constraints, &kept)?;
        for node in kept {
            let mut domain = old.domain(node);
            if let Ok(found) = self
                .unbounded
                .binary_search_by_key(&node, |unbounded| unbounded.0)
            {
                let any_value = Bounds::exactly(domain.nearest(0).unwrap_or(0));
                let bounds = implied
                    .as_ref()
                    .map_or(any_value, |implied| implied[node.index()]);
                domain = domain.intersection(&Domain::range(bounds.low, bounds.high));
                if !bounds.is_finite() && !self.is_open() {
                    let (_, at, name) = self.unbounded[found];
                    let side = if bounds.high < INFINITY {
                        "lower"
                    } else {
                        "upper"
                    };
                    self.visit(at);
                    return Err(self.error(format!("the constraints give `{name}` no {side} bound; declare a domain such as `0..100`")));
                }
                if domain.is_empty() {
                    domain = Domain::single(old.domain(node).nearest(0).unwrap_or(0));
                }
            }
            if let Op::Var(index) = *old.op(node) {
                vars[index] = self.graph.var(domain);
            }
        }
        for (root, copy) in roots
            .iter_mut()
            .zip(self.copy_from(&old, &old_roots, &vars))
        {
            **root = copy;
        }
        // The graph holds this constant if it had to cut a coefficient short.
        if old.has_cut_number() {
            self.graph.constant(INFINITY);
        }
        self.refuse_overflow()?;
        shape.graph = std::mem::take(&mut self.graph);
        Ok(())
    }
}
