//! A layout with its bounds, and the three ways to make one from others.
//!
//! Where the standard leaves room, as for the padding of a struct, the bounds are those of MPICH
//! 4.0.2. Parts that hold no data are the exception: they count here, and MPICH mostly drops them.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::layout::{Layout, List};
use super::{Kind, Predefined, Runs};

/// A size or a bound would not fit in 63 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

pub(super) fn scaled(count: impl TryInto<i64>, unit: i64) -> Result<i64, TooLarge> {
    count.try_into().ok().and_then(|count| count.checked_mul(unit)).ok_or(TooLarge)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bounds {
    pub lower: i64,
    pub upper: i64,
}

impl Bounds {
    fn new(lower: Option<i64>, upper: Option<i64>) -> Result<Self, TooLarge> {
        let (lower, upper) = lower.zip(upper).ok_or(TooLarge)?;
        upper.checked_sub(lower).map(|_| Self { lower, upper }).ok_or(TooLarge)
    }

    #[inline]
    pub fn extent(self) -> i64 {
        self.upper - self.lower
    }

    /// The bounds of `count` copies, `stride` apart, the first at `displacement`.
    pub fn spread(self, displacement: i64, count: usize, stride: i64) -> Result<Self, TooLarge> {
        let last = scaled(count.saturating_sub(1), stride)?;
        let moved = |bound: i64, by: i64| bound.checked_add(displacement)?.checked_add(by);
        Self::new(moved(self.lower, last.min(0)), moved(self.upper, last.max(0)))
    }

    fn join(self, others: Option<Self>) -> Result<Option<Self>, TooLarge> {
        let others = others.unwrap_or(self);
        Self::new(Some(self.lower.min(others.lower)), Some(self.upper.max(others.upper))).map(Some)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TypeMap {
    pub(super) layout: Layout,
    bounds: Bounds,
    true_bounds: Bounds,
    alignment: usize,
    uniform: Option<Predefined>,
}

impl TypeMap {
    pub(super) const EMPTY: Self = Self {
        layout: Layout::EMPTY,
        bounds: Bounds { lower: 0, upper: 0 },
        true_bounds: Bounds { lower: 0, upper: 0 },
        alignment: 1,
        uniform: None,
    };

    pub(super) fn of(predefined: Predefined) -> Self {
        Self::with_elements(predefined, &|element| {
            let (scalar, count) = element.scalars();
            (scalar.size() * count, scalar.size())
        })
    }

    /// `measure` gives the size and the alignment of an element.
    pub(super) fn with_elements(
        predefined: Predefined,
        measure: &dyn Fn(Predefined) -> (usize, usize),
    ) -> Self {
        let map = match predefined.kind() {
            Kind::Marker => Self::EMPTY,
            Kind::Pair(value, location) => {
                let [value, location] =
                    [value, location].map(|part| Self::with_elements(part, measure));
                let second = value.size().next_multiple_of(location.alignment) as i64;
                let pair = Self::list([(&value, [(0, 1)]), (&location, [(second, 1)])]);
                pair.and_then(Self::padded).expect("a pair is a few bytes")
            }
            _ => {
                let (size, alignment) = measure(predefined);
                let bounds = Bounds { lower: 0, upper: size as i64 };
                let layout = Layout::element(predefined, size);
                Self { layout, bounds, true_bounds: bounds, alignment, uniform: None }
            }
        };
        Self { uniform: Some(predefined), ..map }
    }

    /// `count` copies, `stride` bytes apart.
    pub(super) fn repeat(&self, count: usize, stride: i64) -> Result<Self, TooLarge> {
        Ok(Self {
            layout: self.layout.repeat(count, stride)?,
            bounds: self.bounds.spread(0, count, stride)?,
            true_bounds: self.true_bounds.spread(0, count, stride)?,
            ..*self
        })
    }

    /// For each type in turn, blocks of it, each given by its displacement and its count.
    pub(super) fn list<'a, Blocks: IntoIterator<Item = (i64, usize)>>(
        parts: impl IntoIterator<Item = (&'a Self, Blocks)>,
    ) -> Result<Self, TooLarge> {
        let mut list = List::default();
        let (mut bounds, mut true_bounds, mut uniform, mut alignment) = (None, None, None, 1);
        for (part, blocks) in parts {
            let stride = part.extent();
            list.start_part(&part.layout, stride);
            alignment = alignment.max(part.alignment);
            for (displacement, count) in blocks {
                list.push_block(displacement, count)?;
                bounds = part.bounds.spread(displacement, count, stride)?.join(bounds)?;
                if count > 0 && part.size() > 0 {
                    let held = part.true_bounds.spread(displacement, count, stride)?;
                    let alike = true_bounds.is_none() || uniform == part.uniform;
                    uniform = part.uniform.filter(|_| alike);
                    true_bounds = held.join(true_bounds)?;
                }
            }
        }
        let (bounds, true_bounds) = (bounds.unwrap_or_default(), true_bounds.unwrap_or_default());
        Ok(Self { layout: list.finish(), bounds, true_bounds, alignment, uniform })
    }

    pub(super) fn resized(self, lower: i64, extent: i64) -> Result<Self, TooLarge> {
        Ok(Self { bounds: Bounds::new(Some(lower), lower.checked_add(extent))?, ..self })
    }

    /// Rounds the extent up, as a compiler does with the size of a struct.
    pub(super) fn padded(self) -> Result<Self, TooLarge> {
        let (lower, extent) = (self.bounds.lower, self.extent());
        let padding = extent.wrapping_neg().rem_euclid(self.alignment as i64);
        self.resized(lower, extent.checked_add(padding).ok_or(TooLarge)?)
    }

    /// Reads what [`super::Datatype::encoded`] gave, perhaps in another rank.
    pub fn decode(encoded: &[u8]) -> Self {
        postcard::from_bytes(encoded).expect("every rank runs the same library")
    }

    #[inline]
    pub fn size(&self) -> usize {
        self.layout.size
    }

    #[inline]
    pub fn extent(&self) -> i64 {
        self.bounds.extent()
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// The bounds of the data alone.
    pub fn true_bounds(&self) -> Bounds {
        self.true_bounds
    }

    /// The bounds of the data of `count` items.
    pub fn span(&self, count: usize) -> Result<Bounds, TooLarge> {
        self.true_bounds.spread(0, count, self.extent())
    }

    pub fn alignment(&self) -> usize {
        self.alignment
    }

    /// The one predefined type that all of the data is of.
    pub fn uniform(&self) -> Option<Predefined> {
        self.uniform
    }

    /// Where `count` items start, if they lie in memory just as they do when packed.
    #[inline]
    pub fn dense_from(&self, count: usize) -> Option<i64> {
        self.layout.dense_when_repeated(count, self.extent())
    }

    /// Visits the offsets of a `range` of the packed bytes of consecutive items, in packed order.
    #[inline]
    pub fn walk(&self, range: Range<usize>, mut visit: impl FnMut(Runs)) {
        self.layout.walk(0, self.extent(), range, &mut visit);
    }

    /// How many elements fill `bytes` exactly, as `MPI_Get_elements` asks.
    pub fn elements_in(&self, bytes: usize) -> Option<usize> {
        self.layout.convert_prefix(bytes, |layout| layout.size, |layout| layout.elements)
    }

    /// How many whole elements the first `bytes` hold.
    pub fn elements_within(&self, bytes: usize) -> usize {
        (0..=bytes).rev().find_map(|bytes| self.elements_in(bytes)).unwrap_or(0)
    }

    /// The packed bytes of the first `elements`, as `MPI_Status_set_elements` asks.
    pub fn bytes_of_elements(&self, elements: usize) -> Option<usize> {
        self.layout.convert_prefix(elements, |layout| layout.elements, |layout| layout.size)
    }
}
