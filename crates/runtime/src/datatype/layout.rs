//! Where the elements of a datatype lie, as nested loops and lists.
//!
//! Invariant: no loop or block inside a layout is empty, and a walk over any range of the packed
//! bytes costs time in proportion to the runs in that range, plus the logarithm of the rest.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Predefined, TooLarge};

/// `count` stretches of `length` bytes, `stride` apart, the first at `offset`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Runs {
    pub offset: i64,
    pub length: usize,
    pub count: usize,
    pub stride: i64,
}

impl Runs {
    #[inline]
    fn single(offset: i64, length: usize) -> Self {
        Self { offset, length, count: 1, stride: 0 }
    }

    #[inline]
    pub fn offsets(self) -> impl Iterator<Item = i64> {
        (0..self.count).map(move |i| step(self.offset, i, self.stride))
    }
}

/// Is shown memory in packed order, in the largest regular pieces that a layout has.
pub trait Visitor {
    fn runs(&mut self, runs: Runs);

    /// Stretches of `length` bytes at these displacements from `origin`.
    fn scattered(&mut self, origin: i64, length: usize, displacements: &[i64]) {
        for displacement in displacements {
            self.runs(Runs::single(origin.wrapping_add(*displacement), length));
        }
    }

    /// Is offered whole copies of an item that has gaps. If it declines, it is shown their pieces.
    fn take_whole(&mut self, _item: &Layout, _items: Runs) -> bool {
        false
    }
}

impl<Visit: FnMut(Runs)> Visitor for Visit {
    #[inline]
    fn runs(&mut self, runs: Runs) {
        self(runs);
    }
}

/// Addresses wrap, since a displacement from `MPI_BOTTOM` may be any address.
#[inline]
fn step(origin: i64, index: usize, stride: i64) -> i64 {
    origin.wrapping_add((index as i64).wrapping_mul(stride))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layout {
    pub size: usize,
    pub elements: usize,
    /// Where the packed bytes start, if they lie in memory in one piece and in order.
    pub dense_from: Option<i64>,
    shape: Shape,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Shape {
    Empty,
    Element(Predefined),
    Loop {
        count: usize,
        stride: i64,
        body: Arc<Layout>,
    },
    /// Copies of one body at any displacements.
    Scatter {
        displacements: Arc<[i64]>,
        body: Arc<Layout>,
    },
    List(Arc<List>),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct List {
    /// The layouts that blocks repeat, each with its stride.
    parts: Vec<(Layout, i64)>,
    blocks: Vec<Block>,
    size: usize,
    elements: usize,
}

#[derive(Debug, Serialize, Deserialize)]
struct Block {
    displacement: i64,
    count: usize,
    part: usize,
    packed_start: usize,
}

/// Sizes stay within `MPI_Count`.
fn checked_size(size: Option<usize>) -> Result<usize, TooLarge> {
    size.filter(|&size| i64::try_from(size).is_ok()).ok_or(TooLarge)
}

impl List {
    /// Makes the blocks that follow repeat `part`, `stride` apart.
    pub fn start_part(&mut self, part: &Layout, stride: i64) {
        self.parts.push((part.clone(), stride));
    }

    pub fn push_block(&mut self, displacement: i64, count: usize) -> Result<(), TooLarge> {
        let part = self.parts.len() - 1;
        let (layout, _) = &self.parts[part];
        let size = checked_size(layout.size.checked_mul(count))?;
        if size > 0 {
            self.blocks.push(Block { displacement, count, part, packed_start: self.size });
            self.size = checked_size(self.size.checked_add(size))?;
            self.elements += layout.elements * count;
        }
        Ok(())
    }

    pub fn finish(self) -> Layout {
        if self.blocks.is_empty() {
            return Layout::EMPTY;
        }
        let mut origins = self.blocks.iter().map(|block| {
            let (part, stride) = &self.parts[block.part];
            let start = part.dense_when_repeated(block.count, *stride)?;
            Some(block.displacement.wrapping_add(start).wrapping_sub(block.packed_start as i64))
        });
        let dense_from = origins.next().flatten();
        let dense_from = dense_from.filter(|_| origins.all(|origin| origin == dense_from));
        let (size, elements) = (self.size, self.elements);
        let shape = self.as_scatter().unwrap_or_else(|| Shape::List(Arc::new(self)));
        Layout { size, elements, dense_from, shape }
    }

    fn as_scatter(&self) -> Option<Shape> {
        let &Block { part, count, .. } = self.blocks.first()?;
        if self.blocks.iter().any(|block| (block.part, block.count) != (part, count)) {
            return None;
        }
        let (part, stride) = &self.parts[part];
        let displacements = self.blocks.iter().map(|block| block.displacement).collect();
        Some(Shape::Scatter { displacements, body: Arc::new(part.repeat(count, *stride).ok()?) })
    }

    fn walk(&self, origin: i64, range: Range<usize>, visit: &mut impl Visitor) {
        let first = match range.start {
            0 => 0,
            start => self.blocks.partition_point(|block| block.packed_start <= start) - 1,
        };
        let blocks = self.blocks[first..].iter();
        for block in blocks.take_while(|block| block.packed_start < range.end) {
            let (part, stride) = &self.parts[block.part];
            let start = range.start.saturating_sub(block.packed_start);
            let end = (range.end - block.packed_start).min(part.size * block.count);
            part.walk(origin.wrapping_add(block.displacement), *stride, start..end, visit);
        }
    }
}

impl Layout {
    pub const EMPTY: Self = Self { size: 0, elements: 0, dense_from: Some(0), shape: Shape::Empty };

    pub fn element(element: Predefined, size: usize) -> Self {
        Self { size, elements: 1, dense_from: Some(0), shape: Shape::Element(element) }
    }

    pub fn repeat(&self, count: usize, stride: i64) -> Result<Self, TooLarge> {
        let size = checked_size(self.size.checked_mul(count))?;
        Ok(match (size, count) {
            (0, _) => Self::EMPTY,
            (_, 1) => self.clone(),
            _ => Self {
                size,
                elements: self.elements * count,
                dense_from: self.dense_when_repeated(count, stride),
                shape: Shape::Loop { count, stride, body: Arc::new(self.clone()) },
            },
        })
    }

    #[inline]
    pub fn dense_when_repeated(&self, count: usize, stride: i64) -> Option<i64> {
        self.dense_from.filter(|_| count <= 1 || stride == self.size as i64)
    }

    /// Visits, in packed order, the memory of a `range` of the packed bytes of endless copies of
    /// this layout that lie `stride` apart from `origin` on.
    #[inline]
    pub fn walk(&self, origin: i64, stride: i64, range: Range<usize>, visit: &mut impl Visitor) {
        if range.is_empty() {
            return;
        }
        match self.dense_from {
            Some(start) if stride == self.size as i64 || range.end <= self.size => {
                let offset = step(origin.wrapping_add(start), range.start, 1);
                visit.runs(Runs::single(offset, range.len()));
            }
            _ => self.walk_copies(origin, stride, range, visit),
        }
    }

    fn walk_copies(&self, origin: i64, stride: i64, range: Range<usize>, visit: &mut impl Visitor) {
        let size = self.size;
        let (mut copy, mut skipped) = (range.start / size, range.start % size);
        let mut left = range.len();
        while left > 0 {
            let origin = step(origin, copy, stride);
            let length = left.min(size - skipped);
            let mut count = if length == size { left / size } else { 1 };
            let whole = Runs { offset: origin, length, count, stride };
            match self.dense_from {
                Some(start) => {
                    let offset = step(origin.wrapping_add(start), skipped, 1);
                    visit.runs(Runs { offset, ..whole });
                }
                _ if count > 1 && visit.take_whole(self, whole) => {}
                _ => {
                    count = 1;
                    self.walk_inside(origin, skipped..skipped + length, visit);
                }
            }
            (copy, skipped, left) = (copy + count, 0, left - length * count);
        }
    }

    /// Visits a `range` of the packed bytes of one copy.
    fn walk_inside(&self, origin: i64, range: Range<usize>, visit: &mut impl Visitor) {
        match &self.shape {
            Shape::Loop { stride, body, .. } => body.walk(origin, *stride, range, visit),
            Shape::Scatter { displacements, body } => {
                body.walk_scattered(origin, displacements, range, visit);
            }
            Shape::List(list) => list.walk(origin, range, visit),
            Shape::Empty | Shape::Element(_) => unreachable!("these are dense"),
        }
    }

    fn walk_scattered(
        &self,
        origin: i64,
        displacements: &[i64],
        mut range: Range<usize>,
        visit: &mut impl Visitor,
    ) {
        let size = self.size;
        while !range.is_empty() {
            let (copy, skipped) = (range.start / size, range.start % size);
            if let Some(start) = self.dense_from.filter(|_| skipped == 0 && range.len() >= size) {
                let whole = &displacements[copy..range.end / size];
                visit.scattered(origin.wrapping_add(start), size, whole);
                range.start += whole.len() * size;
            } else {
                let part = skipped..size.min(skipped + range.len());
                range.start += part.len();
                self.walk(origin.wrapping_add(displacements[copy]), 0, part, visit);
            }
        }
    }

    /// The layouts directly inside this one, in packed order, each with its number of copies.
    fn children(&self) -> impl Iterator<Item = (&Self, usize)> {
        let (body, list) = match &self.shape {
            Shape::Loop { count, body, .. } => (Some((&**body, *count)), None),
            Shape::Scatter { displacements, body } => (Some((&**body, displacements.len())), None),
            Shape::List(list) => (None, Some(list)),
            Shape::Empty | Shape::Element(_) => (None, None),
        };
        let blocks = list.into_iter().flat_map(|list| {
            list.blocks.iter().map(|block| (&list.parts[block.part].0, block.count))
        });
        body.into_iter().chain(blocks)
    }

    /// Visits the elements of `copies` of this layout in packed order, like ones together.
    pub fn for_each_element(&self, copies: usize, visit: &mut impl FnMut(Predefined, usize)) {
        match &self.shape {
            Shape::Empty => {}
            Shape::Element(element) => visit(*element, copies),
            Shape::Loop { body, .. } | Shape::Scatter { body, .. } => {
                body.for_each_element(copies * (self.size / body.size), visit);
            }
            Shape::List(_) => (0..copies)
                .flat_map(|_| self.children())
                .for_each(|(child, count)| child.for_each_element(count, visit)),
        }
    }

    /// The sum of `weight` over the elements.
    pub fn total(&self, weight: &impl Fn(Predefined) -> usize) -> usize {
        match self.shape {
            Shape::Element(element) => weight(element),
            _ => self.children().map(|(child, count)| child.total(weight) * count).sum(),
        }
    }

    /// The first `amount` of endless copies of this layout, taken by the measure `from`, in the
    /// measure `to`. Gives nothing if that ends inside an element.
    pub fn convert_prefix(
        &self,
        amount: usize,
        from: fn(&Self) -> usize,
        to: fn(&Self) -> usize,
    ) -> Option<usize> {
        if amount == 0 {
            return Some(0);
        }
        let mut converted = amount.checked_div(from(self))?.checked_mul(to(self))?;
        let mut left = amount % from(self);
        for (child, count) in self.children() {
            if left < from(child) * count {
                return converted.checked_add(child.convert_prefix(left, from, to)?);
            }
            left -= from(child) * count;
            converted = converted.checked_add(to(child) * count)?;
        }
        (left == 0).then_some(converted)
    }
}
