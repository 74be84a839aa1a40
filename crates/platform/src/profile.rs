use crate::{HostId, LinkId};
use mpirage_base::Seconds;
/// What a profile changes, and so what its values mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProfileTarget {
    /// A factor on the nominal speed; may be 0.
    HostSpeed(HostId),
    /// 0 is off, anything else on.
    HostState(HostId),
    /// Bytes per second; may be 0.
    LinkBandwidth(LinkId),
    /// Seconds.
    LinkLatency(LinkId),
    /// 0 is off, anything else on.
    LinkState(LinkId),
}
#[derive(Clone, Debug)]
pub struct Profile {
    pub target: ProfileTarget,
    events: Vec<(Seconds, f64)>,
}
/// Dates never decrease. It may be endless.
pub type Events = std::vec::IntoIter<(Seconds, f64)>;
impl Profile {
    pub fn events(&self) -> Events {
        self.events.clone().into_iter()
    }
}
