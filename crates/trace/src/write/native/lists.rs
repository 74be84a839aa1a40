//! Lists of ranks, requests and counts, in their short forms.

use mpirage_mpi::Group;

use crate::write::Words;

fn write_run(line: &mut Vec<u8>, first: u32, last: u32, step: u64) {
    line.number(first);
    if last != first {
        line.text("-").number(last);
        if step != 1 {
            line.text("/").number(step);
        }
    }
}

/// As in `3,8-14/2`.
#[inline]
pub fn write_list(line: &mut Vec<u8>, numbers: impl Iterator<Item = u32> + Clone) {
    let (mut numbers, mut separator) = (numbers.map(i64::from), "");
    while let Some(first) = numbers.next() {
        let step = numbers.clone().next().map_or(0, |second| second - first);
        let follows = |&(number, index): &(i64, i64)| step != 0 && number == first + index * step;
        let more = numbers.clone().zip(1..).take_while(follows).count();
        let last = if more > 1 { numbers.nth(more - 1).unwrap_or(first) } else { first };
        write_run(line.text(separator), first as u32, last as u32, step.unsigned_abs());
        separator = ",";
    }
}

pub fn write_group(line: &mut Vec<u8>, group: &Group) {
    match (group.as_strided(), group.iter().next_back()) {
        (Some((first, step, _)), Some(last)) => {
            write_run(line, first.0, last.0, step.unsigned_abs().into());
        }
        _ => write_list(line, group.iter().map(|rank| rank.0)),
    }
}

/// As in `[5,0*3,7]`.
pub fn write_counts<T: PartialEq>(line: &mut Vec<u8>, items: &[T], count: impl Fn(&T) -> u64) {
    line.text("[");
    for (index, equals) in items.chunk_by(T::eq).enumerate() {
        line.text(if index > 0 { "," } else { "" }).number(count(&equals[0]));
        if equals.len() > 1 {
            line.text("*").number(equals.len() as u64);
        }
    }
    line.text("]");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evenly_spaced_numbers_become_runs() {
        let mut line = Vec::new();
        write_list(&mut line, [3, 8, 10, 12, 14, 7, 7, 2, 1, 0, 9].into_iter());
        assert_eq!(line, b"3,8-14/2,7,7,2-0,9");
    }
}
