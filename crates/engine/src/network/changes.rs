//! What profiles do to the network: new bandwidths and latencies, and failures.

use mpirage_base::{Bandwidth, Diagnostic, Result, Seconds};
use mpirage_platform::{HostId, LinkId, ProfileTarget};
use rustc_hash::FxHashMap;

use super::plan::Planner;
use super::{Flow, Network};
use crate::solver::{BundleId, ResourceId};

/// Something that a flow depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Component {
    Host(HostId),
    Link(LinkId),
}

/// The components that profiles may change.
#[derive(Default)]
pub(super) struct Weather {
    /// The paths that depend on each.
    exposed: FxHashMap<Component, Vec<BundleId>>,
    /// For each path that cannot carry a flow now, the components that are off.
    broken: FxHashMap<(HostId, HostId), Vec<Component>>,
    off: Vec<Component>,
    /// As in SimGrid, a flow never outruns the narrowest link of its route as that was at its start.
    ceilings: FxHashMap<BundleId, f64>,
}

impl Weather {
    pub fn new(planner: &mut Planner) -> Self {
        let mut weather = Self::default();
        for profile in planner.platform.clone().profiles() {
            let component = match profile.target {
                ProfileTarget::HostSpeed(_) => continue,
                ProfileTarget::HostState(host) => Component::Host(host),
                ProfileTarget::LinkState(link) => Component::Link(link),
                ProfileTarget::LinkBandwidth(link) | ProfileTarget::LinkLatency(link) => {
                    planner.wire(link).has_profile = true;
                    Component::Link(link)
                }
            };
            weather.exposed.insert(component, Vec::new());
        }
        weather
    }

    /// Whether no profile affects the network.
    #[inline]
    pub fn is_calm(&self) -> bool {
        self.exposed.is_empty()
    }

    /// Notes what a new path depends on, and says whether any of it may change.
    #[inline]
    pub fn expose(
        &mut self,
        path: BundleId,
        ends: (HostId, HostId),
        planner: &mut Planner,
    ) -> bool {
        if self.is_calm() {
            return false;
        }
        let hosts = std::iter::once(ends.0).chain((ends.1 != ends.0).then_some(ends.1));
        let links = planner.crossings().map(|(wire, _)| Component::Link(wire.link));
        let mut is_exposed = false;
        for component in hosts.map(Component::Host).chain(links) {
            if let Some(paths) = self.exposed.get_mut(&component) {
                paths.push(path);
                is_exposed = true;
                if self.off.contains(&component) {
                    self.broken.entry(ends).or_default().push(component);
                }
            }
        }
        self.ceilings.extend(is_exposed.then(|| (path, planner.narrowest())));
        is_exposed
    }
}

impl Network {
    /// Fails if a new flow needs something that is off.
    #[inline]
    pub fn check_launch(&self, flow: Flow, now: Seconds) -> Result<()> {
        let path = &self.paths[flow.way.bundle()];
        match path.is_exposed.then(|| self.weather.broken.get(&path.ends)?.first()).flatten() {
            Some(&component) => {
                Err(self.failure(component, flow.way.bundle(), format!("is off at {now}")))
            }
            None => Ok(()),
        }
    }

    /// Fails if it turns off under a flow.
    pub fn switch(&mut self, component: Component, on: bool, now: Seconds) -> Result<()> {
        self.weather.off.retain(|&other| other != component);
        self.weather.off.extend((!on).then_some(component));
        for &id in &self.weather.exposed[&component] {
            if !on && self.is_busy(id) {
                return Err(self.failure(component, id, format!("failed at {now}")));
            }
            let causes = self.weather.broken.entry(self.paths[id].ends).or_default();
            causes.retain(|&other| other != component);
            causes.extend((!on).then_some(component));
        }
        Ok(())
    }

    pub fn set_bandwidth(&mut self, link: LinkId, bandwidth: Bandwidth) -> Result<()> {
        self.planner.wire(link).bandwidth = bandwidth.0;
        self.plan_again(link)
    }

    pub fn set_latency(&mut self, link: LinkId, latency: Seconds) -> Result<()> {
        let added = latency - self.planner.platform.link(link).latency;
        self.planner.added_latencies.insert(link, added.0);
        self.plan_again(link)
    }

    /// Restarts the transfers on a link that has changed, each with the bytes that it has left.
    fn plan_again(&mut self, link: LinkId) -> Result<()> {
        self.solver.solve();
        let paths = self.weather.exposed[&Component::Link(link)].clone();
        let withdrawn: Vec<_> = paths.iter().map(|&id| self.solver.withdraw(id)).collect();
        let wire = self.planner.wire(link);
        if wire.resource != ResourceId::NONE {
            self.solver.set_capacity(wire.resource, wire.bandwidth);
        }
        for (id, flows) in paths.into_iter().zip(withdrawn) {
            let before = self.paths[id];
            self.planner.plan(before.ends.0, before.ends.1)?;
            self.keep_ceiling(id, before.latent == 0 && flows.is_empty());
            self.apply_plan(id);
            let stretch = self.paths[id].terms.penalty / before.terms.penalty;
            flows
                .into_iter()
                .for_each(|(way, work, token)| self.solver.start(way, work * stretch, token));
        }
        Ok(())
    }

    /// A busy path keeps its ceiling, so new flows may need another path. An idle one takes them.
    fn keep_ceiling(&mut self, id: BundleId, is_idle: bool) {
        let (ends, narrowest) = (self.paths[id].ends, self.planner.narrowest());
        if is_idle {
            self.weather.ceilings.insert(id, narrowest);
        }
        let ceiling = self.weather.ceilings[&id];
        self.planner.cap(ceiling);
        if ceiling == narrowest {
            self.by_ends.insert(ends, id);
        } else if self.by_ends.get(&ends) == Some(&id) {
            self.by_ends.remove(&ends);
        }
    }

    fn failure(&self, component: Component, path: BundleId, what: String) -> Diagnostic {
        let platform = &self.planner.platform;
        let name = match component {
            Component::Host(host) => format!("host `{}`", platform.host_name(host)),
            Component::Link(link) => format!("link `{}`", platform.link_name(link)),
        };
        let (from, to) = self.paths[path].ends;
        let (from, to) = (platform.host_name(from), platform.host_name(to));
        Diagnostic::new(format!("{name} {what}, and a message from `{from}` to `{to}` needs it"))
            .help(crate::profiles::FAILURE_HELP)
    }
}
