//! `<host>` and `<peer>`, and what all hosts have.

use std::collections::BTreeMap;

use mpirage_base::{Diagnostic, Result, Seconds, Speed};

use super::Loader;
use super::element::{Element, name};
use crate::host::HostRun;
use crate::link::LinkKind;
use crate::names::Names;
use crate::text::excerpt;
use crate::zone::{Node, Spokes, ZoneId};
use crate::{Disk, Host, HostId, ProfileTarget, units};

impl Loader<'_> {
    pub(super) fn add_host(&mut self, element: Element, zone: ZoneId) -> Result<HostId> {
        let host = self.add_hosts(element, Names::One(element.parse("id", name)?), zone)?;
        self.add_member(Node::Host(host), element, zone)?;
        for attribute in ["speed_file", "availability_file"] {
            self.attach_file(element, attribute, &[ProfileTarget::HostSpeed(host)])?;
        }
        self.attach_file(element, "state_file", &[ProfileTarget::HostState(host)])?;
        Ok(host)
    }

    pub(super) fn add_peer(&mut self, element: Element, zone: ZoneId) -> Result<()> {
        self.star(element, zone)?;
        let host = self.add_host(element, zone)?;
        let [up, down] = [("bw_out", "UP"), ("bw_in", "DOWN")].map(|(attribute, direction)| {
            let kind = LinkKind::cable(element.parse(attribute, units::bandwidth)?, Seconds::ZERO);
            let name = format!("link_{}_{direction}", element.require("id")?);
            self.platform.links.add(kind, Names::One(name)).map(|bundle| bundle.up(0))
        });
        self.star(element, zone)?.spokes.insert(host, Spokes { count: 1, up: up?, down: down? });
        Ok(())
    }

    /// Adds hosts as `element` describes them, and gives the first.
    pub(super) fn add_hosts(
        &mut self,
        element: Element,
        names: Names,
        zone: ZoneId,
    ) -> Result<HostId> {
        let pstates: Vec<_> =
            element.parse("speed", |text| text.split(',').map(units::speed_or_zero).collect())?;
        refuse_decimal_comma(element)?;
        let speed = initial_speed(element, &pstates)?;
        let cores = element.optional("core", |text| units::count(text, "cores"))?.unwrap_or(1);
        let first = HostId(self.platform.hosts.count);
        let (host, properties) = (Host { speed, cores }, properties(element)?);
        let disks = element.tagged("disk").map(disk).collect::<Result<_>>()?;
        let stated_speed = host.speed;
        self.platform.hosts.add(HostRun {
            first,
            names,
            zone,
            host,
            stated_speed,
            properties,
            disks,
        })?;
        Ok(first)
    }
}

/// `2,5Gf` would otherwise be two pstates, the first of 2 flops a second.
fn refuse_decimal_comma(element: Element) -> Result<()> {
    let text = element.require("speed")?;
    match text.split_once(',') {
        Some((whole, rest))
            if whole.parse().is_ok_and(|number: u64| number > 0)
                && rest.starts_with(|letter: char| letter.is_ascii_digit())
                && rest.ends_with(char::is_alphabetic) =>
        {
            let cause = format!("`{}` may be one speed or a list of pstates", excerpt(text));
            Err(element
                .error_in("speed", cause)
                .help("use a point as the decimal mark, or give each pstate a unit"))
        }
        _ => Ok(()),
    }
}

fn initial_speed(element: Element, pstates: &[Speed]) -> Result<Speed> {
    let pstate = element.optional("pstate", |text| {
        text.parse().ok().filter(|&pstate: &usize| pstate < pstates.len()).ok_or_else(|| {
            Diagnostic::new(format!("this host has no pstate `{}`", excerpt(text)))
                .help(format!("its speeds are numbered from 0 to {}", pstates.len() - 1))
        })
    })?;
    element.parse("speed", |text| {
        units::speed(text.split(',').nth(pstate.unwrap_or(0)).unwrap_or_default())
    })
}

fn properties(element: Element) -> Result<BTreeMap<String, String>> {
    let pair = |prop: Element| {
        Ok((prop.require("id")?.to_owned(), prop.get("value").unwrap_or_default().to_owned()))
    };
    element.tagged("prop").map(pair).collect()
}

fn disk(element: Element) -> Result<Disk> {
    Ok(Disk {
        read: element.parse("read_bw", units::bandwidth)?,
        write: element.parse("write_bw", units::bandwidth)?,
    })
}
