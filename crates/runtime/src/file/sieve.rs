//! Reads and writes scattered pieces of a file in few system calls.
//!
//! Pieces that lie close together are moved as one stretch, gaps included. Writing the gaps back
//! loses nothing that another rank wrote, because only one rank runs at a time.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// Copying a gap of this size costs about as much as a system call.
const WIDEST_GAP: u64 = 4096;
const LONGEST_STRETCH: u64 = 1 << 20;

/// Is shown the bytes of the file that hold consecutive data, piece by piece.
type Visit<'a> = &'a mut dyn FnMut(Range<u64>);

/// Gives how many bytes came before the end of the file.
pub fn read(file: &File, pieces: impl FnOnce(Visit<'_>), data: &mut [u8]) -> io::Result<usize> {
    let (mut done, mut stretch) = (0, Vec::new());
    for_each_group(pieces, WIDEST_GAP, |group| {
        if let [piece] = group {
            let found = read_up_to(file, &mut data[done..][..length(piece)], piece.start)?;
            done += found;
            return Ok(found == length(piece));
        }
        let found = read_stretch(file, group, &mut stretch)?;
        for piece in within_stretch(group) {
            let held = &stretch[piece.start.min(found)..piece.end.min(found)];
            data[done..][..held.len()].copy_from_slice(held);
            done += held.len();
        }
        Ok(found == stretch.len())
    })?;
    Ok(done)
}

pub fn write(
    file: &File,
    readable: bool,
    pieces: impl FnOnce(Visit<'_>),
    mut data: &[u8],
) -> io::Result<()> {
    let mut stretch = Vec::new();
    let mut take = |length| data.split_off(..length).expect("the pieces add up to the data");
    for_each_group(pieces, if readable { WIDEST_GAP } else { 0 }, |group| {
        if let [piece] = group {
            return file.write_all_at(take(length(piece)), piece.start).map(|()| true);
        }
        read_stretch(file, group, &mut stretch)?;
        for piece in within_stretch(group) {
            stretch[piece.clone()].copy_from_slice(take(piece.len()));
        }
        file.write_all_at(&stretch, group[0].start).map(|()| true)
    })
}

/// Visits groups of near, ascending pieces, for as long as `visit` gives `true`.
fn for_each_group(
    pieces: impl FnOnce(Visit<'_>),
    widest_gap: u64,
    mut visit: impl FnMut(&[Range<u64>]) -> io::Result<bool>,
) -> io::Result<()> {
    let (mut group, mut going_on) = (Vec::<Range<u64>>::new(), Ok(true));
    pieces(&mut |piece| {
        if let Some(last) = group.last() {
            let gap = piece.start.checked_sub(last.end);
            let fits = piece.end.wrapping_sub(group[0].start) <= LONGEST_STRETCH;
            if gap == Some(0) && (fits || group.len() == 1) {
                let last = group.len() - 1;
                return group[last].end = piece.end;
            }
            if !(fits && gap.is_some_and(|gap| gap <= widest_gap)) {
                if matches!(going_on, Ok(true)) {
                    going_on = visit(&group);
                }
                group.clear();
            }
        }
        group.push(piece);
    });
    if going_on? && !group.is_empty() {
        visit(&group)?;
    }
    Ok(())
}

fn length(piece: &Range<u64>) -> usize {
    (piece.end - piece.start) as usize
}

fn within_stretch(group: &[Range<u64>]) -> impl Iterator<Item = Range<usize>> {
    let start = group[0].start;
    group.iter().map(move |piece| (piece.start - start) as usize..(piece.end - start) as usize)
}

/// Past the end of the file, the stretch holds zeros. Gives how many bytes came before.
fn read_stretch(file: &File, group: &[Range<u64>], stretch: &mut Vec<u8>) -> io::Result<usize> {
    let whole = group[0].start..group[group.len() - 1].end;
    stretch.resize(length(&whole), 0);
    let found = read_up_to(file, stretch, whole.start)?;
    stretch[found..].fill(0);
    Ok(found)
}

fn read_up_to(file: &File, data: &mut [u8], offset: u64) -> io::Result<usize> {
    let mut done = 0;
    while done < data.len() {
        match file.read_at(&mut data[done..], offset + done as u64) {
            Ok(0) => break,
            Ok(found) => done += found,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(done)
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn amount() -> impl Strategy<Value = u64> {
        prop_oneof![8 => 0..4_u64, 2 => WIDEST_GAP - 1..WIDEST_GAP + 2, 1 => Just(LONGEST_STRETCH / 2)]
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]
        #[test]
        fn pieces_move_as_they_would_one_by_one(
            steps in vec((amount(), amount()), 1..8),
            old_size in amount(),
            readable: bool,
        ) {
            let mut end = 0;
            let pieces: Vec<_> = steps.iter().map(|(gap, extra)| {
                let start = end + gap;
                end = start + extra + 1;
                start as usize..end as usize
            }).collect();
            let walk = |visit: &mut dyn FnMut(Range<u64>)| {
                pieces.iter().for_each(|piece| visit(piece.start as u64..piece.end as u64));
            };
            let mut image = vec![0xff; old_size as usize];
            let file = tempfile::tempfile().unwrap();
            file.write_all_at(&image, 0).unwrap();
            let data: Vec<_> = (1..).zip(&pieces).map(|(i, piece)| vec![i; piece.len()]).collect();
            let (all, mut found) = (data.concat(), vec![0; data.concat().len()]);

            let before_end = |piece: &Range<usize>| piece.end.min(image.len()).saturating_sub(piece.start);
            prop_assert_eq!(read(&file, walk, &mut found).unwrap(), pieces.iter().map(before_end).sum::<usize>());

            write(&file, readable, walk, &all).unwrap();
            image.resize(image.len().max(end as usize), 0);
            for (piece, data) in pieces.iter().zip(&data) {
                image[piece.clone()].copy_from_slice(data);
            }
            let mut written = vec![0; image.len() + 1];
            prop_assert_eq!(read_up_to(&file, &mut written, 0).unwrap(), image.len());
            prop_assert!(written.starts_with(&image));
            prop_assert_eq!(read(&file, walk, &mut found).unwrap(), all.len());
            prop_assert!(found == all);
        }
    }
}
