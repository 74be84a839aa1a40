//! The standard's portable representation: big-endian, IEEE, with a fixed size for each type.

use rustc_apfloat::ieee::Quad;
use rustc_apfloat::{Float, FloatConvert};

use super::{Datatype, Predefined, Scalar};
use crate::operator::LongDouble;

pub fn element_size(element: Predefined) -> usize {
    element.external_scalar_size() * element.scalars().1
}

/// The bytes of one item.
pub fn size(datatype: &Datatype) -> usize {
    datatype.map().layout.total(&element_size)
}

/// Converts packed items to external32.
pub fn encode(datatype: &Datatype, packed: &[u8]) -> Vec<u8> {
    let mut external = Vec::with_capacity(packed.len());
    let native_size = |element: Predefined| element.scalars().0.size();
    for_each_scalar(datatype, packed, datatype.size(), native_size, |element, bytes| {
        let mut value = [0; 16];
        value[..bytes.len()].copy_from_slice(bytes);
        let mut value = u128::from_le_bytes(value);
        if element.scalars().0 == Scalar::LongDouble {
            value = convert::<LongDouble, Quad>(value);
        }
        external.extend(&value.to_be_bytes()[16 - element.external_scalar_size()..]);
    });
    external
}

/// Converts external32 to packed items, as far as it holds whole numbers.
pub fn decode(datatype: &Datatype, external: &[u8]) -> Vec<u8> {
    let mut packed = Vec::with_capacity(external.len());
    let external_size = Predefined::external_scalar_size;
    for_each_scalar(datatype, external, size(datatype), external_size, |element, bytes| {
        let (scalar, _) = element.scalars();
        let negative = scalar == Scalar::I64 && bytes[0] >= 0x80;
        let mut value = [if negative { 0xff } else { 0 }; 16];
        value[16 - bytes.len()..].copy_from_slice(bytes);
        let mut value = u128::from_be_bytes(value);
        if scalar == Scalar::LongDouble {
            value = convert::<Quad, LongDouble>(value);
        }
        packed.extend(&value.to_le_bytes()[..scalar.size()]);
    });
    packed
}

fn for_each_scalar(
    datatype: &Datatype,
    mut bytes: &[u8],
    item_size: usize,
    scalar_size: fn(Predefined) -> usize,
    mut visit: impl FnMut(Predefined, &[u8]),
) {
    let items = bytes.len().div_ceil(item_size.max(1));
    datatype.map().layout.for_each_element(items, &mut |element, count| {
        let size = scalar_size(element);
        let (numbers, rest) = bytes.split_at(bytes.len().min(size * element.scalars().1 * count));
        numbers.chunks_exact(size).for_each(|number| visit(element, number));
        bytes = rest;
    });
}

fn convert<From: FloatConvert<To>, To: Float>(bits: u128) -> u128 {
    let without_padding = bits & (u128::MAX >> (128 - From::BITS));
    From::from_bits(without_padding).convert(&mut false).value.to_bits()
}
