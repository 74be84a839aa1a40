//! Hosts, stored as runs of identical ones.

use std::collections::BTreeMap;

use mpirage_base::limits::HOSTS;
use mpirage_base::{Bandwidth, Diagnostic, Result, Speed};

use crate::names::{NameIndex, Names};
use crate::radical::too_many_hosts;
use crate::zone::ZoneId;

/// Hosts are numbered from 0 in the order of their declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostId(pub u32);

impl HostId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Host {
    /// Of one core, in the host's initial pstate.
    pub speed: Speed,
    pub cores: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Disk {
    pub read: Bandwidth,
    pub write: Bandwidth,
}

/// Hosts with consecutive ids that differ only by name.
#[derive(Clone, Debug)]
pub(crate) struct HostRun {
    pub first: HostId,
    pub names: Names,
    pub zone: ZoneId,
    pub host: Host,
    /// Before any adjustment.
    pub stated_speed: Speed,
    pub properties: BTreeMap<String, String>,
    pub disks: Vec<Disk>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Hosts {
    pub runs: Vec<HostRun>,
    pub index: NameIndex,
    pub count: u32,
}

impl Hosts {
    /// `run.first` must be the next free id.
    pub fn add(&mut self, run: HostRun) -> Result<()> {
        if run.names.len() > HOSTS - self.count {
            return Err(too_many_hosts("this platform"));
        }
        self.index.insert(&run.names, self.count, 1).map_err(|name| declared_twice(&name))?;
        self.count += run.names.len();
        self.runs.push(run);
        Ok(())
    }

    #[inline]
    pub fn position(&self, host: HostId) -> usize {
        self.runs.partition_point(|run| run.first <= host) - 1
    }

    #[inline]
    pub fn run(&self, host: HostId) -> &HostRun {
        &self.runs[self.position(host)]
    }
}

pub(crate) fn declared_twice(name: &str) -> Diagnostic {
    Diagnostic::new(format!("the name `{name}` is declared twice"))
        .help("rename one of the two, or remove it")
}
