//! Corrections of latency and bandwidth that depend on a message's size.

use std::str::FromStr;

use mpirage_base::{Bytes, Diagnostic, Result};
use serde::{Deserialize, Serialize};

/// A factor for each range of sizes, written `threshold:factor;…` or as one bare number.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FactorTable {
    /// Applies to sizes at or below every threshold.
    base: f64,
    /// In ascending order of threshold.
    steps: Vec<(Bytes, f64)>,
}

impl FactorTable {
    pub fn constant(factor: f64) -> Self {
        Self { base: factor, steps: Vec::new() }
    }

    pub(crate) fn stepped(steps: impl IntoIterator<Item = (Bytes, f64)>) -> Self {
        let mut steps: Vec<_> = steps.into_iter().collect();
        steps.sort_by_key(|&(threshold, _)| threshold);
        Self { base: 1.0, steps }
    }

    /// The factor of the largest threshold strictly below `size`.
    #[inline]
    pub fn at(&self, size: Bytes) -> f64 {
        let below = self.steps.partition_point(|&(threshold, _)| threshold < size);
        below.checked_sub(1).map_or(self.base, |step| self.steps[step].1)
    }

    /// Whether some size has a factor of 0, which makes sense for latency but not for bandwidth.
    pub fn has_zero(&self) -> bool {
        self.base == 0.0 || self.steps.iter().any(|&(_, factor)| factor == 0.0)
    }
}

impl FromStr for FactorTable {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self> {
        if !text.contains(':') {
            return amount(text, "factor").map(Self::constant);
        }
        let steps = text.split(';').filter(|step| !step.trim().is_empty()).map(|step| {
            let (size, factor) = step.split_once(':').ok_or_else(|| malformed(step, "entry"))?;
            Ok((Bytes(amount(size, "size")? as u64), amount(factor, "factor")?))
        });
        steps.collect::<Result<Vec<_>>>().map(Self::stepped)
    }
}

fn amount(text: &str, what: &str) -> Result<f64> {
    let value = text.trim().parse().ok().filter(|value: &f64| value.is_finite() && *value >= 0.0);
    value.ok_or_else(|| malformed(text, what))
}

fn malformed(text: &str, what: &str) -> Diagnostic {
    Diagnostic::new(format!("`{}` is not a valid {what} in a table of factors", text.trim()))
        .help("write one number, or `size:factor;size:factor`, with no negative numbers")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_largest_threshold_strictly_below_the_size_applies() {
        let table: FactorTable = "1000:3; 10:2;".parse().unwrap();
        let factors = [0, 10, 11, 1000, 1001].map(|size| table.at(Bytes(size)));
        assert_eq!(factors, [1.0, 1.0, 2.0, 2.0, 3.0]);
    }

    #[test]
    fn a_bare_number_applies_to_every_size() {
        assert_eq!("0.97".parse::<FactorTable>().unwrap().at(Bytes::ZERO), 0.97);
    }

    #[test]
    fn malformed_tables_are_refused() {
        for text in ["", "fast", "-1", "nan", "inf", "0:1;5", "0:1:2", "-5:1"] {
            assert!(text.parse::<FactorTable>().is_err(), "{text}");
        }
    }
}
