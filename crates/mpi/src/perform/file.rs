//! What reading and writing cost. A host's first disk, or else the file system that all hosts
//! share, serves accesses one after another at its full bandwidth.

use mpirage_base::{Bytes, Result, Seconds};

use crate::collective::Team;
use crate::core::Strand;
use crate::{FileAccess, Launch, Site};

impl Strand {
    pub(super) async fn access_file(
        &self,
        access: &FileAccess,
        launch: Launch,
        site: Site,
    ) -> Result<()> {
        let FileAccess { function, file, size } = *access;
        self.state().address(self.rank, file, None)?;
        let meet = || self.meet(file, function.name(), site, None);
        let meeting = function.is_collective().then(meet).transpose()?;
        let work = async move |strand: &Self| {
            if let Some((communicator, sequence)) = &meeting {
                Team::new(strand, communicator, *sequence).barrier().await;
            }
            strand.sleep(strand.reserve_storage(size, function.writes())).await;
        };
        match launch.request() {
            Some(request) => self.activate(request, self.in_background(function.name(), work))?,
            None => work(self).await,
        }
        Ok(())
    }

    /// How long from now an access takes, behind those that came before it.
    fn reserve_storage(&self, size: Bytes, writes: bool) -> Seconds {
        if size == Bytes::ZERO {
            return Seconds::ZERO;
        }
        let (host, model, now) = (self.world.host_of(self.rank), self.model(), self.world.now());
        let (owner, latency, bandwidth) = match self.world.platform().disks(host).first() {
            Some(disk) => (Some(host), Seconds::ZERO, if writes { disk.write } else { disk.read }),
            None => (None, model.file_system_latency, model.file_system_bandwidth),
        };
        let state = &mut *self.state();
        let free_at = state.storage_free_at.entry(owner).or_default();
        *free_at = free_at.max(now + latency) + size / bandwidth;
        *free_at - now
    }
}
