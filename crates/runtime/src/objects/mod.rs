//! What a program's handles stand for.

mod attribute;
mod communicator;
mod completion;
mod errhandler;
mod error_codes;
mod generalised;
mod info;
mod layout;
mod once;
mod plan;
mod request;
mod table;
mod topology;

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::rc::Rc;

pub use attribute::*;
pub use communicator::{Comm, Comms};
pub use completion::Progress;
pub use errhandler::*;
pub use error_codes::{ErrorCodes, describe_class};
pub use generalised::Generalised;
pub use info::Info;
pub use layout::{Layout, unpack_whole};
use mpirage_mpi::{Call, Group};
pub use plan::{Flow, Plan};
pub use request::*;
use rustc_hash::FxHashMap;
pub(crate) use table::kind;
pub use table::{Kind, Table, slot_of};
pub use topology::*;

use crate::abi::*;
use crate::rank::{Rank, Result};

/// What communicators, windows, files and sessions have in common.
pub struct Header {
    /// The one that the program's callbacks are given.
    pub handle: Cell<c_int>,
    pub errhandler: RefCell<Errhandler>,
    pub name: Name,
    pub attributes: Attributes,
    pub hints: RefCell<Info>,
}

impl Header {
    pub fn new(handle: impl Into<c_int>, errhandler: Errhandler) -> Rc<Self> {
        Rc::new(Self {
            handle: Cell::new(handle.into()),
            errhandler: RefCell::new(errhandler),
            name: RefCell::default(),
            attributes: Attributes::default(),
            hints: RefCell::default(),
        })
    }
}

/// `None` until the program sets one.
pub type Name = RefCell<Option<Box<[u8]>>>;

pub fn set_name(name: &Name, text: Text) -> Result {
    let text = text.bytes()?;
    name.replace(Some(text[..text.len().min(MPI_MAX_OBJECT_NAME - 1)].into()));
    Ok(())
}

pub fn get_name(name: &Name, default: &str, text: OutText, length: Out<c_int>) -> Result {
    let name = name.borrow();
    length.set(text.write(name.as_deref().unwrap_or(default.as_bytes()), MPI_MAX_OBJECT_NAME - 1)?);
    Ok(())
}

/// The kinds of object that have attributes or error handlers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    Comm,
    Datatype,
    Window,
    File,
    Session,
}

pub type Groups = Table<Group>;
kind!(Group: "group", GroupHandle, MPI_ERR_GROUP);

pub struct Session(pub Rc<Header>);
kind!(Session: "session", SessionHandle, MPI_ERR_SESSION);

/// The state that a rank has no need of until its program uses it.
#[derive(Default)]
pub struct Extras {
    pub infos: Table<Info>,
    pub keyvals: Keyvals,
    pub errhandlers: Errhandlers,
    /// Those that the program has freed, but objects may still have.
    pub freed_errhandlers: RefCell<VecDeque<ErrhandlerHandle>>,
    pub error_codes: RefCell<ErrorCodes>,
    pub sessions: Table<Session>,
    pub open_sessions: Cell<u32>,
    pub extensions: crate::extensions::Extensions,
    /// How many more times the tool interface was initialised than finalised.
    pub tool_users: Cell<u32>,
    /// The address and size of the buffer for buffered sends.
    pub attached: Cell<Option<(Pointer, usize)>>,
    /// What the pointers to the predefined attributes point to.
    pub predefined_attributes: RefCell<FxHashMap<c_int, Attribute>>,
}

impl Rank {
    pub fn comm_header(&self, handle: CommHandle) -> Result<Rc<Header>> {
        Ok(self.comm(handle)?.header.clone())
    }

    /// Frees a communicator, here and in the engine.
    pub fn discard(&self, comm: &Comm) -> Result {
        self.submit(Call::FreeComm(comm.id));
        self.forget(comm)
    }

    pub fn session(&self, handle: SessionHandle) -> Result<Rc<Header>> {
        Ok(self.extras().sessions.borrow(handle)?.0.clone())
    }

    pub fn group(&self, handle: GroupHandle) -> Result<Group> {
        if handle == MPI_GROUP_EMPTY { Ok(Group::EMPTY) } else { self.groups.get(handle) }
    }

    pub fn group_handle(&self, group: Group) -> Result<GroupHandle> {
        if group.is_empty() { Ok(MPI_GROUP_EMPTY) } else { self.groups.insert(group) }
    }

    /// A copy. The null handle gives an empty one.
    pub fn hints(&self, handle: InfoHandle) -> Result<Info> {
        if handle == MPI_INFO_NULL {
            Ok(Info::default())
        } else {
            self.read_info(handle, Info::clone)
        }
    }

    pub fn read_info<T>(&self, handle: InfoHandle, read: impl FnOnce(&Info) -> T) -> Result<T> {
        match handle {
            MPI_INFO_ENV => Ok(read(&Info::of_environment(self.world.size()))),
            _ => Ok(read(&*self.extras().infos.borrow(handle)?)),
        }
    }

    pub fn info_handle(&self, info: Info) -> Result<InfoHandle> {
        self.extras().infos.insert(info)
    }
}
