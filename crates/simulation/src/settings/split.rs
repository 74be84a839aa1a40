//! The text of one `--cfg`, which may hold several settings.

use mpirage_base::{Diagnostic, Result};

use super::Settings;

const SEPARATORS: [char; 4] = [',', ' ', '\t', '\n'];
/// The keys that have no `/`.
const BARE_KEYS: [&str; 5] = ["tracing", "path", "plugin", "model-check", "help-nostop"];

impl Settings {
    /// Gives the keys and values. As in SimGrid, a comma or a blank separates settings, but only
    /// before the next `key:`, so that a value may hold either.
    pub fn split(text: &str) -> Result<Vec<(String, String)>> {
        let mut settings: Vec<String> = Vec::new();
        for word in text.trim_start().split_inclusive(SEPARATORS) {
            match settings.last_mut() {
                Some(setting) if !starts_setting(word) => setting.push_str(word),
                _ => settings.push(word.into()),
            }
        }
        settings.iter().map(|setting| key_and_value(setting.trim_end_matches(SEPARATORS))).collect()
    }
}

fn starts_setting(word: &str) -> bool {
    let key = word.split_once(':').map_or("", |(key, _)| key);
    key.starts_with(char::is_alphabetic) && (key.contains('/') || BARE_KEYS.contains(&key))
}

fn key_and_value(setting: &str) -> Result<(String, String)> {
    let (key, value) = setting.split_once([':', '=']).ok_or_else(|| {
        Diagnostic::usage(format!("the setting `{setting}` has no value"))
            .help("write KEY:VALUE, as in `--cfg smpi/allreduce:rdb`")
    })?;
    Ok((key.into(), value.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_key_after_a_separator_starts_another_setting() {
        let text = "smpi/os:0:1:2; 5:3:4,tracing:yes tracing/comment:run 2, note: slow";
        let expected = [
            ("smpi/os", "0:1:2; 5:3:4"),
            ("tracing", "yes"),
            ("tracing/comment", "run 2, note: slow"),
        ];
        let expected = expected.map(|(key, value)| (key.into(), value.into()));
        assert_eq!(Settings::split(text).unwrap(), expected);
    }
}
