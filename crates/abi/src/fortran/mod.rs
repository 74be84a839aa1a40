//! `mpif.h`, and the source of the modules `mpi` and `mpi_f08`.

mod interfaces;
mod shared;

use crate::{Form, Function, Kind, Parameter, Sort, Width, constants, functions};

/// One of Fortran's two ways to call MPI.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Binding {
    /// `mpif.h` and `use mpi`.
    Classic,
    F08,
}

const FORTRAN_ONLY: [(&str, i32); 8] = [
    ("MPI_STATUS_SIZE", 5),
    ("MPI_SOURCE", 3),
    ("MPI_TAG", 4),
    ("MPI_ERROR", 5),
    ("MPI_INTEGER_KIND", 4),
    ("MPI_ADDRESS_KIND", 8),
    ("MPI_COUNT_KIND", 8),
    ("MPI_OFFSET_KIND", 8),
];

impl Function {
    /// The forms that a binding has. Fortran tells forms apart by their arguments' kinds, so it
    /// has no large form that differs only between two 64-bit types.
    pub(crate) fn fortran_forms(&self, binding: Binding) -> &'static [Form] {
        let is_old = |parameter: &Parameter| {
            let fortran = Width::Int;
            [Kind::Attribute { fortran }, Kind::State { fortran }].contains(&parameter.kind)
        };
        let differs = |parameter: &Parameter| match parameter.kind {
            Kind::Amount { plain, large, .. } => plain == Width::Int && large != plain,
            kind => kind.widens(),
        };
        match binding {
            _ if self.c_only => &[],
            Binding::Classic => &[Form::Plain],
            Binding::F08 if self.is_removed() || self.parameters.iter().any(is_old) => &[],
            Binding::F08 if self.parameters.iter().any(differs) => self.forms(),
            Binding::F08 => &[Form::Plain],
        }
    }

    pub(crate) fn fortran_parameters(&self, form: Form) -> impl Iterator<Item = &Parameter> {
        self.parameters_in(form).filter(|it| !matches!(it.kind, Kind::Argc | Kind::Argv))
    }

    pub(crate) fn has_ierror(&self) -> bool {
        self.result.is_none() && self.name != "Pcontrol"
    }

    /// The standard's name for the specific procedure, which a profiling wrapper may replace.
    pub(crate) fn specific_name(&self, binding: Binding, form: Form) -> String {
        let suffix = match binding {
            Binding::Classic => "",
            Binding::F08 if self.has(Kind::Buffer) => "_f08ts",
            Binding::F08 => "_f08",
        };
        format!("MPI_{}{}{suffix}", self.name, form.suffix())
    }
}

/// Every constant that Fortran has, with its value there.
fn values() -> impl Iterator<Item = (&'static str, Sort, i32)> {
    let shared = constants().filter_map(|constant| {
        let value = match constant.sort {
            _ if ["MPI_T_", "MPI_F_"].iter().any(|only_c| constant.name.starts_with(only_c)) => {
                return None;
            }
            Sort::Keyval => constant.value + 1,
            Sort::Length => constant.value - 1,
            _ => constant.value,
        };
        Some((constant.name, constant.sort, value))
    });
    FORTRAN_ONLY.into_iter().map(|(name, value)| (name, Sort::Int, value)).chain(shared)
}

pub fn header() -> String {
    let parameters = values().map(|(name, sort, value)| {
        let kind = if sort == Sort::Offset { "(KIND=MPI_OFFSET_KIND)" } else { "" };
        format!("      INTEGER{kind} {name}\n      PARAMETER ({name}={value})\n")
    });
    include_str!("../../templates/mpif.h").replace("@CONSTANTS@", &parameters.collect::<String>())
}

/// It includes [`header`] as `mpif.h`.
pub fn modules() -> String {
    let parameters = values().map(|(name, sort, value)| match sort {
        Sort::Handle(handle) => {
            format!("  type(MPI_{0}), parameter :: {name} = MPI_{0}({value})\n", handle.0)
        }
        Sort::Offset => format!("  integer(8), parameter :: {name} = {value}\n"),
        _ => format!("  integer, parameter :: {name} = {value}\n"),
    });
    // The templates declare the functions that return a value.
    let classic = functions().filter(Function::has_ierror).map(|it| interfaces::classic(&it));
    let f08 = functions().map(|function| interfaces::f08(&function));
    let (declarations, procedures) = shared::types_and_procedures();
    include_str!("../../templates/modules.f90")
        .replace("@SHARED_DECLARATIONS@", &declarations)
        .replace("@SHARED_PROCEDURES@", &procedures)
        .replace("@CLASSIC_INTERFACES@", &classic.collect::<String>())
        .replace("@OBJECT_CALLBACKS@", &shared::object_callbacks())
        .replace("@F08_CONSTANTS@", &parameters.collect::<String>())
        .replace("@F08_INTERFACES@", &f08.collect::<String>())
}
