//! A line of our own format: fields in order, then `key=value` options, then `@site`.

use mpirage_base::{Bytes, Diagnostic, Result};
use mpirage_mpi::{BasicType, CommId, CommRank, Element, Expect, Launch, RequestId};
use smallvec::SmallVec;

use crate::read::fields::{Fields, Word, quoted};
use crate::syntax::Form;

/// A run reuses the ids that it has freed, so they stay below this plus the rank's line count.
pub const SPARE_IDS: u64 = 1 << 20;
/// How many items a list may expand to beyond twice the ranks, or the ids.
const SPARE_ITEMS: usize = 1 << 16;

pub struct Line<'a> {
    pub fields: Fields<'a>,
    pub ranks: u32,
    pub site: Option<Word<'a>>,
    /// Those that have not been taken.
    options: SmallVec<[(&'a [u8], &'a [u8]); 4]>,
    id_limit: u32,
}

/// The type that a size counts in, and the one that the call named.
#[derive(Clone, Copy)]
pub struct Datatype {
    pub unit: Bytes,
    pub element: Element,
}

impl<'a> Line<'a> {
    /// `fields` follow the action, which is the rank's `ordinal`th.
    #[inline]
    pub fn new(fields: Fields<'a>, ranks: u32, ordinal: u64) -> Result<Self> {
        let id_limit = (SPARE_IDS + ordinal).min(u64::from(u32::MAX)) as u32;
        let mut line = Self { fields, ranks, site: None, options: SmallVec::new(), id_limit };
        let marked = memchr::memchr3(b'=', b'@', b'#', fields.0);
        let Some(mark) = marked else { return Ok(line) };
        let start = fields.0[..mark].iter().rposition(u8::is_ascii_whitespace).unwrap_or(0);
        line.fields.0 = &fields.0[..start];
        for text in Fields(&fields.0[start..]) {
            let word = Word { text, what: "option" };
            match (text, word.split_once(b'=')) {
                ([b'@', text @ ..], _) => line.site = Some(Word { text, what: "site" }),
                (_, Some((key, value))) => line.options.push((key.text, value.text)),
                _ => return Err(word.wrong("has no value", "put `key=value` after the fields")),
            }
        }
        Ok(line)
    }

    /// Refuses whatever has not been read.
    #[inline]
    pub fn finish(&mut self) -> Result<()> {
        match self.fields.next().or(self.options.first().map(|(key, _)| *key)) {
            Some(word) => Err(Diagnostic::new(format!("this action takes no {}", quoted(word)))
                .help("remove it, or start a comment with `#`")),
            None => Ok(()),
        }
    }

    #[inline]
    pub fn option(&mut self, key: &'static str) -> Option<Word<'a>> {
        let at = self.options.iter().position(|it| it.0.eq_ignore_ascii_case(key.as_bytes()))?;
        Some(Word { text: self.options.swap_remove(at).1, what: key })
    }

    #[inline]
    pub fn required(&mut self, key: &'static str) -> Result<Word<'a>> {
        self.option(key).ok_or_else(|| {
            Diagnostic::new(format!("this action lacks its `{key}=`"))
                .help("add it after the fields")
        })
    }

    pub fn flag(&mut self, key: &'static str) -> Result<Option<bool>> {
        let read = |word: Word<'_>| match word.is("yes") || word.is("no") {
            true => Ok(word.is("yes")),
            false => Err(word.wrong("is neither `yes` nor `no`", "write one of them")),
        };
        self.option(key).map(read).transpose()
    }

    #[inline]
    pub fn id(&self, word: Word<'_>) -> Result<u32> {
        word.below(self.id_limit)
    }

    #[inline]
    pub fn comm(&mut self) -> Result<CommId> {
        self.option("comm").map_or(Ok(CommId::WORLD), |word| self.id(word).map(CommId))
    }

    #[inline]
    pub fn request(&mut self, key: &'static str) -> Result<RequestId> {
        self.required(key).and_then(|word| self.id(word)).map(RequestId)
    }

    #[inline]
    pub fn launch(&mut self, form: Form) -> Result<Launch> {
        Ok(match form {
            Form::Blocking => Launch::Blocking,
            Form::Immediate => Launch::Immediate(self.request("req")?),
            Form::Persistent => Launch::Persistent(self.request("req")?),
        })
    }

    /// For functions whose name does not tell.
    pub fn optional_launch(&mut self) -> Result<Launch> {
        let request = self.option("req").map(|word| self.id(word)).transpose()?;
        Ok(request.map_or(Launch::Blocking, |id| Launch::Immediate(RequestId(id))))
    }

    #[inline]
    pub fn rank(&self, word: Word<'_>) -> Result<CommRank> {
        word.below(self.ranks).map(CommRank)
    }

    /// A rank, or `null`.
    #[inline]
    pub fn target(&mut self) -> Result<Option<CommRank>> {
        let word = self.fields.required("destination")?;
        (!word.is("null")).then(|| self.rank(word)).transpose()
    }

    #[inline]
    pub fn datatype(&mut self) -> Result<Datatype> {
        let Some(word) = self.fields.optional("datatype") else {
            return Ok(Datatype { unit: Bytes(1), element: Element::BYTE });
        };
        let basic = |id: Word<'_>| {
            let basic = id.below(256).ok().and_then(|id| BasicType::from_id(id as u8));
            basic.map(Element::Basic).ok_or_else(|| word.wrong("is unknown", "use 6 for bytes"))
        };
        let number = Word { text: &word.text[1..], ..word };
        let size = || number.count().map(|size| size.try_into().unwrap_or(u32::MAX));
        let element = match word.text[0].to_ascii_lowercase() {
            b'b' => basic(number)?,
            b'p' => Element::Predefined(size()?),
            b'd' => Element::Derived(size()?),
            _ => return basic(word).map(|element| Datatype { unit: element.size(), element }),
        };
        Ok(Datatype { unit: Bytes(1), element })
    }

    /// Refuses a list that would expand to far more than any call takes.
    pub fn check_length(&self, list: Word<'_>, len: u64) -> Result<()> {
        let limit = (2 * self.ranks as usize + SPARE_ITEMS).max(list.text.len());
        match len <= limit as u64 {
            true => Ok(()),
            false => Err(list.wrong("is too long a list", format!("the limit is {limit} items"))),
        }
    }

    /// A list of ranks, such as `3,8-14/2`.
    pub fn ranks<T>(&self, list: Word<'_>, wrap: impl Fn(u32) -> T) -> Result<Vec<T>> {
        let mut ranks = Vec::new();
        for item in list.items() {
            let run = Run::parse(item, self.ranks)?;
            self.check_length(list, ranks.len() as u64 + u64::from(run.len))?;
            ranks.extend(run.iter().map(&wrap));
        }
        Ok(ranks)
    }

    #[inline]
    pub fn requests<C>(&self, list: Word<'_>) -> Result<C>
    where
        C: Default + Extend<RequestId>,
    {
        let (mut requests, mut len) = (C::default(), 0);
        for item in list.items() {
            let run = Run::parse(item, self.id_limit)?;
            len += u64::from(run.len);
            if len > u64::from(self.id_limit) {
                return Err(list.wrong("is too long a list", "name each request once"));
            }
            requests.extend(run.iter().map(RequestId));
        }
        Ok(requests)
    }
}

/// The value of a `got=`.
#[inline]
pub fn expect<'a, T>(
    word: Option<Word<'a>>,
    read: impl FnOnce(Word<'a>) -> Result<T>,
) -> Result<Expect<T>> {
    match word {
        None => Ok(Expect::Open),
        Some(word) if word.is("none") => Ok(Expect::Nothing),
        Some(word) => read(word).map(Expect::This),
    }
}

/// Evenly spaced numbers: `first`, `first-last` or `first-last/step`. They may go down.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: u32,
    pub step: i32,
    pub len: u32,
}

impl Run {
    /// Its numbers are below `end`.
    #[inline]
    pub fn parse(item: Word<'_>, end: u32) -> Result<Self> {
        let Some((first, rest)) = item.split_once(b'-') else {
            return Ok(Self { first: item.below(end)?, step: 1, len: 1 });
        };
        let (last, step) = match rest.split_once(b'/') {
            Some((last, step)) => (last, step.below(1 << 31)?),
            None => (rest, 1),
        };
        let (first, last) = (first.below(end)?, last.below(end)?);
        if step == 0 || !first.abs_diff(last).is_multiple_of(step) {
            return Err(item.wrong("does not reach its end", "write a run as in `0-12/4`"));
        }
        let len = first.abs_diff(last) / step + 1;
        Ok(Self { first, step: if last < first { -(step as i32) } else { step as i32 }, len })
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u32> {
        let Self { first, step, len } = self;
        (0..len).map(move |index| first.wrapping_add_signed(step.wrapping_mul(index as i32)))
    }
}
