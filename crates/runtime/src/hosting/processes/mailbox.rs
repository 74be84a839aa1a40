//! How the turn, and the values that go with it, pass between two processes.
//!
//! A value that is larger than the window crosses in pieces: the writer passes the turn when the
//! window is full, and the reader passes it back when it has run out.

use std::cell::UnsafeCell;
use std::slice;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::time::Duration;

use postcard::Error::{DeserializeUnexpectedEnd, SerializeBufferFull};
use postcard::{de_flavors, ser_flavors};
use rustix::io::Errno;
use rustix::thread::futex::{self, Flags, Timespec};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::hosting::board;

/// Small enough to stay in a core's cache, and for each process to map all of it cheaply.
const WINDOW: usize = 256 << 10;

#[repr(C)]
pub struct Mailbox {
    /// The engine's.
    pub bell: Bell,
    /// The rank that the engine resumed last.
    pub running: AtomicU32,
    /// The core that the engine keeps to, plus one; or zero.
    pub core: AtomicU32,
    pub is_closed: AtomicBool,
    window: UnsafeCell<[u8; WINDOW]>,
}

/// What one process waits on.
#[repr(transparent)]
pub struct Bell(AtomicU32);

impl Bell {
    pub const TURN: u32 = 1;
    pub const DEATH: u32 = 2;
    const ASLEEP: u32 = 4;

    #[inline(always)]
    pub fn ring(&self, news: u32) {
        if self.0.fetch_or(news, AcqRel) & Self::ASLEEP != 0 {
            let _ = futex::wake(&self.0, Flags::empty(), 1);
        }
    }

    pub fn has_news(&self) -> bool {
        self.0.load(Acquire) != 0
    }

    /// Takes the news, which is 0 if `patience` ran out.
    #[inline(always)]
    pub fn wait(&self, patience: Option<Duration>) -> u32 {
        let patience = patience.and_then(|patience| Timespec::try_from(patience).ok());
        while self.0.fetch_or(Self::ASLEEP, Acquire) & !Self::ASLEEP == 0
            && futex::wait(&self.0, Flags::empty(), Self::ASLEEP, patience.as_ref())
                != Err(Errno::TIMEDOUT)
        {}
        self.0.swap(0, Acquire) & !Self::ASLEEP
    }
}

/// `pass` gives the other side the turn, and says whether it came back.
pub struct Channel<Pass>(Pass);

struct Cursor<'a, Pass> {
    pass: &'a Pass,
    window: *mut u8,
    at: usize,
    /// Bytes that straddled windows.
    gathered: Vec<u8>,
}

impl<Pass: Fn() -> bool> Channel<Pass> {
    pub fn new(pass: Pass) -> Self {
        Self(pass)
    }

    fn cursor(&self) -> Cursor<'_, Pass> {
        let window = board::get().mailbox.window.get().cast();
        Cursor { pass: &self.0, window, at: 0, gathered: Vec::new() }
    }

    /// The last piece leaves with the turn, at the next `receive`.
    pub fn send(&self, value: &impl Serialize) -> Option<()> {
        postcard::serialize_with_flavor(value, self.cursor()).ok()
    }

    pub fn receive<T: DeserializeOwned>(&self) -> Option<T> {
        (self.0)().then_some(())?;
        T::deserialize(&mut postcard::Deserializer::from_flavor(self.cursor())).ok()
    }
}

impl<Pass: Fn() -> bool> Cursor<'_, Pass> {
    #[inline(never)]
    fn turn_over(&mut self) -> Option<()> {
        self.at = 0;
        (self.pass)().then_some(())
    }

    #[inline(never)]
    fn gather<'w>(&mut self, count: usize) -> Option<&'w [u8]> {
        self.gathered.clear();
        self.gathered.reserve(count);
        while self.gathered.len() < count {
            let piece = self.advance(count - self.gathered.len())?;
            self.gathered.extend_from_slice(piece);
        }
        // SAFETY: `receive` makes only owned values, which copy the bytes before taking more.
        Some(unsafe { slice::from_raw_parts(self.gathered.as_ptr(), count) })
    }

    /// The next bytes of the window: at least one, and at most `wanted`.
    #[inline(always)]
    fn advance<'w>(&mut self, wanted: usize) -> Option<&'w mut [u8]> {
        if self.at == WINDOW {
            self.turn_over()?;
        }
        let length = wanted.min(WINDOW - self.at);
        self.at += length;
        // SAFETY: the bytes lie in the window, and this side has the turn.
        Some(unsafe { slice::from_raw_parts_mut(self.window.add(self.at - length), length) })
    }
}

impl<Pass: Fn() -> bool> ser_flavors::Flavor for Cursor<'_, Pass> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.advance(1).ok_or(SerializeBufferFull)?[0] = byte;
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, mut data: &[u8]) -> postcard::Result<()> {
        // Most numbers take one byte, which is not worth a call of `memcpy`.
        if let [byte] = *data {
            return self.try_push(byte);
        }
        while !data.is_empty() {
            let room = self.advance(data.len()).ok_or(SerializeBufferFull)?;
            room.copy_from_slice(&data[..room.len()]);
            data = &data[room.len()..];
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

impl<'de, Pass: Fn() -> bool> de_flavors::Flavor<'de> for Cursor<'de, Pass> {
    type Remainder = ();
    type Source = ();

    #[inline]
    fn pop(&mut self) -> postcard::Result<u8> {
        Ok(self.advance(1).ok_or(DeserializeUnexpectedEnd)?[0])
    }

    #[inline(always)]
    fn try_take_n(&mut self, count: usize) -> postcard::Result<&'de [u8]> {
        let bytes = if (1..=WINDOW - self.at).contains(&count) {
            self.advance(count).map(|bytes| &*bytes)
        } else {
            self.gather(count)
        };
        bytes.ok_or(DeserializeUnexpectedEnd)
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}
