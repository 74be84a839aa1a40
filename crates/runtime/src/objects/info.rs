//! Lists of keys and values.

use std::ffi::OsString;

use crate::abi::{InfoHandle, MPI_ERR_INFO, MPI_MAX_INFO_VAL};
use crate::objects::kind;

/// Keys stay in the order in which they were first set. Neither they nor values need be UTF-8.
#[derive(Clone, Debug, Default)]
pub struct Info(Vec<(Word, Word)>);

type Word = Box<[u8]>;

kind!(Info: "info object", InfoHandle, MPI_ERR_INFO);

impl Info {
    /// `MPI_INFO_ENV`.
    pub fn of_environment(ranks: u32) -> Self {
        let mut arguments = std::env::args_os().map(OsString::into_encoded_bytes);
        let command = arguments.next().unwrap_or_default();
        let arguments = arguments.collect::<Vec<_>>().join(&b' ');
        let pairs =
            [("command", command), ("argv", arguments), ("maxprocs", ranks.to_string().into())];
        let fits = |value: &[u8]| (1..MPI_MAX_INFO_VAL).contains(&value.len());
        pairs.into_iter().filter(|(_, value)| fits(value)).collect()
    }

    pub fn get(&self, key: impl AsRef<[u8]>) -> Option<&[u8]> {
        self.position(key.as_ref()).map(|at| &*self.0[at].1)
    }

    pub fn set(&mut self, key: impl AsRef<[u8]>, value: impl AsRef<[u8]>) {
        let (key, value) = (key.as_ref(), value.as_ref().into());
        match self.position(key) {
            Some(at) => self.0[at].1 = value,
            None => self.0.push((key.into(), value)),
        }
    }

    /// Sets all that `other` has.
    pub fn update(&mut self, other: &Self) {
        other.iter().for_each(|(key, value)| self.set(key, value));
    }

    /// Whether the key was there.
    pub fn delete(&mut self, key: &[u8]) -> bool {
        self.position(key).map(|at| self.0.remove(at)).is_some()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&[u8], &[u8])> {
        self.0.iter().map(|(key, value)| (&**key, &**value))
    }

    fn position(&self, key: &[u8]) -> Option<usize> {
        self.0.iter().position(|(known, _)| **known == *key)
    }
}

impl<K: AsRef<[u8]>, V: AsRef<[u8]>> FromIterator<(K, V)> for Info {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        let mut info = Self::default();
        pairs.into_iter().for_each(|(key, value)| info.set(key, value));
        info
    }
}
