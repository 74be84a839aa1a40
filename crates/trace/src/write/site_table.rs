//! Numbers for the call sites of one output.

use std::rc::Rc;

use mpirage_mpi::{Site, SourceLine, World};
use rustc_hash::FxHashMap;

/// Sites count from 1 in the order in which they are met. Those of one source line share a number.
#[derive(Default)]
pub struct SiteTable {
    pub lines: Vec<Rc<SourceLine>>,
    by_site: FxHashMap<Site, Option<u32>>,
    by_line: FxHashMap<Rc<SourceLine>, u32>,
}

impl SiteTable {
    #[inline]
    pub fn number(&mut self, world: &World, site: Site) -> Option<u32> {
        if site == Site::UNKNOWN {
            return None;
        }
        self.by_site.get(&site).copied().unwrap_or_else(|| self.add(world, site))
    }

    #[cold]
    fn add(&mut self, world: &World, site: Site) -> Option<u32> {
        *self.by_site.entry(site).or_insert_with(|| {
            let number =
                self.by_line.entry(world.sites()?.locate(site)?).or_insert_with_key(|line| {
                    self.lines.push(line.clone());
                    self.lines.len() as u32
                });
            Some(*number)
        })
    }

    pub fn line(&self, number: u32) -> &SourceLine {
        &self.lines[number as usize - 1]
    }
}
