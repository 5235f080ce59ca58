//! Fixed words. They are read in any letter case, and a misspelt one gets a suggestion.

use crate::InputError;

/// The entry of `known` that `word` spells.
pub(crate) fn keyword(
    what: &str,
    word: &str,
    known: &[&'static str],
) -> Result<&'static str, InputError> {
    let found = known.iter().find(|candidate| candidate.eq_ignore_ascii_case(word));
    found.copied().ok_or_else(|| InputError::unknown(what, word, known))
}

/// Gives an enum `ALL`, `as_str`, `Display` and `FromStr` from one table.
macro_rules! keywords {
    ($type:ty, $what:literal, { $($variant:ident => $word:literal),+ $(,)? }) => {
        impl $type {
            pub const ALL: [Self; [$($word),+].len()] = [$(Self::$variant),+];

            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $type {
            type Err = $crate::InputError;

            fn from_str(word: &str) -> Result<Self, Self::Err> {
                let word = word.trim();
                let found = Self::ALL.into_iter().find(|it| it.as_str().eq_ignore_ascii_case(word));
                found.ok_or_else(|| $crate::InputError::unknown($what, word, [$($word),+]))
            }
        }
    };
}

pub(crate) use keywords;
