//! The fields of a collective's line.

use mpirage_mpi::{Collective, Element, Root, Sizes};

use super::line::{count, unit, write_datatype};
use super::lists::{write_counts, write_list};
use crate::syntax::{Field, Side, layout, write_name};
use crate::write::Words;

pub fn write_collective(line: &mut Vec<u8>, collective: &Collective) {
    let unit_of = |sizes: &Sizes| match sizes {
        Sizes::Same(size) => unit(collective.element, [*size].into_iter()),
        Sizes::Each(sizes) => unit(collective.element, sizes.iter().copied()),
    };
    let sides = [&collective.send, &collective.receive].map(|sizes| (sizes, unit_of(sizes)));
    let of = |side| sides[usize::from(side == Side::Receive)];
    for &field in layout(collective.kind) {
        match field {
            Field::Count(side) | Field::Counts(side) => match of(side) {
                (Sizes::Same(size), unit) => _ = line.field(count(*size, unit)),
                (Sizes::Each(all), unit) => {
                    write_counts(line.text(" "), all, |&it| count(it, unit))
                }
            },
            Field::Total(side) => _ = line.field(count(of(side).0.total(1), of(side).1)),
            Field::Flops => _ = line.text(" ").amount(collective.flops.0),
            Field::Root => match collective.root {
                Root::Rank(root) => _ = line.field(root.0),
                Root::Here => _ = line.text(" here"),
                Root::None => _ = line.text(" null"),
            },
            Field::Type(Side::Receive) if of(Side::Receive).1.is_none() => {
                write_datatype(line, Element::BYTE, Some(1));
            }
            Field::Type(side) => write_datatype(line, collective.element, of(side).1),
        }
    }
    if let Some(operator) = collective.operator {
        write_name(operator.name(), line.text(" op="));
    }
    if collective.in_place {
        line.text(" inplace=yes");
    }
    if let Some(neighbours) = &collective.neighbours {
        write_list(line.text(" sources="), neighbours.sources.iter().map(|rank| rank.0));
        write_list(line.text(" targets="), neighbours.targets.iter().map(|rank| rank.0));
    }
}
