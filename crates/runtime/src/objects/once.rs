//! Work that one rank does for all the ranks of a window or a file. It takes no simulated time.

use mpirage_live::remote::{Order, Report};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Comm;
use crate::abi::c_int;
use crate::rank::{Error, Rank, Result};

impl Rank {
    /// The first rank to get here runs `work`, which may not wait, and all get its result. It
    /// serves once for each communicator.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        comm: &Comm,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.read_notice(comm).unwrap_or_else(|| {
            let result = work();
            self.post_notice(comm, &result);
            result
        })
    }

    pub fn post_notice<T: Serialize>(&self, comm: &Comm, result: &Result<T>) {
        let plain = result.as_ref().map_err(|error| (error.code(), error.cause()));
        let notice = postcard::to_stdvec(&plain).expect("the result is plain data");
        self.order(Order::PostNotice(comm.members.context, notice.into()));
    }

    /// The last result that any rank posted, once this rank's calls have ended.
    pub fn read_notice<T: DeserializeOwned>(&self, comm: &Comm) -> Option<Result<T>> {
        let Report::Notice(notice) = self.ask(Order::ReadNotice(comm.members.context)) else {
            unreachable!("the order gives the notice");
        };
        let plain: std::result::Result<T, (c_int, String)> =
            postcard::from_bytes(&notice?).expect("every rank runs the same library");
        Some(plain.map_err(|(class, cause)| Error::new(class, cause)))
    }
}
