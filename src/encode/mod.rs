//! IR to clauses and to linear rows.

pub mod cnf;
pub mod export;
pub mod rows;
#[cfg(test)]
pub mod sabotage;
pub mod smtlib;
