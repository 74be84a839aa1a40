//! Neighbourhood collectives.

use super::prelude::*;

algorithms! {
    /// All receives and all sends at once.
    LINEAR ["linear"] => linear;
}

async fn linear(team: &Team<'_>, args: &Args) {
    if let Some(neighbours) = &args.neighbours {
        let targets =
            neighbours.targets.iter().zip(0..).map(|(to, block)| (to.0, args.send.of(block)));
        team.exchange(neighbours.sources.iter().map(|from| from.0), targets).await;
    }
}
