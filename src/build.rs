//! Rebuilds the crate when an embedded folder changes.

fn main() {
    println!("cargo::rerun-if-changed=models");
    println!("cargo::rerun-if-changed=src/python");
}
