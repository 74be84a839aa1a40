//! Properties of the analysis, on random traces. In tests, the tree of chains is small enough to
//! be collected and thinned all the time.

use std::cell::RefCell;
use std::rc::Rc;

use mpirage_base::Seconds;
use mpirage_engine::Config;
use mpirage_mpi::{Detail, Event, Library, Model, Observer, World};
use mpirage_platform::{HostId, Platform};
use mpirage_trace::{ReadOptions, Trace};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::path::{Cost, Leg, thinned};
use crate::split::{Class, State, by_class};
use crate::{Analysis, Explanation};

const REAL: &str = r#"bw="1GBps" lat="5us" bb_bw="2GBps" bb_lat="1us""#;
const IDEAL: &str = r#"bw="1e22Bps" lat="0s""#;

/// What all ranks do next. `kind` picks among the arms of [`Phase::lines`].
#[derive(Clone, Debug)]
struct Phase {
    kind: u32,
    shift: u32,
    size: u64,
    flops: Vec<u32>,
}

/// The kinds below this one make the same calls whatever the timing.
const TIMELESS_KINDS: u32 = 10;
const KINDS: u32 = 15;

impl Phase {
    fn lines(&self, rank: u32, ranks: u32) -> String {
        let Self { size, .. } = self;
        let shift = 1 + self.shift % (ranks - 1);
        let (next, previous) = ((rank + shift) % ranks, (rank + ranks - shift) % ranks);
        let work = format!("compute {}", self.flops[rank as usize]);
        let (send, receive) =
            (format!("send {next} 0 {size}"), format!("recv {previous} 0 {size}"));
        let both = format!("i{send} req=0;{work};i{receive} req=1");
        match self.kind {
            0 => work,
            1 => format!("sleep {}e-9", self.flops[rank as usize]),
            2 if rank == 0 => format!("{work};send {shift} 0 {size}"),
            2 if rank == shift => format!("recv 0 0 {size}"),
            2 => work,
            3 => format!("{both};waitall req=0,1"),
            4 => format!("{both};{work};wait req=1;wait req=0"),
            5 => format!("allreduce {size} 5000"),
            6 => format!("{work};bcast {size} {shift}"),
            7 => format!("ialltoall {size} {size} req=0;{work};wait req=0"),
            8 => format!("{work};put {next} {size} 0 comm=2;win_fence comm=2"),
            9 => format!("{work};sendrecv {size} {next} {size} {previous}"),
            10 => format!("{both};test req=1;wait req=0"),
            11 => format!("{work};i{send} req=0;probe {previous} 0;{receive};wait req=0"),
            12 => format!("{both};waitany req=0,1 got=1;wait req=0"),
            13 => format!(
                "win_lock peers=0 exclusive=yes comm=2;{work};get 0 0 {size} comm=2;\
                 win_unlock peers=0 comm=2"
            ),
            _ => format!("{work};file_write {size} comm=3"),
        }
    }
}

#[derive(Clone, Debug)]
struct Case {
    ranks: u32,
    library: Library,
    phases: Vec<Phase>,
}

fn cases(kinds: u32) -> impl Strategy<Value = Case> {
    let size = prop_oneof![0..100_u64, 60_000..300_000_u64];
    let phase = (0..kinds, any::<u8>(), size, prop::collection::vec(0..300_000_u32, 7));
    let phase = phase.prop_map(|(kind, shift, size, flops)| Phase {
        kind,
        shift: shift.into(),
        size,
        flops,
    });
    let library = prop::sample::select(&[Library::Mpich, Library::Smpi][..]);
    (2..=7_u32, library, prop::collection::vec(phase, 0..60))
        .prop_map(|(ranks, library, phases)| Case { ranks, library, phases })
}

/// When each rank ends.
struct Ends(Vec<Seconds>);

impl Observer for Ends {
    fn observe(&mut self, now: Seconds, event: &Event<'_>) {
        if let Event::RankEnded(rank) = event {
            self.0[rank.index()] = now;
        }
    }

    fn detail(&self) -> Detail {
        Detail::Calls
    }
}

impl Case {
    fn trace(&self) -> String {
        let mut text = format!("mpirage-trace 1\nranks {}\n", self.ranks);
        for rank in 0..self.ranks {
            let phases = self.phases.iter().map(|phase| phase.lines(rank, self.ranks));
            let start = "init;win_create new=2;file_open new=3".to_owned();
            for lines in [start].into_iter().chain(phases) {
                text.extend(lines.split(';').map(|line| format!("{rank} {line}\n")));
            }
        }
        text + "end\n"
    }

    fn replay(&self, links: &str) -> (Explanation, Vec<Seconds>) {
        let xml = format!(
            r#"<platform><cluster id="c" prefix="n" radical="0-6" speed="1Gf" {links}/></platform>"#
        );
        let platform = Rc::new(Platform::from_xml(&xml, "test.xml").unwrap());
        let network = Config { precision: Seconds(1e-15), ..Config::raw() };
        let hosts = (0..self.ranks).map(HostId).collect();
        let world = World::new(platform, network, Model::of(self.library), hosts).unwrap();
        let analysis = Rc::new(RefCell::new(Analysis::new(&world)));
        let ends = Rc::new(RefCell::new(Ends(vec![Seconds::ZERO; self.ranks as usize])));
        world.observe(analysis.clone());
        world.observe(ends.clone());
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, self.trace()).unwrap();
        Trace::open(file.path(), ReadOptions::default()).unwrap().spawn(&world);
        world.run(&mut |_| {}).unwrap();
        world.forget_observers();
        let explanation = Rc::into_inner(analysis).unwrap().into_inner().finish(&world);
        (explanation, ends.borrow().0.clone())
    }
}

#[track_caller]
fn assert_same(actual: Seconds, expected: Seconds) {
    assert!((actual - expected).0.abs() <= 1e-12 + 1e-9 * expected.0, "{actual:?} ≠ {expected:?}");
}

#[track_caller]
fn assert_has_no_gap(path: &[Leg], duration: Seconds) {
    let mut date = Seconds::ZERO;
    for leg in path {
        date += leg.duration();
        assert_same(date, leg.end);
    }
    assert_same(date, duration);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_path_and_each_split_add_up_to_their_totals(case in cases(KINDS)) {
        let (run, ends) = case.replay(REAL);
        let totals = run.world.totals();
        assert_same(run.parts.values().copied().sum(), totals.simulated_time);
        assert_has_no_gap(&run.path, totals.simulated_time);
        let short = thinned(&run.path, 9);
        assert!(short.len() <= 9);
        assert_has_no_gap(&short, totals.simulated_time);
        for (split, end) in run.splits.iter().zip(ends) {
            assert_same(split.values().copied().sum(), end);
        }
        let total = run.total_split();
        assert_same(total[State::Compute], totals.compute_time);
        assert_same(total[State::Sleep], totals.sleep_time);
        for (state, time) in total {
            assert_same(run.places.places.iter().map(|(_, tally)| tally.split[state]).sum(), time);
        }
        let sent: u64 = run.traffic.matrix.iter().map(|volume| volume.messages).sum();
        assert_eq!(sent, totals.messages);
    }

    #[test]
    fn every_wait_for_a_rank_has_its_root(case in cases(TIMELESS_KINDS)) {
        let (run, _) = case.replay(REAL);
        let by_ranks: Seconds = run.guilts.iter().map(|guilt| guilt.caused).sum();
        assert_same(by_ranks + run.held_by_network, by_class(&run.total_split())[Class::Waiting]);
    }

    #[test]
    fn the_time_without_communication_is_that_of_a_replay_on_an_ideal_network(
        case in cases(TIMELESS_KINDS)
    ) {
        let ((real, _), (ideal, _)) = (case.replay(REAL), case.replay(IDEAL));
        assert_same(real.time_without(Cost::Mpi), ideal.world.now());
    }
}
