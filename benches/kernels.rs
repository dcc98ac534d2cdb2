//! Times one dedicated algorithm on a square grid of 0 and 1 bytes, for `compare.py`, which gives
//! the same grid to the peer. Usage: `kernels color|realize FILE`; it prints the best of five runs.

use std::hint::black_box;
use std::time::Instant;

use gainsay::algorithms::{BitGrid, margins, moreblack};

fn best_seconds<T>(work: impl Fn() -> T) -> f64 {
    let once = |_| {
        let started = Instant::now();
        black_box(work());
        started.elapsed().as_secs_f64()
    };
    (0..5).map(once).fold(f64::INFINITY, f64::min)
}

fn main() -> std::io::Result<()> {
    let args: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| arg != "--bench")
        .collect();
    let [kernel, file] = &args[..] else {
        return Ok(());
    };
    let cells = std::fs::read(file)?;
    let side = cells.len().isqrt();
    let seconds = if kernel == "color" {
        // The peer starts from bytes too, so packing them counts.
        best_seconds(|| moreblack::color(&BitGrid::from_bytes(side, side, &cells)))
    } else {
        let sum = |first: usize, step: usize| -> usize {
            cells[first..]
                .iter()
                .step_by(step)
                .take(side)
                .map(|&cell| usize::from(cell))
                .sum()
        };
        let (rows, cols): (Vec<usize>, Vec<usize>) = (0..side)
            .map(|line| (sum(line * side, 1), sum(line, side)))
            .unzip();
        best_seconds(|| margins::realize(&rows, &cols).expect("the sums come from a board"))
    };
    println!("{seconds}");
    Ok(())
}
