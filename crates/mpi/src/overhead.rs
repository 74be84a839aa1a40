//! The time that a rank itself spends on sending or receiving a message.

use std::str::FromStr;

use mpirage_base::{Bytes, Diagnostic, Result, Seconds};
use mpirage_platform::{HostId, Platform};
use rustc_hash::FxHashMap;

/// The properties by which a host has overheads of its own.
const PROPERTIES: [&str; 3] = ["smpi/os", "smpi/ois", "smpi/or"];

/// The overheads of every host of a run.
pub(crate) struct OverheadTables {
    common: Overheads,
    special: FxHashMap<HostId, Overheads>,
}

impl OverheadTables {
    /// `None` if all are zero.
    pub fn new(common: &Overheads, platform: &Platform, hosts: &[HostId]) -> Result<Option<Self>> {
        let mut special = FxHashMap::default();
        let any_special = PROPERTIES.iter().any(|key| platform.has_host_property(key));
        for &host in hosts.iter().filter(|_| any_special) {
            for (which, key) in PROPERTIES.into_iter().enumerate() {
                let Some(table) = platform.host_property(host, key) else { continue };
                let own = special.entry(host).or_insert_with(|| common.clone());
                *[&mut own.send, &mut own.immediate_send, &mut own.receive][which] =
                    table.parse().map_err(|error: Diagnostic| {
                        let name = platform.host_name(host);
                        error.within(format!("in property `{key}` of host `{name}`"))
                    })?;
            }
        }
        let free = special.is_empty() && *common == Overheads::default();
        Ok((!free).then(|| Self { common: common.clone(), special }))
    }

    pub fn of(&self, host: HostId) -> &Overheads {
        self.special.get(&host).unwrap_or(&self.common)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overheads {
    pub send: Overhead,
    pub immediate_send: Overhead,
    pub receive: Overhead,
}

/// The time that a call spends on a message, by size. Written `threshold:fixed:per-byte;…`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Overhead {
    /// The largest threshold first.
    bands: Vec<Band>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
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
