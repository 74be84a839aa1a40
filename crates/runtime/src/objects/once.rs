//! Work that one rank does for all the ranks of a new window or file.

use mpirage_live::remote::{Order, Report};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Comm;
use crate::rank::{Error, Rank, Result};

impl Rank {
    /// The first rank to get here runs `work`, which may not wait, and all get its result. It takes
    /// no simulated time, and serves once for each communicator.
    pub fn once<T: Serialize + DeserializeOwned>(
        &self,
        comm: &Comm,
        work: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let context = comm.members.context;
        let result = if let Report::Notice(Some(notice)) = self.ask(Order::ReadNotice(context)) {
            postcard::from_bytes(&notice).expect("every rank runs the same library")
        } else {
            let result = work().map_err(|error| (error.code(), error.cause().to_owned()));
            let notice = postcard::to_stdvec(&result).expect("the result is plain data");
            self.order(Order::PostNotice(context, notice.into()));
            result
        };
        result.map_err(|(class, cause)| Error::new(class, cause))
    }
}
