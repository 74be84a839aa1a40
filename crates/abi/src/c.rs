//! The C headers.

use crate::{Constant, Form, Function, Handle, Kind, Parameter, Sort, Width, constants, functions};

/// Each header's path under `include/`, and its text.
pub fn headers() -> Vec<(&'static str, String)> {
    let handles = Handle::ALL.into_iter().filter(|&handle| handle != Handle::FILE);
    let handles: String =
        handles.map(|handle| format!("typedef int MPI_{};\n", handle.0)).collect();
    let declarations = ["MPI", "PMPI"].map(|prefix| {
        let prototypes = functions().map(|function| prototypes(&function, prefix));
        let conversions = Handle::ALL.map(|handle| conversions(handle, prefix));
        prototypes.chain(conversions).collect::<String>()
    });
    let mpi = include_str!("../templates/mpi.h")
        .replace("@HANDLES@", &handles)
        .replace("@CONSTANTS@", &constants().map(definition).collect::<String>())
        .replace("@FUNCTIONS@", &declarations.join("\n"));
    vec![
        ("mpi.h", mpi),
        ("mpio.h", "#include \"mpi.h\"\n".into()),
        ("simgrid/instr.h", include_str!("../templates/instr.h").into()),
        ("simgrid/modelchecker.h", include_str!("../templates/modelchecker.h").into()),
        ("smpi/mpi.h", "#include \"smpi.h\"\n".into()),
        ("smpi/smpi.h", include_str!("../templates/smpi.h").into()),
        ("smpi/extensions.h", include_str!("../templates/extensions.h").into()),
    ]
}

fn definition(Constant { name, sort, value }: Constant) -> String {
    match sort {
        Sort::Handle(handle) => format!("#define {name} ((MPI_{}){value:#x})\n", handle.0),
        _ if value < 0 => format!("#define {name} ({value})\n"),
        _ => format!("#define {name} {value}\n"),
    }
}

fn conversions(handle: Handle, prefix: &str) -> String {
    let (name, stem) = (handle.0, format!("{prefix}_{}", handle.stem()));
    if handle == Handle::FILE {
        return format!("MPI_Fint {stem}_c2f(MPI_File);\nMPI_File {stem}_f2c(MPI_Fint);\n");
    }
    format!(
        "#define {stem}_c2f(handle) ((MPI_Fint)(handle))\n\
         #define {stem}_f2c(handle) ((MPI_{name})(handle))\n"
    )
}

fn prototypes(function: &Function, prefix: &str) -> String {
    let prototype = |&form: &Form| {
        let result = function.result.map_or("int".into(), |kind| type_name(kind, form));
        let parameters = function.parameters_in(form).map(|it| declaration(function, it, form));
        let parameters = match parameters.collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => "void".into(),
            level if function.name == "Pcontrol" => format!("const {level}, ..."),
            parameters => parameters,
        };
        format!("{result} {prefix}_{}{}({parameters});\n", function.name, form.suffix())
    };
    function.forms().iter().map(prototype).collect()
}

fn type_name(kind: Kind, form: Form) -> String {
    match kind {
        Kind::Amount { plain, large, .. } => match form.pick(plain, large) {
            Width::Int => "int".into(),
            width => format!("MPI_{width:?}"),
        },
        Kind::Handle(handle) => format!("MPI_{}", handle.0),
        Kind::Callback(callback) if callback.widens() => {
            format!("MPI_{}{}", callback.0, form.suffix())
        }
        Kind::Callback(callback) => format!("MPI_{}", callback.0),
        Kind::ToolHandle(name) | Kind::ToolEnum(name) => format!("MPI_T_{name}"),
        Kind::Buffer | Kind::Base | Kind::Pointer => "void".into(),
        Kind::Attribute { .. } | Kind::State { .. } => "void".into(),
        Kind::String | Kind::Strings | Kind::StringLists | Kind::Argv => "char".into(),
        Kind::Status => "MPI_Status".into(),
        Kind::FortranStatus => "MPI_Fint".into(),
        Kind::F08Status => "MPI_F08_status".into(),
        Kind::Double => "double".into(),
        _ => "int".into(),
    }
}

fn declaration(function: &Function, parameter: &Parameter, form: Form) -> String {
    let (name, item) = (parameter.name, type_name(parameter.kind, form));
    // The removed functions never gained `const`, and a profiling wrapper must agree.
    let writable = parameter.is_written() || function.is_removed();
    let qualifier = if writable { "" } else { "const " };
    match parameter.kind {
        Kind::Range => format!("int {name}[][3]"),
        Kind::Argv if writable => format!("char ***{name}"),
        Kind::Argv | Kind::Strings => format!("char *{name}[]"),
        Kind::StringLists => format!("char **{name}[]"),
        // As an array, GCC would warn that `MPI_STATUSES_IGNORE` is too short.
        Kind::Status | Kind::Weight => format!("{qualifier}{item} *{name}"),
        _ if parameter.array => format!("{qualifier}{item} {name}[]"),
        Kind::Buffer | Kind::String | Kind::FortranStatus | Kind::F08Status => {
            format!("{qualifier}{item} *{name}")
        }
        Kind::Attribute { .. } | Kind::State { .. } | Kind::Callback(_) => {
            format!("{item} *{name}")
        }
        _ if parameter.is_written() => format!("{item} *{name}"),
        _ => format!("{item} {name}"),
    }
}
