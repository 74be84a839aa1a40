//! The containers of hosts and links, their variables, and how they are joined.

use mpirage_base::Seconds;
use mpirage_mpi::{Message, World};
use mpirage_platform::{HostId, LinkId, Route};
use rustc_hash::FxHashSet;

use super::header::Record;
use super::records::{Records, quote};
use super::{ROOT, kind};
use crate::TimelineOptions;
use crate::write::Words;

/// A type of container, and one of that type.
type Container = (u64, u64);

pub struct Machine {
    world: World,
    hosts: Vec<HostId>,
    /// How many have a container.
    links: u32,
    shows_host_use: bool,
    shows_link_use: bool,
    /// The neighbours that are drawn already, if any are to be.
    joined: Option<FxHashSet<[u64; 2]>>,
    route: Route,
    /// What ends the start of a link that is no message.
    no_size: &'static str,
}

impl Machine {
    /// Defines the types and creates the containers.
    pub fn new(world: &World, options: &TimelineOptions, records: &mut Records) -> Self {
        let (platform, is_whole) = (world.platform(), options.shows_platform());
        let mut hosts = match is_whole {
            true => (0..platform.host_count() as u32).map(HostId).collect(),
            false => world.hosts().to_vec(),
        };
        hosts.sort_unstable();
        hosts.dedup();
        let machine = Self {
            world: world.clone(),
            hosts,
            links: if is_whole { platform.link_count() as u32 } else { 0 },
            shows_host_use: options.resource_use && !options.hides_host_variables,
            shows_link_use: options.resource_use && !options.hides_link_variables,
            joined: (is_whole && options.topology).then(FxHashSet::default),
            route: Route::default(),
            no_size: if options.sizes { " 0" } else { "" },
        };
        machine.define_types(records);
        machine.create(records, options);
        machine
    }

    fn zone(&self) -> Container {
        (kind::ZONE, u64::from(self.world.size()) + 1)
    }

    pub fn host(&self, host: HostId) -> Container {
        (kind::HOST, self.zone().1 + 1 + u64::from(host.0))
    }

    fn link(&self, link: LinkId) -> Container {
        let hosts = self.world.platform().host_count() as u64;
        (kind::LINK, self.zone().1 + 1 + hosts + u64::from(link.0))
    }

    fn define_types(&self, records: &mut Records) {
        use kind::*;
        records.define(Record::ContainerType, &[ZONE, ROOT], "L1");
        records.define(Record::ContainerType, &[HOST, ZONE], "HOST");
        records.define(Record::ContainerType, &[LINK, ZONE], "LINK");
        for (alias, owner, name, is_shown) in [
            (SPEED, HOST, "speed \"1 1 1\"", true),
            (CORES, HOST, "core_count \"1 1 1\"", true),
            (SPEED_USED, HOST, "speed_used \"0.5 0.5 0.5\"", self.shows_host_use),
            (BANDWIDTH, LINK, "bandwidth \"1 1 1\"", true),
            (LATENCY, LINK, "latency \"1 1 1\"", true),
            (BANDWIDTH_USED, LINK, "bandwidth_used \"0.5 0.5 0.5\"", self.shows_link_use),
        ] {
            if is_shown {
                records.define(Record::VariableType, &[alias, owner], name);
            }
        }
        if self.joined.is_some() {
            records.define(Record::LinkType, &[HOST_TO_LINK, ZONE, HOST, LINK], "L1-HOST-LINK");
            records.define(Record::LinkType, &[LINK_TO_LINK, ZONE, LINK, LINK], "L1-LINK-LINK");
        }
    }

    fn create(&self, records: &mut Records, options: &TimelineOptions) {
        let (platform, zone) = (self.world.platform(), self.zone());
        let create = |records: &mut Records, (kind, alias): Container, parent: u64, name: &str| {
            let line = records.event(Record::Create, Seconds::ZERO).field(alias).field(kind);
            line.field(parent).text(" ").text(&quote(name)).text("\n");
        };
        let start = |records: &mut Records, variable, container, value| {
            set(records, Seconds::ZERO, variable, container, value);
        };
        create(records, zone, ROOT, "platform");
        for &id in &self.hosts {
            create(records, self.host(id), zone.1, &platform.host_name(id));
            if !options.hides_host_variables {
                start(records, kind::SPEED, self.host(id), platform.host(id).speed.0);
                start(records, kind::CORES, self.host(id), platform.host(id).cores.into());
            }
            self.set_host_use(records, Seconds::ZERO, id, 0.0);
        }
        for id in (0..self.links).map(LinkId) {
            create(records, self.link(id), zone.1, &platform.link_name(id));
            if !options.hides_link_variables {
                start(records, kind::BANDWIDTH, self.link(id), platform.link(id).bandwidth.0);
                start(records, kind::LATENCY, self.link(id), platform.link(id).latency.0);
            }
            self.set_link_use(records, Seconds::ZERO, id, 0.0);
        }
    }

    pub fn set_host_use(&self, records: &mut Records, now: Seconds, host: HostId, rate: f64) {
        if self.shows_host_use {
            set(records, now, kind::SPEED_USED, self.host(host), rate);
        }
    }

    pub fn set_link_use(&self, records: &mut Records, now: Seconds, link: LinkId, rate: f64) {
        if self.shows_link_use {
            set(records, now, kind::BANDWIDTH_USED, self.link(link), rate);
        }
    }

    /// Joins the neighbours along a message's route. A cluster has routes, but no list of cables.
    pub fn join_route(&mut self, records: &mut Records, now: Seconds, message: &Message) {
        let Some(mut joined) = self.joined.take() else { return };
        let [from, to] = [message.from, message.to].map(|rank| self.world.host_of(rank));
        if self.world.platform().route(from, to, &mut self.route).is_ok() {
            let links = || self.route.links.iter().map(|&link| self.link(link));
            let first = links().next().map(|link| (kind::HOST_TO_LINK, self.host(from), link));
            let last = links().next_back().map(|link| (kind::HOST_TO_LINK, self.host(to), link));
            let between = links().zip(links().skip(1)).map(|(a, b)| (kind::LINK_TO_LINK, a, b));
            for (kind, (_, start), (_, end)) in first.into_iter().chain(between).chain(last) {
                if !joined.insert([start.min(end), start.max(end)]) {
                    continue;
                }
                for (record, container) in [(Record::StartLink, start), (Record::EndLink, end)] {
                    let line = records.event(record, now).field(kind).field(self.zone().1);
                    line.text(" topology").field(container).field(joined.len() as u64);
                    line.text(if record == Record::StartLink { self.no_size } else { "" })
                        .text("\n");
                }
            }
        }
        self.joined = Some(joined);
    }

    pub fn destroy(&self, records: &mut Records, now: Seconds) {
        let hosts = self.hosts.iter().map(|&host| self.host(host));
        let links = (0..self.links).map(|link| self.link(LinkId(link)));
        for (kind, alias) in hosts.chain(links).chain([self.zone()]) {
            records.event(Record::Destroy, now).field(kind).field(alias).text("\n");
        }
    }
}

fn set(records: &mut Records, now: Seconds, variable: u64, (_, container): Container, value: f64) {
    let line = records.event(Record::SetVariable, now).field(variable).field(container);
    line.text(" ").amount(value).text("\n");
}
