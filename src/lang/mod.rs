//! MiniZinc text to IR; the only place that knows MiniZinc.
