//! `smpi/comp-adjustment-file`: by how much to speed up the computation between two calls.
//!
//! After a header line, each row is `"file:line:file:line",ratio`. Files are compared by their
//! last component, since a compiler may record another path to them.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use mpirage_base::{Diagnostic, Location, Result};
use mpirage_mpi::{Call, Site, Sites};
use rustc_hash::FxHashMap;

type Line = (String, u32);

pub struct Adjustments {
    by_lines: FxHashMap<[Line; 2], f64>,
    by_sites: RefCell<FxHashMap<[Site; 2], Option<f64>>>,
    sites: Rc<dyn Sites>,
}

fn line(file: &str, number: u32) -> Line {
    (file.trim().rsplit('/').next().unwrap_or_default().to_owned(), number)
}

fn read_row(row: &csv::StringRecord) -> Result<([Line; 2], f64), &'static str> {
    const SHAPE: &str = "a row must be \"file:line:file:line\",ratio";
    let [calls, ratio] = row.iter().collect::<Vec<_>>()[..] else { return Err(SHAPE) };
    let [from_file, from, to_file, to] = calls.trim_matches('"').split(':').collect::<Vec<_>>()[..]
    else {
        return Err(SHAPE);
    };
    let number = |text: &str| text.trim().parse().or(Err("a line must be a whole number"));
    let ratio = ratio
        .trim_matches('"')
        .parse()
        .ok()
        .filter(|&ratio: &f64| ratio.is_normal() && ratio > 0.0);
    let lines = [line(from_file, number(from)?), line(to_file, number(to)?)];
    Ok((lines, ratio.ok_or("a ratio must be a positive number")?))
}

impl Adjustments {
    pub fn read(path: &Path, sites: Rc<dyn Sites>) -> Result<Self> {
        let unreadable = |error: csv::Error| Diagnostic::io(path, "read", &error.into());
        let mut format = csv::ReaderBuilder::new();
        format.has_headers(false).flexible(true).trim(csv::Trim::All);
        let mut by_lines = FxHashMap::default();
        for (number, row) in format.from_path(path).map_err(unreadable)?.records().enumerate() {
            let row = row.map_err(unreadable)?;
            match read_row(&row) {
                Ok((lines, ratio)) => _ = by_lines.insert(lines, ratio),
                Err(_) if number == 0 && row.get(1).is_none_or(|it| it.parse::<f64>().is_err()) => {
                }
                Err(_) if row.iter().all(str::is_empty) => {}
                Err(cause) => {
                    let at = Location::line(path, row.position().map_or(0, csv::Position::line));
                    return Err(
                        Diagnostic::at(at, cause).help("write it as \"heat.c:40:heat.c:52\",2.5")
                    );
                }
            }
        }
        Ok(Self { by_lines, by_sites: RefCell::default(), sites })
    }

    /// Speeds `call` up if it is the computation that led from the call at `last` to `site`.
    pub fn apply(&self, call: &mut Call, last: &mut Site, site: Site) {
        match call {
            Call::Compute { flops, .. } => flops.0 /= self.ratio([*last, site]),
            Call::ReadClock { .. } => {}
            _ => *last = site,
        }
    }

    pub fn went_unused(&self) -> bool {
        self.by_sites.borrow().values().all(Option::is_none)
    }

    fn ratio(&self, sites: [Site; 2]) -> f64 {
        let locate = |site| self.sites.locate(site).map(|found| line(&found.file, found.line));
        let look_up = || self.by_lines.get(&[locate(sites[0])?, locate(sites[1])?]).copied();
        self.by_sites.borrow_mut().entry(sites).or_insert_with(look_up).unwrap_or(1.0)
    }
}
