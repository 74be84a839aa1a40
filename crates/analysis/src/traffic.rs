//! Who sends how much to whom, and in what sizes.

use mpirage_base::{Bytes, Seconds};
use mpirage_mpi::{Message, WorldRank};

/// With more ranks, each row and column of the matrix stands for several.
const MOST_SIDE: u32 = 256;

#[derive(Clone, Copy, Default)]
pub struct Volume {
    pub messages: u64,
    pub bytes: Bytes,
}

impl Volume {
    #[inline]
    fn add(&mut self, size: Bytes) {
        self.messages += 1;
        self.bytes += size;
    }
}

#[derive(Clone, Copy, Default)]
pub struct SizeClass {
    pub volume: Volume,
    /// Those that have arrived, and their summed times on the network.
    pub arrived: u64,
    pub flight: Seconds,
    pub contention: Seconds,
}

pub struct Traffic {
    pub ranks_per_cell: u32,
    pub side: u32,
    /// Row by row; a row is a sender.
    pub matrix: Vec<Volume>,
    /// By the number of bits in the size.
    pub sizes: [SizeClass; 65],
}

impl Traffic {
    pub fn new(ranks: u32) -> Self {
        let ranks_per_cell = ranks.div_ceil(MOST_SIDE).max(1);
        let side = ranks.div_ceil(ranks_per_cell);
        let matrix = vec![Volume::default(); (side * side) as usize];
        Self { ranks_per_cell, side, matrix, sizes: [SizeClass::default(); 65] }
    }

    #[inline]
    pub fn note_send(&mut self, message: &Message) {
        let cell = |rank: WorldRank| rank.0 / self.ranks_per_cell;
        let index = cell(message.from) * self.side + cell(message.to);
        self.matrix[index as usize].add(message.size);
        self.class(message.size).volume.add(message.size);
    }

    #[inline]
    pub fn note_arrival(&mut self, size: Bytes, flight: Seconds, contention: Seconds) {
        let class = self.class(size);
        class.arrived += 1;
        class.flight += flight;
        class.contention += contention;
    }

    #[inline]
    fn class(&mut self, size: Bytes) -> &mut SizeClass {
        &mut self.sizes[(u64::BITS - size.0.leading_zeros()) as usize]
    }
}
