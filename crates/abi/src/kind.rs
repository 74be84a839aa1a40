//! The kinds of parameter, which decide a parameter's type in every language.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(pub &'static str);

impl Handle {
    pub const FILE: Self = Self("File");
    pub const ALL: [Self; 11] = [
        Self("Comm"),
        Self("Datatype"),
        Self("Errhandler"),
        Self::FILE,
        Self("Group"),
        Self("Info"),
        Self("Message"),
        Self("Op"),
        Self("Request"),
        Self("Session"),
        Self("Win"),
    ];

    /// As the names of its functions have it.
    pub fn stem(self) -> &'static str {
        if self.0 == "Datatype" { "Type" } else { self.0 }
    }

    pub fn named(word: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|handle| handle.0.eq_ignore_ascii_case(word))
    }
}

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Int,
    Aint,
    Count,
    Offset,
}

/// One of the program's functions, by the name of its C type without `MPI_`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Callback(pub &'static str);

impl Callback {
    /// Whether a `_c` function takes another type in its place.
    pub fn widens(self) -> bool {
        matches!(self.0, "User_function" | "Datarep_conversion_function")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Int,
    Logical,
    /// A position in an array, which Fortran counts from 1.
    Index,
    /// The key of an attribute.
    Keyval,
    /// An edge's weight. An array of them may be `MPI_UNWEIGHTED`.
    Weight,
    /// First, last and stride.
    Range,
    /// A count, size or displacement, with its type in each form.
    Amount {
        plain: Width,
        large: Width,
        fortran: Width,
    },
    Handle(Handle),
    /// Data of any type.
    Buffer,
    /// An address that the function gives.
    Base,
    Pointer,
    /// An attribute's value. MPI-1 functions take a default integer for it in Fortran.
    Attribute {
        fortran: Width,
    },
    /// What a callback is given back, likewise.
    State {
        fortran: Width,
    },
    String,
    Strings,
    StringLists,
    Status,
    FortranStatus,
    F08Status,
    Argc,
    Argv,
    Callback(Callback),
    /// A handle of the tool interface, by the name of its C type without `MPI_T_`.
    ToolHandle(&'static str),
    /// An enumeration of the tool interface, likewise.
    ToolEnum(&'static str),
    Double,
}

impl Kind {
    pub fn named(word: &'static str) -> Option<Self> {
        let amount = |plain, large| Self::Amount { plain, large, fortran: plain };
        Some(match word {
            "int" => Self::Int,
            "logical" => Self::Logical,
            "index" => Self::Index,
            "keyval" => Self::Keyval,
            "weight" => Self::Weight,
            "range" => Self::Range,
            "count" => amount(Width::Int, Width::Count),
            "displacement" => amount(Width::Int, Width::Aint),
            "span" => amount(Width::Aint, Width::Count),
            "small_count" => amount(Width::Int, Width::Int),
            "large_count" => amount(Width::Count, Width::Count),
            "aint" => amount(Width::Aint, Width::Aint),
            "offset" => amount(Width::Offset, Width::Offset),
            "old_aint" => {
                Self::Amount { plain: Width::Aint, large: Width::Aint, fortran: Width::Int }
            }
            "buffer" => Self::Buffer,
            "base" => Self::Base,
            "pointer" => Self::Pointer,
            "attribute" => Self::Attribute { fortran: Width::Aint },
            "old_attribute" => Self::Attribute { fortran: Width::Int },
            "state" => Self::State { fortran: Width::Aint },
            "old_state" => Self::State { fortran: Width::Int },
            "string" => Self::String,
            "strings" => Self::Strings,
            "string_lists" => Self::StringLists,
            "status" => Self::Status,
            "f_status" => Self::FortranStatus,
            "f08_status" => Self::F08Status,
            "argc" => Self::Argc,
            "argv" => Self::Argv,
            "double" => Self::Double,
            "t_cb_safety" | "t_source_order" => Self::ToolEnum(&word[2..]),
            _ if word.starts_with("t_") => Self::ToolHandle(&word[2..]),
            _ if word.ends_with("_function") => Self::Callback(Callback(word)),
            _ => Self::Handle(Handle::named(word)?),
        })
    }

    /// Whether its type differs in a `_c` function.
    pub fn widens(self) -> bool {
        match self {
            Self::Amount { plain, large, .. } => plain != large,
            Self::Callback(callback) => callback.widens(),
            _ => false,
        }
    }
}
