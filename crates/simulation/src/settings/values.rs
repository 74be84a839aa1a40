//! The values that settings take.

use mpirage_base::{Bytes, Diagnostic, Result};
use mpirage_platform::units;

/// The value that goes with the name `text`, in any letter case.
pub(super) fn choice<T: Copy>(text: &str, choices: &[(&str, T)]) -> Result<T> {
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    found.map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        unsupported(text, &names)
    })
}

pub(super) fn unsupported(text: &str, names: &[&str]) -> Diagnostic {
    let otherwise = format!("mpirage supports `{}`", names.join("`, `"));
    Diagnostic::new(format!("`{text}` is not supported")).suggest(text, names, otherwise)
}

pub(super) fn boolean(text: &str) -> Result<bool> {
    match text.to_lowercase().as_str() {
        "yes" | "on" | "true" | "1" => Ok(true),
        "no" | "off" | "false" | "0" => Ok(false),
        _ => Err(Diagnostic::new(format!("`{text}` is neither `yes` nor `no`"))),
    }
}

/// A finite number that is not negative.
pub(super) fn amount(text: &str) -> Result<f64> {
    let number = text.parse().ok().filter(|number: &f64| number.is_finite() && *number >= 0.0);
    number.ok_or_else(|| Diagnostic::new(format!("`{text}` is not a number of 0 or more")))
}

pub(super) fn positive(number: f64) -> Result<f64> {
    if number > 0.0 { Ok(number) } else { Err(Diagnostic::new("the value must be above 0")) }
}

/// A size, where a bare number counts `unit` bytes.
pub(super) fn positive_size(text: &str, unit: f64) -> Result<Bytes> {
    let size = amount(text).map(|count| Bytes((count * unit) as u64)).or(units::size(text))?;
    positive(size.0 as f64).map(|_| size)
}
