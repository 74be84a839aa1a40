//! SimGrid's datatype ids.

use mpirage_base::{Bytes, Diagnostic, Result};
use mpirage_mpi::{BasicType, Element};

use super::Context;
use crate::read::fields::Word;
use crate::syntax::special::DERIVED_TYPE;

/// The ids that [`BasicType`] leaves out, with the sizes that SimGrid gives them.
const OTHER_TYPES: &[(i64, u32)] = &[
    (31, 16),
    (32, 16),
    (33, 8),
    (37, 16),
    (44, 16),
    (45, 4),
    (50, 32),
    (55, 0),
    (56, 0),
    (58, 8),
];

impl Context<'_> {
    /// The size of `count` elements of the type `id`, and that type.
    #[inline]
    pub(super) fn measure(
        &self,
        count: Word<'_>,
        id: Option<Word<'_>>,
    ) -> Result<(Bytes, Element)> {
        let element = match id {
            // In-place and root-only arguments come with any type.
            Some(id) if count.text == b"0" && id.text == b"-1" => Element::BYTE,
            _ => self.element(id)?,
        };
        Ok((count.size(element.size())?, element))
    }

    #[inline]
    pub(super) fn element(&self, id: Option<Word<'_>>) -> Result<Element> {
        let Some(word) = id else { return Ok(Element::Basic(self.default_type.get())) };
        let id = word.integer()?;
        match u8::try_from(id).ok().and_then(BasicType::from_id) {
            Some(basic) if basic as u8 <= BasicType::Byte as u8 => Ok(Element::Basic(basic)),
            basic => self.newer_element(word, id, basic),
        }
    }

    fn newer_element(&self, word: Word<'_>, id: i64, basic: Option<BasicType>) -> Result<Element> {
        let other = OTHER_TYPES.iter().find(|(other, _)| *other == id);
        let element = basic.map(Element::Basic).or(other.map(|&(_, it)| Element::Predefined(it)));
        match (element, self.options.derived_size) {
            (None, _) if id != DERIVED_TYPE => {
                Err(word.wrong("is unknown", "use an id from 0 to 59, such as 6 for bytes"))
            }
            (None, Some(size)) => Ok(Element::Derived(size.0.try_into().unwrap_or(u32::MAX))),
            _ if self.counts_in_bytes()? => Ok(Element::BYTE),
            (Some(element), _) => Ok(element),
            (None, None) => Err(Diagnostic::new(
                "this datatype, -1, is a derived one, and SimGrid did not record its size",
            )
            .help(
                "give one element's bytes with `--cfg replay/derived-size:N`, or record the program \
                 with `mpirage run --trace`",
            )),
        }
    }

    /// Up to 3.28, SimGrid wrote the sizes of all but the first seven types in bytes.
    fn counts_in_bytes(&self) -> Result<bool> {
        Ok(!self.is_tagged()? || self.is_one_based()? || self.is_converted())
    }
}
