//! The tutorial's Rust example, to the letter.

use gainsay::{Answer, Audit};

const MODEL: &str = "
    int: n;
    array[1..n] of int: rent;
    array[1..n] of var bool: take;
    constraint forall(i in 2..n)(not (take[i - 1] /\\ take[i]));
    solve maximize sum(i in 1..n)(rent[i] * take[i]);";

fn most_rent(rents: &[i64]) -> i64 {
    let step = |(before, best): (i64, i64), rent: &i64| (best, best.max(before + rent));
    rents.iter().fold((0, 0), step).1
}

#[test]
fn most_rent_is_optimal() -> Result<(), gainsay::Error> {
    Audit::of_model(MODEL)
        .range("n=1..5")
        .range("rent=1..4")
        .exhaustive()
        .run(|input| Answer::new().objective(most_rent(&input.ints("rent"))))?
        .assert_passed();
    Ok(())
}
