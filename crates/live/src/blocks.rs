//! Data in consecutive pieces, one for each peer.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Payload;

/// Cheap to clone. Equal pieces take no memory beside their data.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Blocks {
    data: Payload,
    count: u32,
    /// Where each piece ends, unless they are equal.
    ends: Option<Arc<[usize]>>,
}

impl Blocks {
    pub fn single(data: Payload) -> Self {
        Self::equal(data, 1)
    }

    pub fn equal(data: Payload, count: u32) -> Self {
        Self { data, count, ends: None }
    }

    /// `sizes` add up to the size of `data`.
    pub fn sized(data: Payload, sizes: impl Iterator<Item = usize> + Clone) -> Self {
        let (first, count) = (sizes.clone().next(), sizes.clone().count() as u32);
        let uneven = sizes.clone().any(|size| Some(size) != first);
        let running = |end: &mut usize, size| {
            *end += size;
            Some(*end)
        };
        Self { data, count, ends: uneven.then(|| sizes.scan(0, running).collect()) }
    }

    pub fn join<'a>(pieces: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        let sizes = pieces.clone().map(<[u8]>::len);
        let mut data = Vec::with_capacity(sizes.clone().sum());
        pieces.for_each(|piece| data.extend_from_slice(piece));
        Self::sized(data.into(), sizes)
    }

    /// Empty if there is no such piece.
    #[inline]
    pub fn get(&self, index: u32) -> &[u8] {
        &self.data[self.span(index)]
    }

    /// One piece, without copying it.
    pub fn share(&self, index: u32) -> Payload {
        self.data.slice(self.span(index))
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[u8]> + Clone {
        (0..self.count).map(|index| self.get(index))
    }

    /// All the pieces, end to end.
    pub fn data(&self) -> &Payload {
        &self.data
    }

    /// The size of every piece, if they are equal.
    pub fn common_size(&self) -> Option<usize> {
        self.ends.is_none().then(|| self.data.len() / self.count.max(1) as usize)
    }

    #[inline]
    fn span(&self, index: u32) -> std::ops::Range<usize> {
        let at = index as usize;
        match &self.ends {
            _ if index >= self.count => 0..0,
            Some(ends) => at.checked_sub(1).map_or(0, |before| ends[before])..ends[at],
            None => {
                let size = self.data.len() / self.count as usize;
                at * size..(at + 1) * size
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn joined_pieces_come_apart_again(pieces in vec(vec(any::<u8>(), 0..3), 0..5)) {
            let blocks = Blocks::join(pieces.iter().map(Vec::as_slice));
            prop_assert_eq!(blocks.iter().collect::<Vec<_>>(), pieces.clone());
            prop_assert!(blocks.get(pieces.len() as u32).is_empty());
        }
    }
}
