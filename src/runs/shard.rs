//! One of several equal parts of a run: shard K of N takes every N-th unit of work.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// The most shards that a run is split into.
pub const MAX_SHARDS: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn takes<T>(self, units: impl Iterator<Item = T>) -> impl Iterator<Item = T> {
        units.skip(self.index as usize).step_by(self.count as usize)
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.split_once('/').and_then(|(index, count)| {
            Some((index.trim().parse().ok()?, count.trim().parse().ok()?))
        });
        match numbers {
            None => Err("write K/N, such as 0/4".into()),
            Some((_, count)) if !(1..=MAX_SHARDS).contains(&count) => {
                Err(format!("the number of shards must be in 1..{MAX_SHARDS}"))
            }
            Some((index, count)) if index >= count => Err(format!(
                "shards count from 0, so the last of {count} is {}/{count}",
                count - 1
            )),
            Some((index, count)) => Ok(Self { index, count }),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> Self {
        shard.to_string()
    }
}

impl TryFrom<String> for Shard {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn the_shards_share_out_every_unit_once_and_evenly() {
        let parts = (0..7).map(|index| Shard { index, count: 7 }.takes(0..100).collect_vec());
        let parts = parts.collect_vec();
        assert!(parts.iter().all(|part| (14..=15).contains(&part.len())));
        assert!(parts.concat().into_iter().sorted().eq(0..100));
    }

    #[test]
    fn a_shard_that_does_not_exist_is_refused_with_the_reason() {
        let reason = |text: &str| text.parse::<Shard>().unwrap_err();
        assert!(reason("7/7").contains("the last of 7 is 6/7"));
        assert!(reason("0/0").contains("must be in 1..10000"));
        assert!(reason("3").contains("write K/N"));
    }
}
