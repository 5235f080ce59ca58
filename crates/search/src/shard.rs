//! One machine's share of a search.

use std::ops::Range;
use std::str::FromStr;

use quorumlab_model::InputError;

/// Every `count`th seed. Written `I/N`, where `0/N` and `N/N` are the same shard, so that jobs may
/// be numbered from 0 or from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Default for Shard {
    fn default() -> Self {
        Self { index: 0, count: 1 }
    }
}

impl FromStr for Shard {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let number = |part: &str| part.trim().parse::<u32>().ok().map(u64::from);
        match text.split_once('/').and_then(|(index, count)| number(index).zip(number(count))) {
            Some((index, count @ 1..)) if index <= count => {
                Ok(Self { index: index % count, count })
            }
            _ => Err(InputError::new("a shard is I/N with I no more than N, such as 2/8")),
        }
    }
}

impl Shard {
    pub fn of(self, seeds: Range<u64>) -> impl Iterator<Item = u64> + Send {
        (seeds.start.saturating_add(self.index)..seeds.end).step_by(self.count as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shards_numbered_from_zero_or_one_split_the_seeds() {
        for first in [0, 1] {
            let shards =
                (first..first + 3).map(|index| format!("{index}/3").parse::<Shard>().unwrap());
            let mut seeds: Vec<_> = shards.flat_map(|shard| shard.of(5..15)).collect();
            seeds.sort_unstable();
            assert_eq!(seeds, Vec::from_iter(5..15));
        }
        assert!(["4/3", "0/0", "2", "a/b"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
