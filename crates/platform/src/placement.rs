use crate::{HostId, Platform};
use mpirage_base::{Diagnostic, Result};
use std::path::Path;
#[derive(Clone, Debug)]
pub struct Hostfile(Vec<HostId>);
impl Hostfile {
    pub fn read(path: &Path, platform: &Platform) -> Result<Self> {
        let text = std::fs::read_to_string(path)
            .map_err(|error| Diagnostic::io(path, "read this hostfile", &error))?;
        text.split_whitespace()
            .map(|name| platform.find_host(name).ok_or_else(|| Diagnostic::new("unknown host")))
            .collect::<Result<_>>()
            .map(Self)
    }
}
/// Which host runs each rank. Every order starts again when it runs out of slots.
#[derive(Clone, Debug)]
pub enum Placement {
    /// Hosts fill core by core, in natural order.
    ByCore,
    /// One rank a host, sorted by name as bytes: what `smpirun` does.
    ByName,
    Hostfile(Hostfile),
}
impl Placement {
    /// How many ranks fit before the order starts again: the default rank count.
    pub fn slots(&self, platform: &Platform) -> u64 {
        match self {
            Self::Hostfile(file) => file.0.len() as u64,
            _ => platform.host_count() as u64,
        }
    }
    /// The host of each rank.
    pub fn place(&self, platform: &Platform, ranks: u32) -> Vec<HostId> {
        let count = platform.host_count() as u32;
        (0..ranks)
            .map(|rank| match self {
                Self::Hostfile(file) => file.0[rank as usize % file.0.len()],
                Self::ByName => HostId(rank % count),
                Self::ByCore => HostId(rank / platform.host(HostId(0)).cores % count),
            })
            .collect()
    }
}
