//! The interface of each function in the modules.

use super::Binding;
use crate::{Direction, Form, Function, Kind, Parameter, Width};

pub fn classic(function: &Function) -> String {
    let interface = |&form: &Form| {
        let (name, body) = (function.name, body(function, Binding::Classic, form));
        format!("  interface\n{body}  end interface\n  procedure(MPI_{name}) :: PMPI_{name}\n")
    };
    function.fortran_forms(Binding::Classic).iter().map(interface).collect()
}

pub fn f08(function: &Function) -> String {
    let interface = |&form: &Form| {
        // Procedure arguments do not tell the forms apart, so there the large one keeps its name.
        let by_callback = function.parameters.iter().any(|it| matches!(it.kind, Kind::Callback(_)));
        let generic =
            format!("MPI_{}{}", function.name, if by_callback { form.suffix() } else { "" });
        let specific = function.specific_name(Binding::F08, form);
        format!(
            "  interface {generic}\n{}  end interface\n  procedure({specific}) :: P{specific}\n  \
             interface P{generic}\n    procedure P{specific}\n  end interface\n",
            body(function, Binding::F08, form)
        )
    };
    function.fortran_forms(Binding::F08).iter().map(interface).collect()
}

fn body(function: &Function, binding: Binding, form: Form) -> String {
    let mut names: Vec<_> = function.fortran_parameters(form).map(|it| it.name).collect();
    let mut declarations: Vec<_> = (function.fortran_parameters(form))
        .map(|parameter| match binding {
            Binding::Classic => classic_declaration(function, parameter),
            Binding::F08 => f08_declaration(parameter, form),
        })
        .collect();
    if function.has_ierror() {
        names.push("ierror");
        let optional = if binding == Binding::F08 { ", optional, intent(out)" } else { "" };
        declarations.push(format!("integer{optional} :: ierror"));
    }
    let opening = match function.result {
        Some(kind) => format!("{} function", type_name(kind, binding, form)),
        None => "subroutine".into(),
    };
    format!(
        "    {opening} {}( &\n        {})\n      import\n      {}\n    end\n",
        function.specific_name(binding, form),
        names.join(", &\n        "),
        declarations.join("\n      "),
    )
}

fn type_name(kind: Kind, binding: Binding, form: Form) -> String {
    let integer = |width| if width == Width::Int { "integer" } else { "integer(8)" }.into();
    match (kind, binding) {
        (Kind::Amount { fortran, large, .. }, _) => integer(form.pick(fortran, large)),
        (Kind::Attribute { fortran } | Kind::State { fortran }, _) => integer(fortran),
        (Kind::Logical, _) => "logical".into(),
        (Kind::Double, _) => "real(8)".into(),
        (Kind::String | Kind::Strings | Kind::StringLists, _) => "character(*)".into(),
        (Kind::F08Status, _) | (Kind::Status, Binding::F08) => "type(MPI_Status)".into(),
        (Kind::Handle(handle), Binding::F08) => format!("type(MPI_{})", handle.0),
        (Kind::Base, _) => "type(c_ptr)".into(),
        _ => "integer".into(),
    }
}

fn shape(parameter: &Parameter, binding: Binding) -> &'static str {
    match parameter.kind {
        Kind::Range => "(3, *)",
        Kind::StringLists => "(count, *)",
        Kind::Strings | Kind::FortranStatus => "(*)",
        Kind::Status if binding == Binding::Classic => "(*)",
        _ if parameter.array => "(*)",
        _ => "",
    }
}

/// As lenient as MPICH's module, which does not check the functions that take a buffer: programs
/// pass them scalars for arrays, and arrays for scalars.
fn classic_declaration(function: &Function, parameter: &Parameter) -> String {
    let (name, shape) = (parameter.name, shape(parameter, Binding::Classic));
    let type_name = type_name(parameter.kind, Binding::Classic, Form::Plain);
    let unchecked = format!("!GCC$ ATTRIBUTES NO_ARG_CHECK :: {name}\n      type(*) :: {name}(*)");
    match parameter.kind {
        Kind::Callback(_) => format!("external :: {name}"),
        Kind::Buffer | Kind::Base | Kind::Weight => unchecked,
        _ if function.has(Kind::Buffer) => unchecked,
        _ => format!("{type_name} :: {name}{shape}"),
    }
}

fn f08_declaration(parameter: &Parameter, form: Form) -> String {
    let (name, shape) = (parameter.name, shape(parameter, Binding::F08));
    // With `intent(out)`, a compiler may drop what a failing call leaves as it was.
    let intent = if parameter.direction == Direction::In { ", intent(in)" } else { "" };
    match parameter.kind {
        Kind::Callback(callback) => {
            let suffix = if callback.widens() { form.suffix() } else { "" };
            format!("procedure(MPI_{}{suffix}) :: {name}", callback.0)
        }
        Kind::Buffer => format!("type(*), dimension(..), asynchronous{intent} :: {name}"),
        kind => format!("{}{intent} :: {name}{shape}", type_name(kind, Binding::F08, form)),
    }
}
