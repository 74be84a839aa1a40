//! The part of a file that a rank sees.
//!
//! A position counts elementary types, and only those that the view shows.

use std::ops::Range;

use super::Representation;
use crate::abi::{MPI_ERR_ARG, MPI_ERR_IO};
use crate::datatype::{Buffer, Datatype, TypeMap};
use crate::rank::{Result, ensure, error};

pub struct View {
    pub displacement: i64,
    pub elementary: Datatype,
    pub filetype: Datatype,
    pub representation: Representation,
    /// The file type as it lies in the file.
    tile: TypeMap,
    /// The bytes of an elementary type in the file.
    unit: usize,
}

impl View {
    pub fn of_bytes() -> Self {
        Self {
            displacement: 0,
            elementary: Datatype::BYTE,
            filetype: Datatype::BYTE,
            representation: Representation::Native,
            tile: Datatype::BYTE.map().clone(),
            unit: 1,
        }
    }

    pub fn new(
        displacement: i64,
        [elementary, filetype]: [Datatype; 2],
        representation: Representation,
        writable: bool,
    ) -> Result<Self> {
        let (unit, tile) = (representation.map(&elementary)?, representation.map(&filetype)?);
        ensure!(
            tile.size().is_multiple_of(unit.size()),
            MPI_ERR_ARG,
            "the file type is not made of whole elementary types"
        );
        check_order(&unit, "elementary type", writable)?;
        check_order(&tile, "file type", writable)?;
        Ok(Self { displacement, elementary, filetype, representation, tile, unit: unit.size() })
    }

    /// The bytes that these items take in the file: none, if the view shows nothing.
    pub fn room_for(&self, items: &Buffer) -> Result<usize> {
        if self.tile.size() == 0 {
            return Ok(0);
        }
        let size = items.count() * self.representation.size(items.datatype())?;
        let whole = size.is_multiple_of(self.unit);
        ensure!(whole, MPI_ERR_IO, "the data is not a whole number of the view's elementary types");
        Ok(size)
    }

    /// How many positions `bytes` reach over.
    pub fn positions_in(&self, bytes: usize) -> i64 {
        bytes.div_ceil(self.unit.max(1)) as i64
    }

    /// The visible bytes that `size` bytes from `position` on are.
    pub fn range(&self, position: i64, size: usize) -> Result<Range<usize>> {
        ensure!(position >= 0, MPI_ERR_ARG, "the offset is negative: {position}");
        let within_a_file = || {
            let start = (position as usize).checked_mul(self.unit)?;
            let end = start.checked_add(size)?;
            let span = self.tile.span(end.div_ceil(self.tile.size().max(1))).ok()?;
            span.upper.checked_add(self.displacement).map(|_| start..end)
        };
        within_a_file().ok_or_else(|| error!(MPI_ERR_ARG, "offset {position} is past any file"))
    }

    /// Visits the bytes of the file that hold a `range` of the visible ones.
    pub fn walk(&self, range: Range<usize>, visit: &mut dyn FnMut(Range<u64>)) {
        self.tile.walk(range, |runs| {
            for offset in runs.offsets() {
                let start = offset.wrapping_add(self.displacement) as u64;
                visit(start..start.saturating_add(runs.length as u64));
            }
        });
    }

    pub fn byte_offset(&self, position: i64) -> Result<i64> {
        let mut offset = self.displacement;
        let range = self.range(position, self.tile.size().min(1))?;
        self.walk(range, &mut |piece| offset = piece.start as i64);
        Ok(offset)
    }

    /// The first position that starts at or past the end of a file of this size.
    pub fn end(&self, file_size: u64) -> i64 {
        let (mut low, mut high) = (0, if self.tile.size() == 0 { 0 } else { file_size as i64 });
        while low < high {
            let middle = low.midpoint(high);
            if self.byte_offset(middle).is_ok_and(|offset| offset < file_size as i64) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        low
    }
}

/// The standard's rules for the displacements of the types of a view.
fn check_order(map: &TypeMap, what: &str, writable: bool) -> Result {
    let (mut least, mut ordered) = (0, true);
    map.walk(0..map.size(), |runs| {
        let advance = if writable { runs.length as i64 } else { 0 };
        ordered &= runs.offset >= least && (runs.count == 1 || runs.stride >= advance);
        least = runs.offset + (runs.count as i64 - 1) * runs.stride + advance;
    });
    let overlap = if writable { ", and may not overlap in a file that can be written" } else { "" };
    ensure!(ordered, MPI_ERR_IO, "the {what}'s displacements must rise from zero up{overlap}");
    Ok(())
}
