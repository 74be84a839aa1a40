//! Our lines for making communicators, windows and files.

use mpirage_base::Result;
use mpirage_mpi::{CommId, Construct, Constructor, Group, Members, RemoteLeader, WorldRank};

use super::line::{Line, Run};
use crate::read::fields::Word;

impl Line<'_> {
    pub fn construct(&mut self, function: Constructor) -> Result<Construct> {
        let (parent, new) = (self.comm()?, self.required("new")?);
        Ok(Construct { function, parent, new: CommId(self.id(new)?), members: self.members()? })
    }

    fn members(&mut self) -> Result<Members> {
        Ok(if let Some(colour) = self.option("colour") {
            let colour = (!colour.is("none")).then(|| colour.below(u32::MAX)).transpose()?;
            let key = self.required("key")?;
            let too_large = |_| key.wrong("is out of range", "a key has 32 bits");
            Members::Split { colour, key: key.integer()?.try_into().map_err(too_large)? }
        } else if let Some(subset) = self.option("subset") {
            Members::Subset(self.group(subset)?)
        } else if let Some(local) = self.option("group") {
            let remote = self.option("remote").map(|remote| self.group(remote)).transpose()?;
            Members::Listed { local: self.group(local)?, remote, key: key(self.required("tag")?)? }
        } else if let Some(leader) = self.option("leader") {
            Members::Bridge { leader: self.rank(leader)?, remote: self.remote_leader()? }
        } else {
            self.flag("high")?.map_or(Members::Same, |high| Members::Merge { high })
        })
    }

    fn remote_leader(&mut self) -> Result<Option<RemoteLeader>> {
        let Some(via) = self.option("via") else { return Ok(None) };
        let (rank, tag) = (self.required("remote")?, self.required("tag")?.tag()?);
        Ok(Some(RemoteLeader { comm: CommId(self.id(via)?), rank: self.rank(rank)?, tag }))
    }

    fn group(&self, list: Word<'_>) -> Result<Group> {
        if list.items().count() == 1 {
            let Run { first, step, len } = Run::parse(list, self.ranks)?;
            return Ok(Group::strided(WorldRank(first), step, len));
        }
        let members = self.ranks(list, WorldRank)?;
        let mut sorted = members.clone();
        sorted.sort_unstable();
        if sorted.windows(2).any(|pair| pair[0] == pair[1]) {
            return Err(list.wrong("names a rank twice", "name each member once"));
        }
        Ok(members.into_iter().collect())
    }
}

/// All 64 bits count, as it may be a hash.
fn key(word: Word<'_>) -> Result<u64> {
    let key = str::from_utf8(word.text).ok().and_then(|text| text.parse().ok());
    key.ok_or_else(|| word.wrong("is not a whole number", "write one below 2^64"))
}
