//! The rows of `table/constants.txt`.

use crate::Handle;

#[derive(Clone, Copy, Debug)]
pub struct Constant {
    pub name: &'static str,
    pub sort: Sort,
    pub value: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sort {
    Handle(Handle),
    Int,
    /// An error class.
    Error,
    /// A predefined attribute's key. Fortran's is one more.
    Keyval,
    /// The room for a string. Fortran's is one less, having no terminator.
    Length,
    Offset,
    /// Of the tool interface, which exists only in C.
    Tool,
}

pub fn constants() -> impl Iterator<Item = Constant> {
    crate::rows(include_str!("../table/constants.txt")).map(|(heading, row)| {
        let (name, value) = row.split_once(' ').expect("a constant has a name and a value");
        let value = match value.strip_prefix("0x") {
            Some(digits) => u32::from_str_radix(digits, 16).map(u32::cast_signed),
            None => value.parse(),
        };
        let sort = match heading {
            "int" => Sort::Int,
            "error" => Sort::Error,
            "keyval" => Sort::Keyval,
            "length" => Sort::Length,
            "offset" => Sort::Offset,
            "tool" => Sort::Tool,
            handle => Sort::Handle(Handle::named(handle).expect("a known sort of constant")),
        };
        Constant { name, sort, value: value.expect("a constant's value is a number") }
    })
}
