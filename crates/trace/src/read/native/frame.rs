//! The lines of our traces that belong to no rank: the version, the rank count, the call sites and
//! the end mark.

use mpirage_base::{Diagnostic, Result, limits};
use mpirage_mpi::{Site, SourceLine};

use crate::read::fields::{Fields, Word};
use crate::syntax::{MAGIC, VERSION};

#[derive(Default)]
pub struct Frame {
    ranks: u32,
    sites: Vec<SourceLine>,
    ended: bool,
}

impl Frame {
    /// Whether a file that starts with this line is one of ours.
    pub fn opens(line: &[u8]) -> bool {
        Fields(line).optional("format").is_some_and(|word| word.is(MAGIC))
    }

    pub fn ranks(&self) -> u32 {
        self.ranks
    }

    pub fn site(&self, site: Site) -> Option<&SourceLine> {
        self.sites.get(site.index().checked_sub(1)?)
    }

    /// The rank count, if an action may stand here.
    #[inline]
    pub fn ranks_so_far(&self) -> Result<u32> {
        self.check_open()?;
        if self.ranks == 0 {
            return Err(Diagnostic::new("the rank count must come before the actions")
                .help("add a line such as `ranks 4` after the first"));
        }
        Ok(self.ranks)
    }

    #[inline]
    fn check_open(&self) -> Result<()> {
        match self.ended {
            true => Err(Diagnostic::new("this line comes after the trace's `end`")
                .help("keep each run's trace in a file of its own")),
            false => Ok(()),
        }
    }

    pub fn check_end(&self) -> Result<()> {
        match self.ended {
            true => Ok(()),
            false => Err(Diagnostic::new("the trace is cut short: it has no `end` line")
                .help("record or copy it again")),
        }
    }

    pub fn read(&mut self, first: &[u8], mut fields: Fields<'_>) -> Result<()> {
        self.check_open()?;
        let keyword = Word { text: first, what: "first word" };
        if keyword.is(MAGIC) {
            check_version(fields.required("version")?)
        } else if keyword.is("ranks") && self.ranks == 0 {
            self.read_ranks(fields.required("rank count")?)
        } else if keyword.is("site") {
            self.read_site(fields)
        } else if keyword.is("end") {
            self.ranks_so_far()?;
            self.ended = true;
            Ok(())
        } else {
            let help = "start the line with a rank, `site` or `end`; is the trace cut short?";
            Err(keyword.wrong("is not expected here", help))
        }
    }

    fn read_ranks(&mut self, count: Word<'_>) -> Result<()> {
        self.ranks = count.below(limits::RANKS + 1).unwrap_or(0);
        match self.ranks {
            0 => Err(count.wrong("is out of range", format!("the limit is {}", limits::RANKS))),
            _ => Ok(()),
        }
    }

    fn read_site(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let (number, next) = (fields.required("site number")?, self.sites.len() as u64 + 1);
        if number.count()? != next {
            return Err(number.wrong("is out of turn", format!("the next site is {next}")));
        }
        let line = fields.required("line number")?.below(u32::MAX)?;
        let mut names = serde_json::Deserializer::from_slice(fields.0).into_iter::<String>();
        let (Some(Ok(function)), Some(Ok(file))) = (names.next(), names.next()) else {
            return Err(Diagnostic::new("this site lacks its function or its file")
                .help(r#"write both as JSON strings, as in `site 1 42 "main" "heat.c"`"#));
        };
        self.sites.push(SourceLine { function, file, line });
        Ok(())
    }
}

fn check_version(version: Word<'_>) -> Result<()> {
    if version.count()? == VERSION {
        return Ok(());
    }
    let help = format!("this mpirage reads version {VERSION}: use the one that wrote the trace");
    Err(version.wrong("is unknown", help))
}
