//! Rebuilds the crate when the embedded `models/` folder changes.

fn main() {
    println!("cargo::rerun-if-changed=models");
}
