//! Barriers.

use mpirage_base::Bytes;

use super::{Algorithm, Args, Team};

algorithms! {
    /// Rank 0 hears from all, then answers all.
    LINEAR ["ompi_basic_linear"] => linear;
}

async fn linear(team: &Team<'_>, _: &Args) {
    if team.me() == 0 {
        team.exchange(team.others(), []).await;
        team.exchange([], team.others().map(|to| (to, Bytes::ZERO))).await;
    } else {
        team.send(0, Bytes::ZERO).await;
        team.recv(0).await;
    }
}
