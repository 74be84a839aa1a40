//! Protobuf traces for ui.perfetto.dev.
//!
//! An arrow joins two instants inside the calls, `sent` and `received`. Perfetto draws one from the
//! end of a slice to the start of another, which between the calls themselves would point backwards.

mod schema;

use mpirage_base::{Result, Seconds};
use mpirage_mpi::{Message, Purpose, SourceLine, World, WorldRank};
use prost::Message as _;
use rustc_hash::FxHashMap;

use self::schema::*;
use super::Canvas;
use super::state::{Findings, State};
use crate::write::{Sink, SiteTable};

const SEQUENCE: u32 = 1;
/// The track that holds those of the ranks.
const ALL_RANKS: u64 = 1;

#[derive(Clone, Copy)]
enum Argument {
    Bytes = 1,
    Peer,
    Tag,
    Root,
    Flops,
    Source,
    SourceTag,
    ReceivedBytes,
}

/// In the order of [`Argument`].
const ARGUMENT_NAMES: [&str; 8] =
    ["bytes", "peer", "tag", "root", "flops", "source", "source_tag", "received_bytes"];

pub struct Perfetto {
    sink: Sink,
    world: World,
    names: FxHashMap<&'static str, u64>,
    sites: SiteTable,
    /// The next packet. It is kept for its allocations.
    packet: TracePacket,
}

fn track(rank: WorldRank) -> u64 {
    ALL_RANKS + 1 + u64::from(rank.0)
}

fn write(sink: &mut Sink, packet: &TracePacket) {
    let buffer = sink.buffer();
    buffer.push(PACKET_KEY);
    packet.encode_length_delimited(buffer).expect("a vector grows");
}

fn packet(sequence_flags: u32) -> TracePacket {
    TracePacket { trusted_packet_sequence_id: SEQUENCE, sequence_flags, ..TracePacket::default() }
}

impl Perfetto {
    pub fn new(mut sink: Sink, world: &World) -> Self {
        let names = ARGUMENT_NAMES.iter().zip(1..);
        let names = names.map(|(&name, iid)| InternedName { iid, name: name.into() }).collect();
        let interned_data =
            Some(InternedData { debug_annotation_names: names, ..Default::default() });
        write(&mut sink, &TracePacket { interned_data, ..packet(SEQ_INCREMENTAL_STATE_CLEARED) });
        let all = TrackDescriptor {
            uuid: ALL_RANKS,
            name: "MPI ranks".into(),
            child_ordering: CHILD_ORDERING_EXPLICIT,
            ..TrackDescriptor::default()
        };
        let ranks = (0..world.size()).map(WorldRank).map(|rank| TrackDescriptor {
            uuid: track(rank),
            name: format!("rank {rank}"),
            parent_uuid: ALL_RANKS,
            sibling_order_rank: rank.0 as i32,
            ..TrackDescriptor::default()
        });
        for track in [all].into_iter().chain(ranks) {
            write(&mut sink, &TracePacket { track_descriptor: Some(track), ..packet(0) });
        }
        let (names, sites) = (FxHashMap::default(), SiteTable::default());
        Self {
            sink,
            world: world.clone(),
            names,
            sites,
            packet: packet(SEQ_NEEDS_INCREMENTAL_STATE),
        }
    }

    fn event(&mut self) -> &mut TrackEvent {
        self.packet.track_event.get_or_insert_default()
    }

    fn name(&mut self, name: &'static str) {
        let fresh = self.names.len() as u64 + 1;
        self.event().name_iid = *self.names.entry(name).or_insert_with(|| {
            let interned = self.packet.interned_data.get_or_insert_default();
            interned.event_names.push(InternedName { iid: fresh, name: name.into() });
            fresh
        });
    }

    fn site(&mut self, state: &State<'_>) {
        let known = self.sites.lines.len();
        let Some(number) = self.sites.number(&self.world, state.0.site) else { return };
        self.event().source_location_iid = number.into();
        if number as usize > known {
            let SourceLine { function, file, line } = self.sites.line(number).clone();
            self.packet.interned_data.get_or_insert_default().source_locations.push(
                SourceLocation {
                    iid: number.into(),
                    file_name: file,
                    function_name: function,
                    line_number: line,
                },
            );
        }
    }

    fn argument(&mut self, argument: Argument, value: Option<impl Into<u64>>) {
        let Some(value) = value else { return };
        let (name_iid, uint_value) = (argument as u64, Some(value.into()));
        let annotation = DebugAnnotation { name_iid, uint_value, double_value: None };
        self.event().debug_annotations.push(annotation);
    }

    fn emit(&mut self, now: Seconds, rank: WorldRank, kind: i32) {
        let event = self.event();
        (event.r#type, event.track_uuid) = (kind, track(rank));
        self.packet.timestamp = Some((now.0 * 1e9).round() as u64);
        write(&mut self.sink, &self.packet);
        self.packet.interned_data = None;
        self.event().clear();
    }

    fn end_of_arrow(&mut self, name: &'static str, peer: WorldRank, message: &Message) {
        self.name(name);
        self.argument(Argument::Bytes, Some(message.size.0));
        self.argument(Argument::Peer, Some(peer.0));
        if let Purpose::PointToPoint(tag) = message.purpose {
            self.argument(Argument::Tag, Some(tag.0));
        }
    }
}

impl Canvas for Perfetto {
    fn begin(&mut self, now: Seconds, state: &State<'_>) {
        self.name(state.0.call.name());
        self.site(state);
        self.argument(Argument::Bytes, state.size().map(|size| size.0));
        self.argument(Argument::Peer, state.peer().map(|peer| peer.0));
        self.argument(Argument::Tag, state.tag().map(|tag| tag.0));
        self.argument(Argument::Root, state.root().map(|root| root.0));
        self.emit(now, state.0.rank, TYPE_SLICE_BEGIN);
    }

    fn end(&mut self, now: Seconds, rank: WorldRank, findings: Findings) {
        match findings {
            Findings::Nothing => {}
            Findings::Computed(flops) => self.event().debug_annotations.push(DebugAnnotation {
                name_iid: Argument::Flops as u64,
                uint_value: None,
                double_value: Some(flops.0),
            }),
            Findings::Message { source, tag, size } => {
                self.argument(Argument::Source, Some(source.0));
                self.argument(Argument::SourceTag, Some(tag.0));
                self.argument(Argument::ReceivedBytes, Some(size.0));
            }
        }
        self.emit(now, rank, TYPE_SLICE_END);
    }

    fn send(&mut self, now: Seconds, message: &Message) {
        self.end_of_arrow("sent", message.to, message);
        self.event().flow_ids = message.id.0 + 1;
        self.emit(now, message.from, TYPE_INSTANT);
    }

    fn receive(&mut self, now: Seconds, message: &Message) {
        self.end_of_arrow("received", message.from, message);
        self.event().terminating_flow_ids = message.id.0 + 1;
        self.emit(now, message.to, TYPE_INSTANT);
    }

    fn finish(&mut self, _: Seconds) -> Result<()> {
        self.sink.finish()
    }
}
