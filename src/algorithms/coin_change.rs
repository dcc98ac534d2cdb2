//! The fewest coins that pay an amount, by dynamic programming over amounts.
//!
//! Invariant: `fewest[a]` is the least number of coins, of the denominations so far, that pay
//! `a`. Among any L coins some have a total divisible by the largest denomination L, so a best
//! answer has fewer than L smaller coins, and the table ends there however large the amount is.
//! Cost: O(denominations × min(amount, L²)), after dividing by the common factor.

use super::Refusal;

const MOST_AMOUNTS: i64 = 50_000_000;
const MOST_STEPS: i64 = 2_000_000_000;

/// How many of each denomination pay `amount` with the fewest coins, or `None` if none do.
/// Each denomination may be used any number of times.
///
/// # Errors
/// If a denomination is negative, or the table would exceed 50 million amounts or two billion steps.
pub fn fewest_coins(coins: &[i64], amount: i64) -> Result<Option<Vec<i64>>, Refusal> {
    if coins.iter().any(|&coin| coin < 0) {
        return Err(Refusal::Negative);
    }
    let mut counts = vec![0; coins.len()];
    let usable = || (0..coins.len()).filter(|&index| (1..=amount).contains(&coins[index]));
    let Some(largest) = usable().max_by_key(|&index| coins[index]) else {
        return Ok((amount == 0).then_some(counts));
    };
    let unit = usable().fold(0, |unit, index| gcd(unit, coins[index]));
    if amount % unit != 0 {
        return Ok(None);
    }
    let value = |index: usize| coins[index] / unit;

    let smaller = usable().map(value).filter(|&coin| coin < value(largest));
    let most_in_smaller = smaller
        .max()
        .unwrap_or(0)
        .saturating_mul(value(largest) - 1);
    counts[largest] = (amount / unit - most_in_smaller).max(0) / value(largest);
    let rest = amount / unit - counts[largest] * value(largest);
    if rest > MOST_AMOUNTS || rest.saturating_mul(usable().count() as i64) > MOST_STEPS {
        return Err(Refusal::TooLarge);
    }

    let mut rest = rest as usize;
    let mut fewest = vec![u32::MAX; rest + 1];
    fewest[0] = 0;
    for coin in usable().map(|index| value(index) as usize) {
        for paid in coin..=rest {
            fewest[paid] = fewest[paid].min(fewest[paid - coin].saturating_add(1));
        }
    }
    if fewest[rest] == u32::MAX {
        return Ok(None);
    }
    // A coin that is in no best answer now is in none for what remains later.
    for index in usable() {
        let coin = value(index) as usize;
        while coin <= rest && fewest[rest - coin] == fewest[rest] - 1 {
            counts[index] += 1;
            rest -= coin;
        }
    }
    Ok(Some(counts))
}

fn gcd(mut a: i64, mut b: i64) -> i64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

#[cfg(test)]
mod tests {
    use super::*;

    fn brute_force(coins: &[i64], amount: i64) -> Option<i64> {
        let Some((&coin, others)) = coins.split_first() else {
            return (amount == 0).then_some(0);
        };
        (0..=amount.checked_div(coin).unwrap_or(0))
            .filter_map(|count| Some(count + brute_force(others, amount - count * coin)?))
            .min()
    }

    #[test]
    fn small_instances_match_brute_force() {
        for (a, b, c, amount) in itertools::iproduct!(0..8, 0..8, 0..8, 0..60) {
            let counts = fewest_coins(&[a, b, c], amount).unwrap();
            if let Some(counts) = &counts {
                assert_eq!(counts[0] * a + counts[1] * b + counts[2] * c, amount);
            }
            let used = counts.map(|counts| counts.iter().sum());
            assert_eq!(used, brute_force(&[a, b, c], amount));
        }
    }

    #[test]
    fn it_pays_what_largest_first_cannot() {
        assert_eq!(fewest_coins(&[40, 60, 70], 100), Ok(Some(vec![1, 1, 0])));
    }

    #[test]
    fn a_huge_amount_in_small_coins_needs_no_huge_table() {
        let quarter = 1_000_000_000_000_000;
        assert_eq!(
            fewest_coins(&[1, 3, 4], 4 * quarter + 6),
            Ok(Some(vec![0, 2, quarter]))
        );
    }

    #[test]
    fn a_refusal_is_not_an_impossibility() {
        assert_eq!(fewest_coins(&[1], -1), Ok(None));
        assert_eq!(fewest_coins(&[-1, 2], 1), Err(Refusal::Negative));
        assert_eq!(
            fewest_coins(&[999_983, 1_000_003], i64::MAX),
            Err(Refusal::TooLarge)
        );
    }
}
