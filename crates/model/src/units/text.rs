//! Reading and printing quantities, in integers throughout so that they round-trip exactly.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use super::{Bandwidth, Rate, Share, Size, Span};
use crate::input_error::excerpt;
use crate::{InputError, limits};

const MILLISECOND: u64 = 1_000_000;
const SECOND: u64 = 1000 * MILLISECOND;

/// One kind of quantity, and the worth of each of its units in the smallest step it can hold.
struct Scale {
    what: &'static str,
    examples: &'static str,
    units: &'static [(&'static str, u64)],
}

const TIME: Scale = Scale {
    what: "duration",
    examples: "`250ms`, `2.5s` or `10m`",
    units: &[
        ("d", 24 * 3600 * SECOND),
        ("h", 3600 * SECOND),
        ("m", 60 * SECOND),
        ("min", 60 * SECOND),
        ("s", SECOND),
        ("ms", MILLISECOND),
        ("us", 1000),
        ("µs", 1000),
        ("ns", 1),
    ],
};
const ELECTIONS: Scale = Scale { what: "duration", examples: "`2.2E`", units: &[("E", 1000)] };
const SHARE: Scale =
    Scale { what: "percentage", examples: "`5%` or `0.1%`", units: &[("%", 10_000)] };
const RATE: Scale = Scale { what: "rate", examples: "`10/s` or `0.5/s`", units: &[("/s", 1000)] };
const BANDWIDTH: Scale = Scale {
    what: "bandwidth",
    examples: "`100Mbit` or `1Gbit`",
    units: &[
        ("Gbit", 1_000_000_000),
        ("Mbit", 1_000_000),
        ("kbit", 1000),
        ("bit", 1),
        ("Gbps", 1_000_000_000),
        ("Mbps", 1_000_000),
        ("kbps", 1000),
    ],
};
const SIZE: Scale = Scale {
    what: "size",
    examples: "`500MB` or `2GiB`",
    units: &[
        ("TiB", 1 << 40),
        ("TB", 1_000_000_000_000),
        ("GiB", 1 << 30),
        ("GB", 1_000_000_000),
        ("MiB", 1 << 20),
        ("MB", 1_000_000),
        ("KiB", 1 << 10),
        ("kB", 1000),
        ("B", 1),
    ],
};

impl Scale {
    /// A decimal number and a unit, rounded to the smallest step.
    fn parse(&self, text: &str) -> Result<u64, InputError> {
        let text = text.trim();
        let refuse = |cause: &str| {
            InputError::new(format!("the {} {} {cause}", self.what, excerpt(text)))
                .with_help(format!("write it like {}", self.examples))
        };
        let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        let number = &text[..text.len() - unit.len()];
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if fraction.contains('.') || (whole.is_empty() && fraction.is_empty()) {
            return Err(refuse(if text.starts_with('-') { "is negative" } else { "is no number" }));
        }
        let unit = unit.trim_start();
        let Some(&(_, worth)) = self.units.iter().find(|it| it.0.eq_ignore_ascii_case(unit)) else {
            return Err(refuse(if unit.is_empty() {
                "has no unit"
            } else {
                "has an unknown unit"
            }));
        };

        let fraction = &fraction[..fraction.len().min(18)];
        let divisor = 10_u128.pow(fraction.len() as u32);
        let digits = format!("{whole}{fraction}").parse::<u128>().ok();
        let steps = digits
            .and_then(|digits| digits.checked_mul(worth.into())?.checked_add(divisor / 2))
            .and_then(|scaled| u64::try_from(scaled / divisor).ok())
            .ok_or_else(|| refuse("is far over the limit"))?;
        if steps == 0 && number.contains(|c| ('1'..='9').contains(&c)) {
            return Err(refuse("is too small to tell from zero"));
        }
        Ok(steps)
    }

    /// In the first unit that holds it a whole number of times.
    fn whole(&self, steps: u64) -> String {
        let fits = |worth: u64| worth <= steps.max(1) && steps.is_multiple_of(worth);
        let (unit, worth) = self.units.iter().find(|it| fits(it.1)).unwrap_or(&("", 1));
        format!("{}{unit}", steps / worth)
    }
}

/// `steps / worth` with no trailing zeros, where `worth` is a power of ten.
fn decimal(steps: u128, worth: u64, unit: &str) -> String {
    let (places, worth) = (worth.ilog10() as usize, u128::from(worth));
    let number = format!("{}.{:0places$}", steps / worth, steps % worth);
    format!("{}{unit}", number.trim_end_matches('0').trim_end_matches('.'))
}

/// Reads `250ms`, `2.5s` or `1h`. A number with no unit is an error.
pub fn parse_duration(text: &str) -> Result<Duration, InputError> {
    TIME.parse(text).map(Duration::from_nanos)
}

/// About three figures: `4.2 ms`, `57 ms`, `1.45 s`, `93.0 s`.
pub fn format_measured(duration: Duration) -> String {
    let seconds = duration.as_secs_f64();
    match duration.as_micros() {
        0 => "0 ms".into(),
        1..9_950 => format!("{:.1} ms", seconds * 1e3),
        9_950..999_500 => format!("{:.0} ms", seconds * 1e3),
        999_500..9_995_000 => format!("{seconds:.2} s"),
        _ => format!("{seconds:.1} s"),
    }
}

/// Prints a duration exactly, as [`parse_duration`] reads it.
pub fn format_duration(duration: Duration) -> String {
    let nanos = duration.as_nanos();
    match u64::try_from(nanos) {
        Ok(1..SECOND) => decimal(nanos, MILLISECOND, "ms"),
        Ok(nanos @ SECOND..) if nanos.is_multiple_of(SECOND) => TIME.whole(nanos),
        _ => decimal(nanos, SECOND, "s"),
    }
}

pub(crate) fn parse_count(text: &str) -> Result<u64, InputError> {
    text.trim().parse().map_err(|_| {
        InputError::new(format!("{} is not a whole number from 0 to 2^64 - 1", excerpt(text)))
    })
}

impl FromStr for Span {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        if !text.trim_end().ends_with(['E', 'e']) {
            return parse_duration(text).map(Self::Fixed);
        }
        let thousandths = u32::try_from(ELECTIONS.parse(text)?).map_err(|_| {
            InputError::new(format!("the duration {} is far over the limit", excerpt(text)))
        })?;
        Ok(Self::Elections { thousandths })
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match *self {
            Self::Fixed(duration) => format_duration(duration),
            Self::Elections { thousandths } => decimal(thousandths.into(), 1000, "E"),
        })
    }
}

/// A percentage, which may be over 100.
pub(crate) fn parse_per_million(text: &str) -> Result<u64, InputError> {
    SHARE.parse(text)
}

impl FromStr for Share {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        match u32::try_from(parse_per_million(text)?) {
            Ok(per_million @ ..=1_000_000) => Ok(Self { per_million }),
            _ => Err(InputError::new(format!("{} is more than 100%", excerpt(text)))),
        }
    }
}

impl fmt::Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&decimal(self.per_million.into(), 10_000, "%"))
    }
}

impl FromStr for Bandwidth {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let bits_per_second = BANDWIDTH.parse(text.trim_end().trim_end_matches("/s"))?;
        let lowest = limits::LOWEST_BANDWIDTH;
        if bits_per_second < lowest.bits_per_second {
            return Err(InputError::new(format!("a bandwidth must be at least {lowest}")));
        }
        Ok(Self { bits_per_second })
    }
}

impl fmt::Display for Bandwidth {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&BANDWIDTH.whole(self.bits_per_second))
    }
}

impl FromStr for Size {
    type Err = InputError;

    /// A bare number is bytes, as in etcd's own flags.
    fn from_str(text: &str) -> Result<Self, InputError> {
        parse_count(text).or_else(|_| SIZE.parse(text)).map(|bytes| Self { bytes })
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&SIZE.whole(self.bytes))
    }
}

impl FromStr for Rate {
    type Err = InputError;

    fn from_str(text: &str) -> Result<Self, InputError> {
        let per_thousand_seconds = if text.trim() == "0" { 0 } else { RATE.parse(text)? };
        Ok(Self { per_thousand_seconds })
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&decimal(self.per_thousand_seconds.into(), 1000, "/s"))
    }
}
