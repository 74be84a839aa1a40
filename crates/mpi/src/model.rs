//! The constants of the MPI library that is modelled.

use std::str::FromStr;

use mpirage_base::{Bandwidth, Bytes, Diagnostic, Result, Seconds};
use serde::{Deserialize, Serialize};

use crate::collective::Selection;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Library {
    Mpich,
    Ompi,
    /// SimGrid's default behaviour.
    Smpi,
}

/// Each field names the `--cfg` key that sets it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// Decides how polls and constructors behave.
    pub library: Library,
    /// `smpi/coll-selector`, and `smpi/bcast` and the like.
    pub collectives: Selection,
    /// `smpi/send-is-detached-thresh`: a smaller send is complete once it is posted.
    pub detached_below: Bytes,
    /// `smpi/async-small-thresh`: a smaller message leaves before its receive is posted.
    pub eager_below: Bytes,
    /// `smpi/os`, `smpi/ois` and `smpi/or`. A host's properties of those names replace them.
    pub overheads: Overheads,
    /// `smpi/test`.
    pub test_cost: Seconds,
    /// `smpi/iprobe`.
    pub probe_cost: Seconds,
    /// `smpi/iprobe-cpu-usage`: the share of a core that a probe takes.
    pub probe_core_share: f64,
    /// `smpi/grow-injected-times`.
    pub polls_grow: bool,
    /// `smpi/wtime`.
    pub clock_cost: Seconds,
    /// `smpi/init`.
    pub init_cost: Seconds,
    /// `smpi/barrier-finalization`.
    pub barrier_in_finalize: bool,
    /// `smpi/barrier-collectives`.
    pub barrier_in_collectives: bool,
    /// `io/bandwidth`: of the file system that all hosts without a disk share.
    pub file_system_bandwidth: Bandwidth,
    /// `io/latency`: of each access to that file system.
    pub file_system_latency: Seconds,
}

impl Model {
    pub fn of(library: Library) -> Self {
        let (detached_below, eager_below, poll_cost) = match library {
            Library::Smpi => (65_536, 0, 1e-4),
            Library::Mpich => (16_384, 16_384, 1e-7),
            Library::Ompi => (65_536, 65_536, 1e-7),
        };
        Self {
            library,
            collectives: Selection::of(library),
            detached_below: Bytes(detached_below),
            eager_below: Bytes(eager_below),
            overheads: Overheads::default(),
            test_cost: Seconds(poll_cost),
            probe_cost: Seconds(poll_cost),
            probe_core_share: 1.0,
            polls_grow: true,
            clock_cost: Seconds(1e-8),
            init_cost: Seconds::ZERO,
            barrier_in_finalize: false,
            barrier_in_collectives: false,
            file_system_bandwidth: Bandwidth(1e10),
            file_system_latency: Seconds(1e-4),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overheads {
    pub send: Overhead,
    pub immediate_send: Overhead,
    pub receive: Overhead,
}

/// The time that a call spends on a message, by size. Written `threshold:fixed:per-byte;…`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Overhead {
    /// The largest threshold first.
    bands: Vec<Band>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Band {
    above: Bytes,
    fixed: Seconds,
    per_byte: Seconds,
}

impl Overhead {
    #[inline]
    pub fn of(&self, size: Bytes) -> Seconds {
        let band = self.bands.iter().find(|band| band.above < size);
        band.map_or(Seconds::ZERO, |band| band.fixed + band.per_byte * size.0 as f64)
    }

    #[inline]
    pub(crate) fn is_free(&self) -> bool {
        self.bands.is_empty()
    }
}

impl FromStr for Overhead {
    type Err = Diagnostic;

    fn from_str(table: &str) -> Result<Self> {
        let entries = table.split(';').filter(|entry| !entry.trim().is_empty());
        let mut bands = entries.map(Band::parse).collect::<Result<Vec<_>>>()?;
        bands.sort_by_key(|band| std::cmp::Reverse(band.above));
        while bands.pop_if(|band| band.fixed.0 == 0.0 && band.per_byte.0 == 0.0).is_some() {}
        Ok(Self { bands })
    }
}

impl Band {
    fn parse(entry: &str) -> Result<Self> {
        let number = |text: &str| text.trim().parse().ok().filter(|value: &f64| value.is_finite());
        // Fitted tables do hold negative terms.
        match entry.split(':').map(number).collect::<Option<Vec<_>>>().as_deref() {
            Some(&[above, fixed, per_byte, ..]) if above >= 0.0 => Ok(Self {
                above: Bytes(above as u64),
                fixed: Seconds(fixed),
                per_byte: Seconds(per_byte),
            }),
            _ => Err(Diagnostic::new(format!("`{entry}` is not an entry of an overhead table"))
                .help("write bytes:seconds:seconds-per-byte, as in `0:1e-6:1e-10;4096:2e-6:0`")),
        }
    }
}
