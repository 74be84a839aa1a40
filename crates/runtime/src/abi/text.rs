//! Strings: terminated in C, and padded with blanks in Fortran.

use std::ffi::{CStr, c_int};

use super::{Array, NullArgument, OutArray, Pointer};

/// A string that the function reads.
#[derive(Clone, Copy, Debug)]
pub struct Text {
    start: Pointer,
    /// Fortran's, with its padding.
    length: Option<usize>,
}

impl Text {
    pub fn c(start: Pointer) -> Self {
        Self { start, length: None }
    }

    pub fn fortran(start: Pointer, length: usize) -> Self {
        Self { start, length: Some(length) }
    }

    pub fn bytes<'call>(self) -> Result<&'call [u8], NullArgument> {
        match self.length {
            _ if self.start == Pointer::NULL => Err(NullArgument("a string")),
            Some(length) => Ok(Array(self.start.0).read(length)?.trim_ascii_end()),
            // SAFETY: the module's invariant.
            None => Ok(unsafe { CStr::from_ptr(self.start.0.cast()) }.to_bytes()),
        }
    }

    pub fn read(self) -> Result<String, NullArgument> {
        Ok(String::from_utf8_lossy(self.bytes()?).into_owned())
    }

    /// Without the leading blanks that Fortran's info keys and values lose too.
    pub fn stripped(self) -> Self {
        let (Some(length), Ok(bytes)) = (self.length, self.bytes()) else { return self };
        let blanks = bytes.len() - bytes.trim_ascii_start().len();
        Self::fortran(Pointer(self.start.0.wrapping_add(blanks)), length - blanks)
    }
}

/// Where a string goes.
#[derive(Clone, Copy, Debug)]
pub struct OutText(Text);

impl OutText {
    pub fn c(start: Pointer) -> Self {
        Self(Text::c(start))
    }

    pub fn fortran(start: Pointer, length: usize) -> Self {
        Self(Text::fortran(start, length))
    }

    /// What a length that counts the terminator adds to the text's: 1 in C, and 0 in Fortran.
    pub fn terminator(self) -> usize {
        self.0.length.is_none().into()
    }

    /// Writes at most `most` bytes of `text`, then the terminator or the padding. Returns how many.
    pub fn write(self, text: impl AsRef<[u8]>, most: usize) -> Result<c_int, NullArgument> {
        let text = text.as_ref();
        let written = text.len().min(most).min(self.0.length.unwrap_or(usize::MAX));
        let (room, filler) = self.0.length.map_or((written + 1, 0), |length| (length, b' '));
        let cells = OutArray::from(self.0.start.0).cells(room).or(Err(NullArgument("a string")))?;
        let bytes = text[..written].iter().copied().chain(std::iter::repeat(filler));
        cells.iter().zip(bytes).for_each(|(cell, byte)| cell.set(byte));
        Ok(written as c_int)
    }
}
