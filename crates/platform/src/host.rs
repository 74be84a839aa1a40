use mpirage_base::{Bandwidth, Speed};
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
    pub name: String,
    pub read: Bandwidth,
    pub write: Bandwidth,
    /// The folder that it is mounted on, if the platform says.
    pub mount: Option<String>,
}
