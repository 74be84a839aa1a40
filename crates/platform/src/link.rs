use mpirage_base::{Bandwidth, Seconds};
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u32);
impl LinkId {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}
/// A split-duplex link is two shared links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Shared,
    Fatpipe,
}
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub bandwidth: Bandwidth,
    pub latency: Seconds,
    pub sharing: Sharing,
}
