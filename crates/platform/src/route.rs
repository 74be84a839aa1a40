use crate::LinkId;
use mpirage_base::Seconds;
/// A reusable buffer. In a Vivaldi zone, `latency` exceeds that of `links`, which may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub links: Vec<LinkId>,
    pub latency: Seconds,
}
