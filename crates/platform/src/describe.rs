//! A platform in a few lines.

use std::collections::BTreeMap;

use mpirage_base::counted;

use crate::link::{LinkKind, Role};
use crate::zone::{Routing, Star, TieBreak, Zone};
use crate::{HostId, Platform, Route, Sharing};

/// Rows under one heading; the rest are counted.
const MOST_ROWS: usize = 12;

impl Platform {
    /// A few lines for `mpirage platform`.
    pub fn describe(&self) -> String {
        let links = self.link_count() as u64 - 1;
        let totals =
            [(self.host_count() as u64, "host"), (self.core_count(), "core"), (links, "link")];
        let mut text = totals.map(|(count, noun)| counted(count, noun)).join(", ") + "\n";
        let settings = self.config.iter().map(|it| format!("{}: {}", it.key, it.value));
        let profiles = Some(self.profiles.len()).filter(|&count| count > 0);
        let sections: [(&str, Vec<String>); 6] = [
            ("zones", self.zones[1..].iter().map(describe_zone).collect()),
            ("hosts", self.describe_hosts()),
            ("links", self.describe_links()),
            ("route", self.describe_route()),
            ("profiles", profiles.iter().map(usize::to_string).collect()),
            ("config", settings.collect()),
        ];
        for (mut heading, mut rows) in sections {
            if rows.len() > MOST_ROWS {
                let rest = rows.drain(MOST_ROWS - 1..).count();
                rows.push(format!("and {rest} more"));
            }
            for row in rows {
                text += &format!("{:9}{row}\n", std::mem::take(&mut heading));
            }
        }
        text
    }

    fn describe_hosts(&self) -> Vec<String> {
        let rows = self.hosts.runs.iter().map(|run| {
            let (count, host) = (run.names.len(), run.host);
            let names = match count {
                1 => run.names.name(0),
                _ => format!("{} to {}", run.names.name(0), run.names.name(count - 1)),
            };
            format!("{names}: {} at {}", counted(host.cores.into(), "core"), host.speed)
        });
        rows.collect()
    }

    /// Alike links share a row, the commonest first.
    fn describe_links(&self) -> Vec<String> {
        let mut counts = BTreeMap::<String, u32>::new();
        let runs = self.links.runs.iter().zip(self.links.sizes()).skip(1);
        for (run, size) in runs.filter(|(_, size)| *size > 0) {
            *counts.entry(describe_link(run.kind)).or_default() += size;
        }
        let mut rows: Vec<_> = counts.into_iter().collect();
        rows.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
        rows.into_iter().map(|(kind, count)| format!("{count} of {kind}")).collect()
    }

    /// From the first host to the last.
    fn describe_route(&self) -> Vec<String> {
        let (from, to, mut route) = (HostId(0), HostId(self.hosts.count - 1), Route::default());
        if let Err(error) = self.route(from, to, &mut route) {
            return vec![error.cause().to_owned()];
        }
        let rates = route.links.iter().map(|&link| self.link(link).bandwidth);
        let rate =
            rates.reduce(|a, b| a.min(b)).map(|rate| format!(", {rate}")).unwrap_or_default();
        let links = counted(route.links.len() as u64, "link");
        let (from, to) = (self.host_name(from), self.host_name(to));
        vec![format!("{from} to {to}: {links}, {}{rate}", route.latency)]
    }
}

fn describe_zone(zone: &Zone) -> String {
    let kind = match &zone.routing {
        Routing::Cluster(cluster) => &cluster.shape.to_string(),
        Routing::None => "no routing",
        Routing::Full => "Full routing",
        Routing::Shortest(graph) if graph.tie_break == TieBreak::Floyd => "Floyd routing",
        Routing::Shortest(_) => "Dijkstra routing",
        Routing::Star(Star { coordinates: Some(_), .. }) => "Vivaldi routing",
        Routing::Star(_) => "Cluster routing",
    };
    format!("{}{}: {kind}", "  ".repeat(zone.depth as usize - 1), zone.name)
}

fn describe_link(kind: LinkKind) -> String {
    let usage = match (kind.role, kind.link.sharing) {
        (Role::Limiter, _) => "limiter",
        (Role::Loopback, _) => "loopback",
        (_, Sharing::Fatpipe) => "fat pipe",
        _ if kind.split => "one way",
        _ => "shared",
    };
    format!("{}, {} ({usage})", kind.link.bandwidth, kind.link.latency)
}
