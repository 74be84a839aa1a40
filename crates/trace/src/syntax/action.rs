//! The names of actions: those of the MPI functions, in lower case and without `MPI_`.

use std::sync::LazyLock;

use mpirage_base::{Diagnostic, Result};
use mpirage_mpi::{
    AccessKind, CollectiveKind, Completion, Constructor, FileFunction, Housekeeping, SendMode,
    SyncFunction,
};
use rustc_hash::FxHashMap;

use crate::read::quoted;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Init,
    Finalize,
    Compute,
    Sleep,
    ReadClock,
    Send(SendMode, Form),
    Receive(Form),
    ClaimedReceive(Form),
    PartitionedReceive,
    Exchange { replace: bool, form: Form },
    Probe { blocking: bool, claims: bool },
    Collective(CollectiveKind, Form),
    Construct(Constructor),
    Access(AccessKind, Form),
    File(FileFunction),
    Start { all: bool },
    Complete(Completion),
    Ready,
    Cancel,
    FreeRequest,
    FreeComm,
    Housekeep(Housekeeping),
    Synchronise(SyncFunction),
    Loop,
    Nothing,
    Location,
    CommSize,
    SimgridFile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Blocking,
    Immediate,
    Persistent,
}

const FORMS: [Form; 3] = [Form::Blocking, Form::Immediate, Form::Persistent];

const SINGLE_NAMES: &[(&str, Action)] = &[
    ("init", Action::Init),
    ("finalize", Action::Finalize),
    ("compute", Action::Compute),
    ("sleep", Action::Sleep),
    ("wtime", Action::ReadClock),
    ("psend_init", Action::Send(SendMode::Partitioned, Form::Persistent)),
    ("recv", Action::Receive(Form::Blocking)),
    ("irecv", Action::Receive(Form::Immediate)),
    ("recv_init", Action::Receive(Form::Persistent)),
    ("mrecv", Action::ClaimedReceive(Form::Blocking)),
    ("imrecv", Action::ClaimedReceive(Form::Immediate)),
    ("precv_init", Action::PartitionedReceive),
    ("sendrecv", Action::Exchange { replace: false, form: Form::Blocking }),
    ("isendrecv", Action::Exchange { replace: false, form: Form::Immediate }),
    ("sendrecv_replace", Action::Exchange { replace: true, form: Form::Blocking }),
    ("isendrecv_replace", Action::Exchange { replace: true, form: Form::Immediate }),
    ("probe", Action::Probe { blocking: true, claims: false }),
    ("iprobe", Action::Probe { blocking: false, claims: false }),
    ("mprobe", Action::Probe { blocking: true, claims: true }),
    ("improbe", Action::Probe { blocking: false, claims: true }),
    ("reducescatter", Action::Collective(CollectiveKind::ReduceScatter, Form::Blocking)),
    ("ireducescatter", Action::Collective(CollectiveKind::ReduceScatter, Form::Immediate)),
    ("start", Action::Start { all: false }),
    ("startall", Action::Start { all: true }),
    ("pready", Action::Ready),
    ("cancel", Action::Cancel),
    ("request_free", Action::FreeRequest),
    ("comm_free", Action::FreeComm),
    ("loop", Action::Loop),
    ("nothing", Action::Nothing),
    ("location", Action::Location),
    ("comm_size", Action::CommSize),
    ("io", Action::SimgridFile),
];

static ACTIONS: LazyLock<FxHashMap<Vec<u8>, Action>> = LazyLock::new(|| {
    use SendMode::*;
    let mut actions = FxHashMap::default();
    let mut add = |function: &str, action| {
        let mut name = Vec::new();
        write_name(function, &mut name);
        actions.entry(name).or_insert(action);
    };
    SINGLE_NAMES.iter().for_each(|&(name, action)| add(name, action));
    for (index, form) in FORMS.into_iter().enumerate() {
        for mode in [Standard, Synchronous, Buffered, Ready] {
            add(mode.names()[index], Action::Send(mode, form));
        }
        for &kind in CollectiveKind::ALL {
            add(kind.names()[index], Action::Collective(kind, form));
        }
        for &kind in AccessKind::ALL {
            add(kind.names()[index], Action::Access(kind, form));
        }
    }
    Constructor::ALL.iter().for_each(|&it| add(it.name(), Action::Construct(it)));
    FileFunction::ALL.iter().for_each(|&it| add(it.name(), Action::File(it)));
    Completion::ALL.iter().for_each(|&it| add(it.name(), Action::Complete(it)));
    Housekeeping::ALL.iter().for_each(|&it| add(it.name(), Action::Housekeep(it)));
    SyncFunction::ALL.iter().for_each(|&it| add(it.name(), Action::Synchronise(it)));
    actions
});

#[inline]
pub fn bare_name(name: &str) -> &str {
    name.strip_prefix("MPI_").unwrap_or(name)
}

/// Appends a trace's word for an MPI function or operator.
#[inline]
pub fn write_name(name: &str, into: &mut Vec<u8>) {
    into.extend(bare_name(name).bytes().map(|byte| byte.to_ascii_lowercase()));
}

impl Action {
    /// Letter case does not matter.
    #[inline]
    pub fn named(name: &[u8]) -> Result<Self> {
        // These make up most of any trace.
        Ok(match name {
            b"compute" => Self::Compute,
            b"send" => Self::Send(SendMode::Standard, Form::Blocking),
            b"isend" => Self::Send(SendMode::Standard, Form::Immediate),
            b"recv" => Self::Receive(Form::Blocking),
            b"irecv" => Self::Receive(Form::Immediate),
            b"wait" => Self::Complete(Completion::Wait),
            _ => return Self::look_up(name),
        })
    }

    fn look_up(name: &[u8]) -> Result<Self> {
        let found = ACTIONS.get(name).or_else(|| ACTIONS.get(&name.to_ascii_lowercase()));
        found.copied().ok_or_else(|| Self::unknown(name))
    }

    #[cold]
    fn unknown(name: &[u8]) -> Diagnostic {
        let help = "a line is a rank, an action and its fields, as in `0 send 1 0 1024`";
        if name.is_empty() {
            return Diagnostic::new("this line has no action").help(help);
        }
        let mut known: Vec<_> = ACTIONS.keys().map(|name| String::from_utf8_lossy(name)).collect();
        known.sort();
        let cause = format!("{} is not an action", quoted(name));
        Diagnostic::new(cause).suggest(&String::from_utf8_lossy(name), known, help)
    }
}
