//! The values that settings take.

use std::path::{self, Path, PathBuf};
use std::time::Duration;

use mpirage_base::{Bytes, Diagnostic, Result, Seconds, Speed};
use mpirage_engine::FactorTable;
use mpirage_platform::units;
use mpirage_trace::TimelineOptions;

use crate::{Hosting, SharedMalloc};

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

fn positive(number: f64) -> Result<f64> {
    if number > 0.0 { Ok(number) } else { Err(Diagnostic::new("the value must be above 0")) }
}

/// A size, where a bare number counts `unit` bytes.
pub(super) fn positive_size(text: &str, unit: f64) -> Result<Bytes> {
    let size = amount(text).map(|count| Bytes((count * unit) as u64)).or(units::size(text))?;
    positive(size.0 as f64).map(|_| size)
}

pub(super) fn decimals(text: &str) -> Result<u32> {
    let most = TimelineOptions::MOST_DECIMALS;
    let decimals = text.parse().ok().filter(|&decimals| decimals <= most);
    decimals
        .ok_or_else(|| Diagnostic::new(format!("`{text}` is not a whole number from 0 to {most}")))
}

/// A program may change its working folder before the file is used.
pub(super) fn absolute(text: &str) -> Result<PathBuf> {
    path::absolute(text).map_err(|error| Diagnostic::io(Path::new(text), "find it", &error))
}

pub(super) fn bandwidth_factors(text: &str) -> Result<FactorTable> {
    let table: FactorTable = text.parse()?;
    match table.has_zero() {
        true => Err(Diagnostic::new("with a factor of 0, a message would never arrive")),
        false => Ok(table),
    }
}

pub(super) fn core_share(text: &str) -> Result<f64> {
    amount(text).and_then(positive)
}

pub(super) fn host_speed(text: &str) -> Result<Option<Speed>> {
    (!text.eq_ignore_ascii_case("auto")).then(|| units::speed(text)).transpose()
}

/// SimGrid documents -1 as infinity, but drops no burst with it.
pub(super) fn least_burst(text: &str) -> Result<Seconds> {
    let is_negative = text.parse().is_ok_and(|seconds: f64| seconds < 0.0);
    if is_negative { Ok(Seconds::ZERO) } else { units::time(text) }
}

pub(super) fn shared_malloc(text: &str) -> Result<SharedMalloc> {
    use SharedMalloc::{Global, Local, Off};
    let by_switch = boolean(text).map(|is_on| if is_on { Global } else { Off });
    by_switch.or_else(|_| choice(text, &[("global", Global), ("local", Local), ("no", Off)]))
}

pub(super) fn shared_from(text: &str) -> Result<Option<Bytes>> {
    units::size(text).map(|size| (size > Bytes::ZERO).then_some(size))
}

pub(super) fn hosting(text: &str) -> Result<Hosting> {
    use Hosting::{Auto, Coroutines, Processes};
    choice(text, &[("auto", Auto), ("coroutines", Coroutines), ("processes", Processes)])
}

pub(super) fn real_time(text: &str) -> Result<Duration> {
    Duration::try_from_secs_f64(units::time(text)?.0)
        .map_err(|_| Diagnostic::new("the time is too long"))
}
