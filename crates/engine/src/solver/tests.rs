//! Holds the incremental solver against the plain one, over random starts and ends.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::Token;
use crate::calendar::Instant;
use crate::table::Id;

#[derive(Clone, Debug)]
struct Shape {
    weights: Vec<(usize, Weights)>,
    unit: f64,
    cap: Option<f64>,
}

impl Shape {
    fn demand(&self, side: usize) -> plain::Demand {
        let coefficient = |weights: Weights| f64::from(weights[side]) * self.unit;
        self.weights.iter().map(|&(link, weights)| (link, coefficient(weights))).collect()
    }

    /// Without the cap.
    fn level_alone(&self, side: usize, capacities: &[f64]) -> f64 {
        let limits = self.demand(side).into_iter().map(|(link, load)| capacities[link] / load);
        limits.fold(f64::INFINITY, f64::min)
    }
}

#[derive(Clone, Debug)]
struct Scenario {
    capacities: Vec<f64>,
    shapes: Vec<Shape>,
    /// The shape, side and work of the flows that start before each end.
    rounds: Vec<Vec<(usize, usize, f64)>>,
}

/// Few distinct values, so that ties abound, or values that span three decades.
fn amount(tied: bool) -> BoxedStrategy<f64> {
    match tied {
        true => select(vec![1.0, 1.0, 2.0, 3.0]).boxed(),
        false => (0.0..3.0).prop_map(|exponent| 10_f64.powf(exponent)).boxed(),
    }
}

/// With a backbone, one large group crosses many links that are far from full, and cools them.
fn scenario(links: usize, shapes: usize, backbone: bool) -> impl Strategy<Value = Scenario> {
    any::<bool>().prop_flat_map(move |tied| {
        let weights = btree_map(1..links, select(vec![[20.0, 1.0], [1.0, 20.0], [21.0; 2]]), 1..6);
        let cap = prop::option::weighted(0.2, amount(tied));
        let shape = (weights, amount(tied), cap).prop_map(move |(weights, penalty, cap)| {
            let weights = weights.into_iter().chain(backbone.then_some((0, [3.0; 2])));
            Shape { weights: weights.collect(), unit: 0.05 / penalty, cap }
        });
        let rounds = vec(vec((0..shapes, 0..2_usize, amount(tied)), 0..5), shapes / 2..shapes * 2);
        (vec(amount(tied), links), vec(shape, shapes), rounds)
            .prop_map(|(capacities, shapes, rounds)| Scenario { capacities, shapes, rounds })
    })
}

struct Flow {
    shape: usize,
    side: usize,
    token: Token,
    left: f64,
}

/// The solver, beside a list of flows that is solved from scratch at every step.
struct Trial<'a> {
    scenario: &'a Scenario,
    solver: Solver,
    flows: Vec<Flow>,
    watched_loads: Vec<f64>,
}

impl<'a> Trial<'a> {
    fn new(scenario: &'a Scenario) -> Self {
        let mut solver = Solver::new();
        solver.watch_resources();
        scenario.capacities.iter().for_each(|&capacity| _ = solver.add_resource(capacity));
        for shape in &scenario.shapes {
            let links = shape.weights.iter().map(|&(link, weight)| (ResourceId::new(link), weight));
            let bundle = solver.add_bundle();
            let alone =
                shape.level_alone(0, &scenario.capacities).min(shape.cap.unwrap_or(f64::MAX));
            let pace = Pace { unit: shape.unit, alone };
            solver.define(bundle, &links.collect::<Vec<_>>(), pace, shape.cap == Some(alone));
        }
        let watched_loads = vec![0.0; solver.resources.len()];
        Self { scenario, solver, flows: Vec::new(), watched_loads }
    }

    fn expected_levels(&self) -> Vec<f64> {
        let mut capacities = self.scenario.capacities.clone();
        let mut demands = Vec::new();
        for flow in &self.flows {
            let shape = &self.scenario.shapes[flow.shape];
            let (mut demand, cap) = (shape.demand(flow.side), shape.cap);
            demand.extend(cap.map(|_| (capacities.len(), 1.0)));
            capacities.extend(cap);
            demands.push(demand);
        }
        plain::solve(&capacities, &demands).iter().map(|share| share.level).collect()
    }

    fn check_levels_and_loads(&mut self, levels: &[f64]) {
        let mut loads = vec![0.0; self.scenario.capacities.len()];
        for (flow, &expected) in self.flows.iter().zip(levels) {
            let level = self.solver.level(BundleId::new(flow.shape));
            assert!((level - expected).abs() <= 1e-7 * expected, "{level} is not {expected}");
            let demand = self.scenario.shapes[flow.shape].demand(flow.side);
            demand.iter().for_each(|&(link, coefficient)| loads[link] += coefficient * level);
        }
        self.solver.drain_loads(|link, load| self.watched_loads[link.index()] = load);
        for (link, expected) in loads.into_iter().enumerate() {
            let error = (self.watched_loads[link] - expected).abs();
            assert!(error <= 1e-8 * self.scenario.capacities[link], "load of link {link}");
        }
    }

    /// Runs to the next end, at which just the flows that have no work left must end.
    fn step(&mut self) {
        let levels = self.expected_levels();
        self.check_levels_and_loads(&levels);
        if self.flows.is_empty() {
            return assert_eq!(self.solver.next_end(), f64::INFINITY);
        }
        let (before, now) = (self.solver.now, self.solver.next_end());
        let mut ended = Vec::new();
        self.solver.advance_to(now);
        self.solver.finish(Instant { now, precision: 1e-9 }, &mut ended);
        assert!(!ended.is_empty());
        for (flow, level) in self.flows.iter_mut().zip(levels) {
            flow.left -= level * (now - before);
            let slack = 1e-6 * (1.0 + level);
            assert!(flow.left > -slack, "a flow is late");
            assert!(flow.left < slack || !ended.contains(&flow.token), "a flow is early");
        }
        self.flows.retain(|flow| !ended.contains(&flow.token));
    }

    fn run(mut self, mut solve: impl FnMut(&mut Solver)) {
        let mut tokens = (0..).map(Token);
        let mut rounds = self.scenario.rounds.iter();
        while rounds.len() > 0 || !self.flows.is_empty() {
            for (&(shape, side, work), token) in
                rounds.next().into_iter().flatten().zip(&mut tokens)
            {
                let alone =
                    |side| self.scenario.shapes[shape].level_alone(side, &self.scenario.capacities);
                // The sides of a bundle must have one pace.
                let side = if alone(0) == alone(1) { side } else { 0 };
                self.solver.start(Way::of(BundleId::new(shape), side), work, token);
                self.flows.push(Flow { shape, side, token, left: work });
            }
            solve(&mut self.solver);
            self.step();
        }
    }
}

proptest! {
    #![proptest_config(crate::seeded(300))]

    #[test]
    fn crowded_links_get_the_levels_of_the_plain_solver(scenario in scenario(8, 12, false)) {
        Trial::new(&scenario).run(Solver::solve);
    }

    #[test]
    fn mostly_lone_flows_get_the_levels_of_the_plain_solver(scenario in scenario(60, 8, false)) {
        Trial::new(&scenario).run(Solver::solve);
    }

    #[test]
    fn repairs_carry_on_from_what_the_fallback_leaves(scenario in scenario(8, 12, false)) {
        let mut patience = [0, 1000, 1, 1000, 2].into_iter().cycle();
        Trial::new(&scenario).run(|solver| {
            solver.place_arrivals();
            solver.repair_all(patience.next().unwrap());
            solver.date_changed_groups();
        });
    }
}

proptest! {
    #![proptest_config(crate::seeded(12))]

    #[test]
    fn large_groups_that_trade_bundles_keep_their_levels(scenario in scenario(7, 80, false)) {
        Trial::new(&scenario).run(Solver::solve);
    }

    #[test]
    fn cold_links_change_no_level(scenario in scenario(120, 60, true)) {
        Trial::new(&scenario).run(Solver::solve);
    }
}
