//! Clusters written as the number of voters in each site: `3`, `2+2+1`.

use crate::input_error::excerpt;
use crate::scenario::Cluster;
use crate::topology::Node;
use crate::units::parse_count;
use crate::{InputError, Name, Topology, limits};

impl Cluster {
    /// The voters in each site. `None` if the text is no shorthand at all, and so may be a path.
    pub fn parse_shorthand(text: &str) -> Option<Result<Vec<usize>, InputError>> {
        let in_alphabet = |c: char| c.is_ascii_digit() || c == '+' || c.is_whitespace();
        (!text.trim().is_empty() && text.chars().all(in_alphabet)).then(|| site_sizes(text))
    }
}

fn site_sizes(text: &str) -> Result<Vec<usize>, InputError> {
    let size = |part: &str| match parse_count(part) {
        Ok(size @ 1..) => limits::at_most("members", size, limits::MEMBERS as u64),
        _ => Err(InputError::new(format!("{} is not a cluster", excerpt(text.trim())))
            .with_help("give each site's voters, at least one, as in `3` or `2+2+1`")),
    };
    let sizes = text.split('+').map(|part| Ok(size(part)? as usize));
    let sizes = sizes.collect::<Result<Vec<_>, InputError>>()?;
    limits::at_most("members", sizes.iter().sum(), limits::MEMBERS)?;
    Ok(sizes)
}

impl Topology {
    /// `[2, 1]` gives `a1` and `a2` in site `a`, and `b1` in site `b`.
    pub fn shorthand(voters_by_site: &[usize]) -> Self {
        let mut topology = Self::default();
        for (index, &voters) in voters_by_site.iter().enumerate() {
            let site = Name::from(site_letters(index));
            for number in 1..=voters {
                let node = Node { site: Some(site.clone()), ..Node::default() };
                topology.nodes.insert(format!("{site}{number}").into(), node);
            }
        }
        topology
    }
}

/// `a` to `z`, then `aa`, `ab` and so on.
fn site_letters(index: usize) -> String {
    let mut letters = if index < 26 { String::new() } else { site_letters(index / 26 - 1) };
    letters.push(char::from(b'a' + (index % 26) as u8));
    letters
}
