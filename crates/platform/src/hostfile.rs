//! Hostfiles, as SimGrid, MPICH and Open MPI write them.

use std::cell::OnceCell;
use std::path::Path;

use mpirage_base::limits::LINE_BYTES;
use mpirage_base::{Diagnostic, Location, Result};

use crate::names::NameIndex;
use crate::text::{self, excerpt};
use crate::{HostId, Platform, units};

/// Each line's host and slots. Never empty.
#[derive(Clone, Debug)]
pub struct Hostfile(pub(crate) Vec<(HostId, u32)>);

impl Hostfile {
    pub fn read(path: &Path, platform: &Platform) -> Result<Self> {
        Self::parse(&text::read(path, "hostfile")?, path, platform)
    }

    /// The one with the highest id.
    pub fn last_host(&self) -> HostId {
        self.0.iter().map(|&(host, _)| host).fold(HostId(0), HostId::max)
    }

    /// `path` names the text in messages.
    pub fn parse(text: &str, path: &Path, platform: &Platform) -> Result<Self> {
        let reader = Reader { platform, lower_case: OnceCell::new() };
        let mut lines = Vec::new();
        for (number, line) in text::lines(text).filter(|(_, line)| !line.starts_with('#')) {
            lines.push(
                reader.read(line).map_err(|error| error.or_at(Location::line(path, number)))?,
            );
        }
        if lines.is_empty() {
            return Err(Diagnostic::at(Location::line(path, 1), "this hostfile names no host")
                .help(format!(
                    "write one host a line, such as `{}`",
                    platform.host_name(HostId(0))
                )));
        }
        Ok(Self(lines))
    }
}

struct Reader<'a> {
    platform: &'a Platform,
    /// `None` if some hosts differ only in letter case.
    lower_case: OnceCell<Option<NameIndex>>,
}

impl Reader<'_> {
    fn read(&self, line: &str) -> Result<(HostId, u32)> {
        if line.len() > LINE_BYTES {
            return Err(Diagnostic::new(format!(
                "this line goes past the limit of {LINE_BYTES} bytes"
            ))
            .help("write one host a line"));
        }
        // A name may hold blanks, colons and the like, so a line that is one wins.
        if let Some(host) = self.platform.find_host(line) {
            return Ok((host, 1));
        }
        let (name, slots) = cut_options(line.split('#').next().unwrap_or_default())?;
        if let Some(host) = self.find(name) {
            return Ok((host, slots.unwrap_or(1)));
        }
        let (name, count) = name.rsplit_once(':').ok_or_else(|| self.unknown(name))?;
        let host = self.find(name.trim_end()).ok_or_else(|| self.unknown(name.trim_end()))?;
        match (units::count(count, "slots")?, slots) {
            (count, Some(slots)) if count != slots => {
                Err(Diagnostic::new(format!("this line gives both {count} and {slots} slots"))
                    .help("keep one of the two"))
            }
            (count, _) => Ok((host, count)),
        }
    }

    fn find(&self, name: &str) -> Option<HostId> {
        self.platform.find_host(name).or_else(|| {
            let index = self.lower_case.get_or_init(|| lower_case_index(self.platform));
            index.as_ref()?.find(&name.to_lowercase()).map(HostId)
        })
    }

    fn unknown(&self, name: &str) -> Diagnostic {
        let error = self.platform.unknown_host(name);
        match name.split_once([' ', '\t', ',']) {
            Some((first, _)) if self.find(first).is_some() => {
                error.help(format!("write one host a line, as `{first}` or `{first} slots=4`"))
            }
            _ => error,
        }
    }
}

/// Takes the `key=value` words off the end of a line, and gives the slots that they state.
fn cut_options(line: &str) -> Result<(&str, Option<u32>)> {
    let (mut rest, mut slots, mut most) = (line.trim_end(), None, None);
    while let Some((before, value)) = rest.rsplit_once('=')
        && let Some((name, key)) = before.trim_end().rsplit_once(char::is_whitespace)
    {
        match key.to_lowercase().replace('-', "_").as_str() {
            "slots" | "cpu" | "count" => slots = Some(units::count(value, "slots")?),
            "max_slots" => most = Some(units::count(value, "slots")?),
            // How to reach a real host.
            "ifhn" | "user" | "port" => {}
            _ => {
                let error = Diagnostic::new(format!("unknown option `{}`", excerpt(key)));
                return Err(error.suggest(key, ["slots", "max_slots"], "write `HOST slots=4`"));
            }
        }
        rest = name.trim_end();
    }
    Ok((rest, slots.or(most)))
}

fn lower_case_index(platform: &Platform) -> Option<NameIndex> {
    let mut index = NameIndex::default();
    for run in &platform.hosts.runs {
        index.insert(&run.names.map(|part, _| part.to_lowercase()), run.first.0, 1).ok()?;
    }
    index.clash().is_none().then_some(index)
}

impl Platform {
    pub(crate) fn unknown_host(&self, name: &str) -> Diagnostic {
        let [first, last] = [0, self.hosts.count.saturating_sub(1)].map(HostId);
        let range = match self.hosts.count {
            0 => "declare it".to_owned(),
            _ => format!(
                "its hosts go from `{}` to `{}`",
                self.host_name(first),
                self.host_name(last)
            ),
        };
        // A number past the end of a cluster is no misspelling of another number.
        let digits = |name: &str| name.replace(|letter: char| !letter.is_ascii_digit(), "");
        let mut known = self.hosts.index.candidates(name);
        let number = digits(name);
        known.retain(|known| {
            digits(known).trim_start_matches('0') == number.trim_start_matches('0')
        });
        let error = Diagnostic::new(format!("the platform has no host `{}`", excerpt(name)));
        error.suggest(name, known, range)
    }
}
