//! Dedicated algorithms in plain Rust. They share no code with the models.
