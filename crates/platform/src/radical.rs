//! The numbers in the names of a cluster's hosts, such as `1-29,58,60`.

use mpirage_base::limits::HOSTS;
use mpirage_base::{Diagnostic, Result};

use crate::text::excerpt;

/// Consecutive numbers, of which `first` has position `index` in the radical.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    pub index: u32,
    pub first: u32,
    pub last: u32,
}

impl Span {
    pub fn len(self) -> u32 {
        self.last - self.first + 1
    }

    /// Cuts the span wherever its numbers gain a digit.
    pub fn by_digit_count(self) -> impl Iterator<Item = Span> {
        let digits = |number: u32| number.checked_ilog10().unwrap_or(0);
        (digits(self.first)..=digits(self.last)).map(move |power| {
            let first = if power == 0 { self.first } else { self.first.max(10u32.pow(power)) };
            let last = 10u32.checked_pow(power + 1).map_or(self.last, |end| self.last.min(end - 1));
            Span { index: self.index + (first - self.first), first, last }
        })
    }
}

/// Never empty.
#[derive(Clone, Debug)]
pub(crate) struct Radical(Vec<Span>);

impl Radical {
    pub fn parse(text: &str) -> Result<Self> {
        let mut spans = Vec::new();
        let mut count = 0;
        for item in text.trim().trim_end_matches(',').split(',') {
            let (first, last) = parse_range(item)?;
            let index = count as u32;
            count = (last - first).saturating_add(count + 1);
            if count > u64::from(HOSTS) {
                return Err(too_many_hosts(&format!("the radical `{}`", excerpt(text))));
            }
            let (Ok(first), Ok(last)) = (first.try_into(), last.try_into()) else {
                return Err(Diagnostic::new(format!("the host number {last} is too large"))
                    .help(format!("number hosts up to {}", u32::MAX)));
            };
            spans.push(Span { index, first, last });
        }
        Ok(Self(spans))
    }

    pub fn spans(&self) -> &[Span] {
        &self.0
    }

    pub fn len(&self) -> u32 {
        self.0.last().map_or(0, |span| span.index + span.len())
    }

    pub fn number(&self, index: u32) -> u32 {
        let span = self.0[self.0.partition_point(|span| span.index <= index) - 1];
        span.first + (index - span.index)
    }
}

fn parse_range(item: &str) -> Result<(u64, u64)> {
    let (first, last) = item.split_once('-').unwrap_or((item, item));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok((first, last)),
        (Ok(first), Ok(last)) => {
            Err(Diagnostic::new(format!("the range `{first}-{last}` runs backwards"))
                .help(format!("write `{last}-{first}`")))
        }
        _ => Err(Diagnostic::new(format!("`{}` is not a number or a range", excerpt(item)))
            .help("a radical lists host numbers, as in `0-15,20,32-63`")),
    }
}

/// `subject` is what asks for them, as in "this cluster".
pub(crate) fn too_many_hosts(subject: &str) -> Diagnostic {
    Diagnostic::new(format!("{subject} goes past the limit of {HOSTS} hosts"))
        .help("use fewer hosts, with more cores each")
}
