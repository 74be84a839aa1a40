//! Paje files, laid out like SimGrid's so that the scripts written for those still work.

mod header;
mod machine;
mod records;

use mpirage_base::{Result, Seconds};
use mpirage_mpi::{Call, Event, Message, Purpose, Site, World, WorldRank};
use rustc_hash::FxHashMap;

use self::header::{Record, colour, write_header};
use self::machine::Machine;
use self::records::{Records, quote};
use super::state::{Findings, State};
use super::{Canvas, TimelineOptions};
use crate::spool::Gap;
use crate::write::{Sink, SiteTable, Words};

/// The alias of the outermost container, and of its type.
const ROOT: u64 = 0;

/// The aliases of types. Those of values follow them.
mod kind {
    pub const RANK: u64 = 1;
    pub const STATE: u64 = 2;
    pub const MESSAGE: u64 = 3;
    pub const ZONE: u64 = 4;
    pub const HOST: u64 = 5;
    pub const LINK: u64 = 6;
    pub const SPEED: u64 = 7;
    pub const CORES: u64 = 8;
    pub const SPEED_USED: u64 = 9;
    pub const BANDWIDTH: u64 = 10;
    pub const LATENCY: u64 = 11;
    pub const BANDWIDTH_USED: u64 = 12;
    pub const HOST_TO_LINK: u64 = 13;
    pub const LINK_TO_LINK: u64 = 14;
    pub const FIRST_VALUE: u64 = 15;
}

pub struct Paje {
    records: Records,
    world: World,
    options: TimelineOptions,
    machine: Option<Machine>,
    values: FxHashMap<&'static str, u64>,
    sites: SiteTable,
    /// The fields of each site, after those of no site.
    site_fields: Vec<String>,
    /// Where the flops of the bursts in progress go.
    bursts: FxHashMap<WorldRank, Gap>,
    /// Whether each rank is still running.
    lives: Vec<bool>,
}

fn container(rank: WorldRank) -> u32 {
    rank.0 + 1
}

impl Paje {
    pub fn new(sink: Sink, world: &World, options: &TimelineOptions) -> Self {
        let mut records = Records::new(sink, options.decimals);
        write_header(records.text(), options);
        let has_machine = options.grouped || options.shows_platform();
        let machine = has_machine.then(|| Machine::new(world, options, &mut records));
        let hosts = machine.as_ref().filter(|_| options.grouped);
        records.define(
            Record::ContainerType,
            &[kind::RANK, hosts.map_or(ROOT, |_| kind::HOST)],
            "MPI",
        );
        records.define(Record::StateType, &[kind::STATE, kind::RANK], "MPI_STATE");
        records.define(
            Record::LinkType,
            &[kind::MESSAGE, ROOT, kind::RANK, kind::RANK],
            "MPI_LINK",
        );
        for rank in (0..world.size()).map(WorldRank) {
            let parent = hosts.map_or(ROOT, |machine| machine.host(world.host_of(rank)).1);
            let line = records.event(Record::Create, Seconds::ZERO).field(container(rank));
            line.field(kind::RANK).field(parent).text(" \"rank-").number(rank.0).text("\"\n");
        }
        Self {
            records,
            world: world.clone(),
            options: options.clone(),
            machine,
            values: FxHashMap::default(),
            sites: SiteTable::default(),
            site_fields: vec![format!(" {} 0", quote(""))],
            bursts: FxHashMap::default(),
            lives: vec![true; world.size() as usize],
        }
    }

    #[inline]
    fn value(&mut self, name: &'static str) -> u64 {
        let fresh = kind::FIRST_VALUE + self.values.len() as u64;
        *self.values.entry(name).or_insert_with(|| {
            let prefix = if name.starts_with("MPI_") { "P" } else { "" };
            let rest = format!("{prefix}{name} \"{}\"", colour(name));
            self.records.define(Record::Value, &[fresh, kind::STATE], &rest);
            fresh
        })
    }

    fn write_size(&mut self, state: &State<'_>) {
        let line = self.records.text().text(" ");
        match (state.0.call, state.size()) {
            (Call::Compute { .. }, _) => {
                self.bursts.insert(state.0.rank, self.records.leave_amount());
            }
            (Call::Sleep(duration), _) => _ = line.amount(duration.0),
            (_, Some(size)) => _ = line.number(size.0),
            (_, None) => _ = line.text("NA"),
        }
    }

    fn write_site(&mut self, site: Site) {
        let number = self.sites.number(&self.world, site).unwrap_or(0);
        if number as usize == self.site_fields.len() {
            let source = self.sites.line(number);
            let file = match source.file.rsplit_once('/') {
                Some((_, name)) if !self.options.absolute_paths => name,
                _ => &source.file,
            };
            self.site_fields.push(format!(" {} {}", quote(file), source.line));
        }
        self.records.text().text(&self.site_fields[number as usize]);
    }

    #[inline]
    fn link(
        &mut self,
        record: Record,
        now: Seconds,
        rank: WorldRank,
        message: &Message,
    ) -> &mut Vec<u8> {
        let line = self.records.event(record, now).field(kind::MESSAGE).field(ROOT);
        line.text(" PTP").field(container(rank));
        line.field(container(message.from)).text("_").number(container(message.to)).text("_");
        match message.purpose {
            Purpose::PointToPoint(tag) => line.number(tag.0),
            Purpose::Internal => line.text("-1"),
            Purpose::Access => line.text("-2"),
        };
        line.text("_").number(message.id.0 + 1)
    }

    fn destroy(&mut self, now: Seconds, rank: WorldRank) {
        if std::mem::take(&mut self.lives[rank.index()]) && !self.options.keeps_containers {
            let line = self.records.event(Record::Destroy, now);
            line.field(kind::RANK).field(container(rank)).text("\n");
        }
    }
}

impl Canvas for Paje {
    #[inline]
    fn begin(&mut self, now: Seconds, state: &State<'_>) {
        let value = self.value(state.0.call.name());
        let line = self.records.event(Record::Push, now);
        line.field(kind::STATE).field(container(state.0.rank)).field(value);
        if self.options.sizes {
            self.write_size(state);
        }
        if self.options.call_sites {
            self.write_site(state.0.site);
        }
        self.records.text().text("\n");
    }

    #[inline]
    fn end(&mut self, now: Seconds, rank: WorldRank, findings: Findings) {
        if let Findings::Computed(flops) = findings
            && let Some(gap) = self.bursts.remove(&rank)
        {
            self.records.fill_amount(gap, flops.0);
        }
        self.records.event(Record::Pop, now).field(kind::STATE).field(container(rank)).text("\n");
    }

    #[inline]
    fn send(&mut self, now: Seconds, message: &Message) {
        let size = self.options.sizes.then_some(message.size.0);
        let line = self.link(Record::StartLink, now, message.from, message);
        size.into_iter().fold(line, Words::field).text("\n");
    }

    #[inline]
    fn receive(&mut self, now: Seconds, message: &Message) {
        self.link(Record::EndLink, now, message.to, message).text("\n");
    }

    #[inline]
    fn note(&mut self, now: Seconds, event: &Event<'_>) {
        let records = &mut self.records;
        match (*event, &mut self.machine) {
            (Event::RankEnded(rank), _) => self.destroy(now, rank),
            (Event::Sent(message), Some(machine)) => machine.join_route(records, now, message),
            (Event::HostUsed(id, rate), Some(machine)) => {
                machine.set_host_use(records, now, id, rate.0)
            }
            (Event::LinkUsed(id, rate, _), Some(machine)) => {
                machine.set_link_use(records, now, id, rate.0)
            }
            _ => {}
        }
    }

    fn finish(&mut self, now: Seconds) -> Result<()> {
        (0..self.world.size()).for_each(|rank| self.destroy(now, WorldRank(rank)));
        if let Some(machine) = self.machine.as_ref().filter(|_| !self.options.keeps_containers) {
            machine.destroy(&mut self.records, now);
        }
        self.records.finish()
    }
}
