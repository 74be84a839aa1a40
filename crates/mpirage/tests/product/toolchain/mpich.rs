//! Our headers and library against those of Debian's MPICH.

use std::collections::BTreeSet;

use crate::support::Scratch;

const C_COMPILERS: [&str; 2] = ["mpirage cc", "mpicc.mpich"];
const FORTRAN_COMPILERS: [&str; 2] = ["mpirage fort", "mpifort.mpich"];
const MPICH_LIBRARY: &str = "$(cc -print-file-name=libmpich.so.12)";
const MPICH_FORTRAN_LIBRARY: &str = "$(cc -print-file-name=libmpichfort.so.12)";

/// Those that begin with `MPI_`.
fn names_in(text: &str) -> BTreeSet<&str> {
    let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    words.filter(|word| word.starts_with("MPI_")).collect()
}

fn is_upper_case(name: &&str) -> bool {
    !name.chars().any(char::is_lowercase)
}

/// Builds and runs one program with each compiler.
#[track_caller]
fn assert_same_output(scratch: &Scratch, compilers: [&str; 2], source: &str) {
    let [ours, theirs] = compilers.map(|it| scratch.output_of(&format!("{it} {source}; ./a.out")));
    let differing: Vec<_> = ours.lines().zip(theirs.lines()).filter(|(a, b)| a != b).collect();
    assert_eq!(differing, [], "ours, then MPICH's");
    assert_eq!(ours.len(), theirs.len());
}

fn preprocessed(scratch: &Scratch, compiler: &str, flags: &str) -> String {
    scratch.write("header.c", "#include <mpi.h>\n");
    scratch.output_of(&format!("{compiler} -E -P {flags} header.c"))
}

#[test]
fn every_constant_handle_and_layout_of_c_is_mpichs() {
    let scratch = Scratch::new();
    let headers = C_COMPILERS.map(|compiler| preprocessed(&scratch, compiler, "-dD")).concat();
    let [lacking_values, at_addresses] = [
        "MPI_INCLUDED MPI_AINT_FMT_DEC_SPEC MPI_AINT_FMT_HEX_SPEC MPI_SOURCE MPI_TAG MPI_ERROR \
         MPI_FILE_DEFINED MPI_PROTO_H_INCLUDED",
        "MPI_DUP_FN MPI_COMM_DUP_FN MPI_TYPE_DUP_FN MPI_WIN_DUP_FN MPI_UNWEIGHTED \
         MPI_WEIGHTS_EMPTY MPI_T_PVAR_ALL_HANDLES MPI_F_STATUS_IGNORE MPI_F_STATUSES_IGNORE \
         MPI_F08_STATUS_IGNORE MPI_F08_STATUSES_IGNORE",
    ]
    .map(names_in);
    let constants = names_in(&headers).into_iter().filter(is_upper_case);
    // MPICH's header numbers the functions for its own tools, as in `MPI_SEND_T`.
    let numbers =
        |name: &str| name.strip_suffix("_T").is_some_and(|it| !it.ends_with(char::is_numeric));
    let constants: Vec<_> =
        constants.filter(|it| !lacking_values.contains(it) && !numbers(it)).collect();
    assert!(constants.len() > 350);

    let values = constants.iter().map(|&name| match at_addresses.contains(name) {
        true => format!("SHOW({name}, 0, sizeof &*{name});"),
        false => format!("SHOW({name}, {name}, sizeof({name}));"),
    });
    let types = "Aint Count Offset Fint Comm Datatype Errhandler File Group Info Message Op Request \
                 Session Win Status F08_status T_enum T_cvar_handle T_pvar_handle T_pvar_session \
                 T_event_registration T_event_instance T_cb_safety T_source_order";
    let types =
        types.split(' ').map(|it| format!("SHOW({it}, _Alignof(MPI_{it}), sizeof(MPI_{it}));"));
    let fields = ["count_lo", "count_hi_and_cancelled", "MPI_SOURCE", "MPI_TAG", "MPI_ERROR"];
    let fields = fields.iter().flat_map(|field| {
        ["MPI_Status", "MPI_F08_status"].map(|of| {
            format!("SHOW({field}, offsetof({of}, {field}), sizeof((({of} *)0)->{field}));")
        })
    });
    let source = format!(
        "#include <mpi.h>\n#include <stddef.h>\n#include <stdio.h>\n\
         #define SHOW(name, value, size) printf(#name \" %ld %zu\\n\", (long)(value), size)\n\
         int main(void) {{\n{}\n}}\n",
        values.chain(types).chain(fields).collect::<Vec<_>>().join("\n")
    );
    assert_same_output(scratch.write("values.c", source), C_COMPILERS, "values.c");
}

#[test]
fn every_prototype_agrees_with_mpichs() {
    let scratch = Scratch::new();
    let ours = preprocessed(&scratch, C_COMPILERS[0], "");
    // MPICH 4.0 leaves out a `const` that the standard has.
    let is_prototype = |line: &&str| line.contains(" PMPI_") && !line.contains("Pready_list");
    let prototypes: Vec<_> = ours.lines().filter(is_prototype).collect();
    assert!(prototypes.len() > 600);
    scratch.write("again.c", format!("#include <mpi.h>\n{}\n", prototypes.join("\n")));
    scratch.output_of("mpicc.mpich -fsyntax-only -w again.c");
}

#[test]
fn every_constant_of_fortran_is_mpichs() {
    let scratch = Scratch::new();
    // Ours also has the constants of MPI 4.0 that MPICH's lacks.
    scratch.write("header.F", "#include \"mpif.h\"\n");
    let parameters = scratch.output_of("mpifort.mpich -E header.F | grep PARAMETER");
    let names = names_in(&parameters);
    assert!(names.len() > 250);
    let prints: String = names.iter().map(|name| format!("print *, '{name}', {name}\n")).collect();
    scratch.write("values.f90", format!("implicit none\ninclude 'mpif.h'\n{prints}end\n"));
    assert_same_output(&scratch, FORTRAN_COMPILERS, "values.f90");
}

#[test]
fn the_library_has_every_symbol_of_mpichs() {
    let scratch = Scratch::new();
    scratch.mpirage("setup prefix").success();
    let symbols = |library: &str, wanted: &str| {
        let list = format!("nm -D --defined-only -j {library} | grep -E '{wanted}'");
        scratch.output_of(&list).lines().map(String::from).collect::<BTreeSet<_>>()
    };
    let ours = symbols("prefix/lib/libmpi.so", "");
    let c = symbols(MPICH_LIBRARY, "^(P?MPIX?_|MPII_.*(_attr|_set_))");
    let fortran = symbols(MPICH_FORTRAN_LIBRARY, "^p?mpi_[a-z0-9_]*[a-z0-9]_$");
    assert!(c.len() > 1200 && fortran.len() > 1200);
    // These names are MPICH's own, and reach us through its library and C.
    let is_private = |name: &&String| {
        name.ends_with("_large_")
            || name.starts_with("mpi_delete_error_")
            || name.starts_with("pmpi_") && (name.contains("_fn_") || name.contains("sync_reg"))
    };
    let lacking =
        c.iter().chain(&fortran).filter(|name| !ours.contains(*name) && !is_private(name));
    assert_eq!(lacking.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_function_that_is_not_supported_fails_by_name() {
    let scratch = Scratch::new();
    for (compiler, name, arguments) in [
        ("mpirage cc", "MPI_Open_port", "MPI_INFO_NULL, port"),
        ("mpicc.mpich", "MPIX_Comm_revoke", "MPI_COMM_WORLD"),
    ] {
        let body = format!("char port[MPI_MAX_PORT_NAME]; MPI_Init(0, 0); {name}({arguments});");
        scratch.write("refused.c", format!("#include <mpi.h>\nint main(void) {{ {body} }}\n"));
        let run = scratch.script(&format!("{compiler} refused.c; mpirage run -n 1 ./a.out"));
        run.fails_with(1, &[name, "does not support"]);
    }
}

#[test]
fn mpichs_cxx_bindings_call_the_programs_functions() {
    let scratch = Scratch::with_sources(&["bindings.cpp"]);
    scratch.output_of("mpicxx.mpich bindings.cpp");
    let expected =
        "product 6\ncopied 8\ndeleted 8\nhandled a bad rank\ncaught a bad rank\ndeleted 7\n";
    assert_eq!(scratch.output_of("mpirage run -n 3 ./a.out"), expected);
}
