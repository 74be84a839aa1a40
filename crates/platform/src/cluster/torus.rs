//! A torus with dimension-order routing. Each host owns one cable a dimension, to its successor.

use mpirage_base::Result;

use super::divisor::Divisor;
use super::{Blueprint, Walk};
use crate::link::{Bundle, Links};

#[derive(Clone, Debug)]
pub(super) struct Torus {
    sizes: Vec<Divisor>,
    cables: Bundle,
}

impl Torus {
    pub fn new(sizes: &[u32], plan: &Blueprint, links: &mut Links) -> Result<Self> {
        let count = u64::from(plan.hosts.radical.len()) * sizes.len() as u64;
        let cables = plan.add_computed(links, plan.cable, count)?;
        Ok(Self { sizes: sizes.iter().copied().map(Divisor::new).collect(), cables })
    }

    #[inline]
    pub fn route(&self, from: u32, to: u32, walk: &mut Walk) {
        let dimensions = self.sizes.len() as u32;
        let (mut here, mut stride) = (from, 1);
        let (mut from_rest, mut to_rest) = (from, to);
        for (dimension, size) in (0..).zip(&self.sizes) {
            let (mut at, target);
            (from_rest, at) = size.split(from_rest);
            (to_rest, target) = size.split(to_rest);
            let origin = here - at * stride;
            let forwards = goes_forwards(at, target, size.value);
            while at != target {
                walk.limiter(here);
                if forwards {
                    walk.cable(self.cables.up(here * dimensions + dimension));
                    at = if at + 1 == size.value { 0 } else { at + 1 };
                    here = origin + at * stride;
                } else {
                    at = if at == 0 { size.value - 1 } else { at - 1 };
                    here = origin + at * stride;
                    walk.cable(self.cables.down(here * dimensions + dimension));
                }
            }
            stride *= size.value;
        }
        walk.limiter(to);
    }

    pub fn cable_name(&self, cluster: &str, cable: u32) -> String {
        let dimensions = self.sizes.len() as u32;
        let (owner, dimension) = (cable / dimensions, (cable % dimensions) as usize);
        let stride: u32 = self.sizes[..dimension].iter().map(|size| size.value).product();
        let size = self.sizes[dimension].value;
        let at = owner / stride % size;
        let next = owner - at * stride + (at + 1) % size * stride;
        format!("{cluster}_link_from_{owner}_to_{next}")
    }
}

/// The shorter way round. As in SimGrid, a tie goes forwards, except from the middle to 0.
#[inline]
fn goes_forwards(from: u32, to: u32, size: u32) -> bool {
    let ahead = if to >= from { to - from } else { to + size - from };
    ahead <= size / 2 && !(to == 0 && 2 * from == size)
}
