//! Each layer on its own: `cargo bench --features bench --bench layers`.

use divan::{Bencher, black_box};
use gainsay::algorithms::{BitGrid, margins, moreblack, snake};
use gainsay::workloads;
use rand::{Rng, SeedableRng};

const PROBLEMS: [&str; 3] = ["moreblack", "margins", "snake"];

fn grid(height: usize, width: usize, density: f64) -> BitGrid {
    let mut rng = rand_chacha::ChaCha8Rng::seed_from_u64(1);
    let cells: Vec<u8> = (0..height * width)
        .map(|_| rng.random_bool(density).into())
        .collect();
    BitGrid::from_bytes(height, width, &cells)
}

fn sums(size: usize) -> [Vec<usize>; 2] {
    let board = grid(size, size, 0.5);
    [false, true].map(|turned| {
        (0..size)
            .map(|a| {
                (0..size)
                    .filter(|&b| {
                        if turned {
                            board.get(b, a)
                        } else {
                            board.get(a, b)
                        }
                    })
                    .count()
            })
            .collect()
    })
}

/// A solvable instance with this side or length.
fn input(problem: &str, size: usize) -> String {
    let rows = |grid: BitGrid| -> String {
        let row = |row| {
            (0..size)
                .map(|column| if grid.get(row, column) { '#' } else { '.' })
                .chain(['\n'])
                .collect::<String>()
        };
        (0..grid.height()).map(row).collect()
    };
    match problem {
        "moreblack" => format!("{size} {size}\n{}", rows(grid(size, size, 0.6))),
        "snake" => format!("1\n{size}\n{}", rows(grid(2, size, 1.0))),
        _ => format!(
            "{size}\n{}\n",
            sums(size).map(|line| itertools::join(line, " ")).join("\n")
        ),
    }
}

#[divan::bench(args = PROBLEMS, consts = [4, 50], max_time = 0.5)]
fn lowering<const SIZE: usize>(bencher: Bencher, problem: &str) {
    bencher.bench_local(workloads::lowering(problem, &input(problem, SIZE)));
}

#[divan::bench(args = PROBLEMS, consts = [4, 50], max_time = 0.5)]
fn evaluator<const SIZE: usize>(bencher: Bencher, problem: &str) {
    bencher.bench_local(workloads::evaluator(problem, &input(problem, SIZE)));
}

#[divan::bench(args = PROBLEMS, consts = [4, 8, 50], max_time = 0.5)]
fn sat<const SIZE: usize>(bencher: Bencher, problem: &str) {
    bencher.bench_local(workloads::engine(problem, &input(problem, SIZE), "sat"));
}

#[divan::bench(args = [("moreblack", 4), ("moreblack", 8), ("moreblack", 50), ("margins", 4), ("margins", 8), ("margins", 50), ("snake", 4), ("snake", 8)], max_time = 0.5)]
fn ilp(bencher: Bencher, (problem, size): (&str, usize)) {
    bencher.bench_local(workloads::engine(problem, &input(problem, size), "ilp"));
}

#[divan::bench(args = [("moreblack", 4), ("moreblack", 8), ("moreblack", 50), ("margins", 4), ("margins", 6), ("snake", 4), ("snake", 8)], max_time = 0.5)]
fn brute(bencher: Bencher, (problem, size): (&str, usize)) {
    bencher.bench_local(workloads::engine(problem, &input(problem, size), "brute"));
}

#[divan::bench(max_time = 0.5)]
fn runner(bencher: Bencher) {
    bencher.bench_local(workloads::runner("margins", &input("margins", 4), "cat"));
}

#[divan::bench(args = [4, 50, 4000], max_time = 0.5)]
fn color(bencher: Bencher, size: usize) {
    let board = grid(size, size, 0.6);
    bencher.bench(|| moreblack::color(black_box(&board)));
}

#[divan::bench(args = [4, 50, 2000], max_time = 0.5)]
fn realize(bencher: Bencher, size: usize) {
    let [rows, cols] = sums(size);
    bencher.bench(|| margins::realize(black_box(&rows), black_box(&cols)));
}

#[divan::bench(args = [8, 500, 1_000_000], max_time = 0.5)]
fn path(bencher: Bencher, size: usize) {
    let black = grid(2, size, 1.0);
    bencher.bench(|| snake::path(black_box(&black)));
}

fn main() {
    divan::main();
}
