//! Changes to a whole platform, for sweeps.

use std::ops::RangeInclusive;

use mpirage_base::{Diagnostic, Result};

use crate::link::Role;
use crate::zone::{Routing, Star};
use crate::{Platform, ProfileTarget, units};

/// No cluster has such a number of seconds, or of bytes or flops a second.
const LIKELY_FACTORS: RangeInclusive<f64> = 0.1..=1000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantity {
    Bandwidth,
    Latency,
    Speed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adjustment {
    quantity: Quantity,
    /// Whether `value` is a factor.
    scale: bool,
    value: f64,
}

impl Adjustment {
    /// Reads a factor such as `x2`, or a value such as `100Gbps`.
    pub fn parse(quantity: Quantity, text: &str) -> Result<Self> {
        let factor = text.trim().strip_prefix(['x', 'X']);
        let value = match (factor, quantity) {
            (Some(factor), _) => {
                factor.parse().ok().filter(|&factor| quantity.allows(factor)).ok_or_else(|| {
                    Diagnostic::new(format!("`{text}` is not a positive factor"))
                        .help("write `x2` for twice the platform's value, or `x0.5` for half")
                })?
            }
            _ if text.trim().parse().is_ok_and(|bare| LIKELY_FACTORS.contains(&bare)) => {
                return Err(Diagnostic::new(format!("`{text}` has neither a unit nor an `x`"))
                    .help(format!("write `x{}` for a factor, or add the unit", text.trim())));
            }
            (_, Quantity::Bandwidth) => units::bandwidth(text)?.0,
            (_, Quantity::Latency) => units::time(text)?.0,
            (_, Quantity::Speed) => units::speed(text)?.0,
        };
        Ok(Self { quantity, scale: factor.is_some(), value })
    }

    /// The new value of something that stands for `width` units side by side.
    fn applied(self, old: f64, width: u32) -> Result<f64> {
        let new = self.value * if self.scale { old } else { width.into() };
        if self.quantity.allows(new) {
            return Ok(new);
        }
        Err(Diagnostic::new(format!(
            "this change turns {old:e} into {new:e}, which is out of range"
        ))
        .help("use a factor nearer to 1"))
    }
}

impl Quantity {
    fn allows(self, value: f64) -> bool {
        (value.is_normal() && value > 0.0) || (self == Self::Latency && value == 0.0)
    }
}

impl Platform {
    /// Changes every host, or every link between hosts. Loopback links stay as they are, and
    /// limiters only follow a factor. After an error the platform is partly changed.
    pub fn adjust(&mut self, change: Adjustment) -> Result<()> {
        match change.quantity {
            Quantity::Speed => self.adjust_hosts(change),
            Quantity::Bandwidth => self.adjust_links(change),
            Quantity::Latency => self.adjust_distances(change).and(self.adjust_links(change)),
        }
    }

    fn adjust_hosts(&mut self, change: Adjustment) -> Result<()> {
        for run in &mut self.hosts.runs {
            run.host.speed.0 = change.applied(run.host.speed.0, 1)?;
        }
        Ok(())
    }

    fn adjust_distances(&mut self, change: Adjustment) -> Result<()> {
        let mut routings = self.zones.iter().map(|zone| &zone.routing);
        if change.scale {
            self.distance_factor *= change.value;
        } else if routings.any(|it| matches!(it, Routing::Star(Star { coordinates: Some(_), .. })))
        {
            return Err(Diagnostic::new("the latencies of a Vivaldi zone come from coordinates")
                .help("vary them by a factor, such as `x2`"));
        }
        Ok(())
    }

    fn adjust_links(&mut self, change: Adjustment) -> Result<()> {
        let mut ratios = vec![1.0; self.links.runs.len()];
        for (run, ratio) in self.links.runs.iter_mut().zip(&mut ratios) {
            let width = match run.kind.role {
                Role::Cable { width } => width,
                Role::Limiter if change.scale => 1,
                Role::Limiter | Role::Loopback => continue,
            };
            let (value, width) = match change.quantity {
                Quantity::Latency => (&mut run.kind.link.latency.0, 1),
                _ => (&mut run.kind.link.bandwidth.0, width),
            };
            let old = std::mem::replace(value, change.applied(*value, width)?);
            if change.scale {
                *ratio = change.value;
            } else if old > 0.0 {
                *ratio = *value / old;
            }
        }
        for profile in &mut self.profiles {
            if let (ProfileTarget::LinkBandwidth(link), Quantity::Bandwidth)
            | (ProfileTarget::LinkLatency(link), Quantity::Latency) =
                (profile.target, change.quantity)
            {
                profile.scale *= ratios[self.links.position(link)];
            }
        }
        Ok(())
    }
}
