//! `<trace>`, `<trace_connect>` and the attributes that name profile files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use mpirage_base::{Diagnostic, Result};

use super::Loader;
use super::element::Element;
use crate::host::declared_twice;
use crate::profile::Pattern;
use crate::text::{self, excerpt};
use crate::{HostId, LinkId, Profile, ProfileTarget};

#[derive(Clone, Copy)]
enum Kind {
    Host(fn(HostId) -> ProfileTarget),
    Link(fn(LinkId) -> ProfileTarget),
}

const KINDS: [(&str, Kind); 5] = [
    ("HOST_AVAIL", Kind::Host(ProfileTarget::HostState)),
    ("SPEED", Kind::Host(ProfileTarget::HostSpeed)),
    ("LINK_AVAIL", Kind::Link(ProfileTarget::LinkState)),
    ("BANDWIDTH", Kind::Link(ProfileTarget::LinkBandwidth)),
    ("LATENCY", Kind::Link(ProfileTarget::LinkLatency)),
];

impl<'a> Loader<'a> {
    pub(super) fn add_trace(&mut self, element: Element<'a>) -> Result<()> {
        let period = element.optional("periodicity", crate::profile::number)?;
        let pattern = match element.optional("file", |name| self.read_profile(name))? {
            Some(pattern) => pattern,
            None => {
                let (path, line) = (&self.platform.path, element.text_line());
                Arc::new(Pattern::parse(&element.text(), path, line, period)?)
            }
        };
        let id = element.require("id")?;
        self.traces.insert(id, pattern).map_or(Ok(()), |_| Err(declared_twice(id)))
    }

    pub(super) fn connect_trace(&mut self, element: Element) -> Result<()> {
        let pattern = element.parse("trace", |name| {
            self.traces.get(name).cloned().ok_or_else(|| {
                let error = Diagnostic::new(format!("trace `{}` is not declared", excerpt(name)));
                error.suggest(name, self.traces.keys(), "declare it with <trace>")
            })
        })?;
        let targets = match element.choose("kind", &KINDS)? {
            Kind::Host(target) => [target(element.parse("element", |it| self.find_host(it))?); 2],
            Kind::Link(target) => element.parse("element", |it| self.find_link(it))?.map(target),
        };
        self.attach(element, &pattern, &targets)
    }

    /// Gives `targets` the profile in the file that `attribute` names, if it names one.
    pub(super) fn attach_file(
        &mut self,
        element: Element,
        attribute: &str,
        targets: &[ProfileTarget],
    ) -> Result<()> {
        let pattern = element.optional(attribute, |name| self.read_profile(name))?;
        pattern.map_or(Ok(()), |pattern| self.attach(element, &pattern, targets))
    }

    /// A target that is listed twice in a row counts once.
    fn attach(
        &mut self,
        element: Element,
        pattern: &Arc<Pattern>,
        targets: &[ProfileTarget],
    ) -> Result<()> {
        let seed = self.platform.profiles.len() as u64;
        for target in targets.chunk_by(PartialEq::eq).map(|alike| alike[0]) {
            if let Some(line) = self.profiled.insert(target, element.line()) {
                let cause = format!("this repeats a profile that line {line} sets");
                return Err(element.error(cause).help("remove one of the two"));
            }
            self.platform.profiles.push(Profile::new(target, pattern.clone(), seed)?);
        }
        Ok(())
    }

    fn read_profile(&mut self, name: &str) -> Result<Arc<Pattern>> {
        let path = self.locate(name)?;
        if let Some(pattern) = self.profile_files.get(&path) {
            return Ok(pattern.clone());
        }
        let pattern = Arc::new(Pattern::parse(&text::read(&path, "profile")?, &path, 1, None)?);
        self.platform.profile_files.push(path.clone());
        self.profile_files.insert(path, pattern.clone());
        Ok(pattern)
    }

    fn locate(&self, name: &str) -> Result<PathBuf> {
        let beside = self.platform.path.parent().unwrap_or(Path::new(""));
        let setting = self.platform.config.iter().find(|it| it.key.eq_ignore_ascii_case("path"));
        let listed = setting.map(|setting| Path::new(&setting.value));
        let folders =
            [Some(beside), self.search, listed, Some(Path::new(""))].into_iter().flatten();
        folders.map(|folder| folder.join(name)).find(|path| path.is_file()).ok_or_else(|| {
            Diagnostic::new(format!("cannot find the profile `{}`", excerpt(name)))
                .help("give its path from the folder of the platform file")
        })
    }
}
