//! Lets a test plant a bug in an encoder or the search on its own thread, to see that an audit catches it.

use std::cell::Cell;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bug {
    LooseClauses,
    TightClauses,
    LooseRows,
    TightRows,
    LooseSearch,
    TightSearch,
    LooseTables,
    TightTables,
}

thread_local!(static PLANTED: Cell<Option<Bug>> = const { Cell::new(None) });

pub fn with<T>(bug: Bug, work: impl FnOnce() -> T) -> T {
    PLANTED.set(Some(bug));
    let result = work();
    PLANTED.set(None);
    result
}

pub fn planted(bug: Bug) -> bool {
    PLANTED.get() == Some(bug)
}
