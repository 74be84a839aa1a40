//! Quantities as people write them: `1Gf`, `100 Gbps`, `100Gb/s`, `1us`.
//!
//! Invariant: letter case is ignored only where it cannot change the value. `100gbps` is refused,
//! since it may mean bits or bytes.

use mpirage_base::{Bandwidth, Bytes, Diagnostic, Result, Seconds, Speed};

use crate::text::excerpt;

const PREFIXES: [(&str, &str); 8] = [
    ("k", "kilo"),
    ("m", "mega"),
    ("g", "giga"),
    ("t", "tera"),
    ("p", "peta"),
    ("e", "exa"),
    ("z", "zeta"),
    ("y", "yotta"),
];

/// A positive bandwidth. A bare number is in bytes per second.
pub fn bandwidth(text: &str) -> Result<Bandwidth> {
    let rate = bandwidth_or_zero(text)?;
    positive(rate.0, text, "bandwidth", "100Gbps").map(Bandwidth)
}

/// As [`bandwidth`], for attributes where 0 means that the link is absent.
pub(crate) fn bandwidth_or_zero(text: &str) -> Result<Bandwidth> {
    let help = "write a number and a unit, such as `100Gbps` (bits) or `12.5GBps` (bytes)";
    let scale = |unit: &str| {
        let amount = ["/sec", "/s", "ps"].iter().find_map(|per| strip_suffix_any_case(unit, per));
        amount.map_or(Ok(None), |amount| byte_scale(amount, unit))
    };
    quantity(text, "bandwidth", help, scale).map(Bandwidth)
}

/// A size. A bare number is in bytes.
pub fn size(text: &str) -> Result<Bytes> {
    let help = "write a number and a unit, such as `500GiB`";
    quantity(text, "size", help, |unit| byte_scale(unit, unit)).map(|size| Bytes(size as u64))
}

/// A positive speed. A bare number is in flops per second.
pub fn speed(text: &str) -> Result<Speed> {
    positive(speed_or_zero(text)?.0, text, "speed", "10Gf").map(Speed)
}

pub(crate) fn speed_or_zero(text: &str) -> Result<Speed> {
    let scale = |unit: &str| {
        let prefix = ["flop/s", "flops/s", "flops", "flop", "f/s", "f"]
            .iter()
            .find_map(|flops| strip_suffix_any_case(unit, flops));
        Ok(prefix.and_then(|prefix| prefix_scale(prefix, 1000.0)))
    };
    quantity(text, "speed", "write a number and a unit, such as `10Gf`", scale).map(Speed)
}

/// A duration. A bare number is in seconds.
pub fn time(text: &str) -> Result<Seconds> {
    let scale = |unit: &str| {
        Ok(Some(match unit.to_lowercase().as_str() {
            "w" => 7.0 * 86400.0,
            "d" => 86400.0,
            "h" => 3600.0,
            "m" | "min" => 60.0,
            "s" | "sec" => 1.0,
            "ms" | "msec" => 1e-3,
            "us" | "usec" | "\u{b5}s" | "\u{3bc}s" => 1e-6,
            "ns" | "nsec" => 1e-9,
            "ps" => 1e-12,
            _ => return Ok(None),
        }))
    };
    let help = "write a number and one of `s`, `ms`, `us`, `ns`, such as `1.5us`";
    quantity(text, "time", help, scale).map(Seconds)
}

/// A positive whole number of `things`.
pub(crate) fn count(text: &str, things: &str) -> Result<u32> {
    text.trim().parse().ok().filter(|&count| count > 0).ok_or_else(|| {
        Diagnostic::new(format!("`{}` is not a number of {things}", excerpt(text)))
            .help(format!("give a whole number from 1 to {}", u32::MAX))
    })
}

fn quantity(
    text: &str,
    kind: &str,
    help: &str,
    scale: impl Fn(&str) -> Result<Option<f64>>,
) -> Result<f64> {
    let refuse = |why: &str| {
        Diagnostic::new(format!("`{}` is not a {kind}: {why}", excerpt(text))).help(help)
    };
    let (number, unit) =
        split_number(text.trim()).ok_or_else(|| refuse("it does not start with a number"))?;
    let scale = match unit {
        "" => 1.0,
        _ if unit.starts_with(',') => return Err(refuse("the decimal mark is a point")),
        _ => scale(unit)?
            .ok_or_else(|| refuse(&format!("the unit `{}` is unknown", excerpt(unit))))?,
    };
    match number * scale {
        value if value < 0.0 => Err(refuse("it is negative")),
        value if value.is_finite() => Ok(value.abs()),
        _ => Err(refuse("it is too large")),
    }
}

fn positive(value: f64, text: &str, kind: &str, example: &str) -> Result<f64> {
    if value.is_normal() {
        return Ok(value);
    }
    Err(Diagnostic::new(format!("the {kind} `{text}` is zero, so nothing would ever finish"))
        .help(format!("give a positive {kind}, such as `{example}`")))
}

fn split_number(text: &str) -> Option<(f64, &str)> {
    let numeric = |letter: char| letter.is_ascii_digit() || "+-.eE".contains(letter);
    let end = text.find(|letter| !numeric(letter)).unwrap_or(text.len());
    // A last `E` with no exponent is the prefix exa.
    let number = text[..end].strip_suffix(['e', 'E']).unwrap_or(&text[..end]);
    Some((number.parse().ok()?, text[number.len()..].trim_start()))
}

fn strip_suffix_any_case<'a>(text: &'a str, suffix: &str) -> Option<&'a str> {
    let (rest, end) = text.split_at_checked(text.len().checked_sub(suffix.len())?)?;
    end.eq_ignore_ascii_case(suffix).then_some(rest)
}

fn prefix_scale(prefix: &str, base: f64) -> Option<f64> {
    if prefix.is_empty() {
        return Some(1.0);
    }
    let spelt = |name: &str| prefix.eq_ignore_ascii_case(name);
    let position = PREFIXES.iter().position(|(short, long)| spelt(short) || spelt(long))?;
    Some(base.powi(position as i32 + 1))
}

/// Bytes in one `amount`, such as `Gb` or `MiB`, which is the start of `unit`.
fn byte_scale(amount: &str, unit: &str) -> Result<Option<f64>> {
    let words = [("bytes", 1.0), ("byte", 1.0), ("bits", 0.125), ("bit", 0.125)];
    let spelt_out =
        words.iter().find_map(|&(word, bytes)| Some((strip_suffix_any_case(amount, word)?, bytes)));
    let letter = || {
        let bits = amount.strip_suffix('b').map(|prefix| (prefix, 0.125));
        bits.or(amount.strip_suffix('B').map(|prefix| (prefix, 1.0)))
    };
    let Some((prefix, bytes)) = spelt_out.or_else(letter) else { return Ok(None) };
    let scale = match strip_suffix_any_case(prefix, "i") {
        Some(binary) if !binary.is_empty() => prefix_scale(binary, 1024.0),
        _ => prefix_scale(prefix, 1000.0),
    };
    // A writer who gets the case of the other letters wrong may have the `b` wrong too.
    let per_second = &unit[amount.len()..];
    let careless = per_second.contains(char::is_uppercase)
        || prefix.starts_with(|letter: char| letter.is_lowercase() && letter != 'k');
    let in_one_case = !unit.contains(char::is_uppercase) || !unit.contains(char::is_lowercase);
    if scale.is_some() && spelt_out.is_none() && careless && in_one_case {
        let prefix = prefix.to_uppercase().replace('I', "i");
        let per_second = per_second.to_lowercase();
        return Err(Diagnostic::new(format!("the unit `{unit}` may mean bits or bytes")).help(
            format!("write `{prefix}b{per_second}` for bits or `{prefix}B{per_second}` for bytes"),
        ));
    }
    Ok(scale.map(|scale| scale * bytes))
}
