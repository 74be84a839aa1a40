//! The parts of the modules that repeat for each kind of handle or of number.

use crate::Handle;

const NUMBERS: [(&str, &[u8]); 5] = [
    ("integer", &[1, 2, 4, 8, 16]),
    ("real", &[4, 8, 16]),
    ("complex", &[4, 8, 16]),
    ("logical", &[4]),
    ("character", &[1]),
];

/// Declarations and module procedures: the handle types, their comparisons, and `MPI_Sizeof`.
pub fn types_and_procedures() -> (String, String) {
    let types = Handle::ALL.map(|Handle(name)| {
        let declaration =
            format!("  type, bind(C) :: MPI_{name}\n    integer(c_int) :: MPI_VAL\n  end type\n");
        (declaration, String::new())
    });
    let comparisons = Handle::ALL
        .into_iter()
        .flat_map(|handle| [comparison(handle, "==", "same"), comparison(handle, "/=", "other")]);
    let sizes = NUMBERS
        .into_iter()
        .flat_map(|(number, kinds)| kinds.iter().map(move |&kind| size_of(number, kind)));
    types.into_iter().chain(comparisons).chain(sizes).unzip()
}

fn member_of(generic: &str, procedure: &str) -> String {
    format!(
        "  interface {generic}\n    module procedure {procedure}\n  end interface\n  \
         private :: {procedure}\n"
    )
}

fn comparison(Handle(name): Handle, operator: &str, word: &str) -> (String, String) {
    let procedure = format!(
        "  elemental logical function {word}_{name}(left, right)
    type(MPI_{name}), intent(in) :: left, right
    {word}_{name} = left%MPI_VAL {operator} right%MPI_VAL
  end function\n"
    );
    (member_of(&format!("operator({operator})"), &format!("{word}_{name}")), procedure)
}

fn size_of(number: &str, kind: u8) -> (String, String) {
    let name = format!("size_of_{number}{kind}");
    let length = if number == "character" { "len=*, " } else { "" };
    let procedure = format!(
        "  subroutine {name}(x, size, ierror)
    {number}({length}kind={kind}), dimension(..) :: x
    integer, intent(out) :: size
    integer, optional, intent(out) :: ierror
    size = storage_size(x) / 8
    if (present(ierror)) ierror = 0
  end subroutine\n"
    );
    (member_of("MPI_Sizeof", &name), procedure)
}

/// The interfaces of error handlers and of attributes' functions, with the predefined ones.
pub fn object_callbacks() -> String {
    let handlers = ["Comm", "File", "Session", "Win"].map(|name| {
        format!(
            "  abstract interface
    subroutine MPI_{name}_errhandler_function(object, error_code)
      import
      type(MPI_{name}) :: object
      integer :: error_code
    end subroutine
  end interface\n"
        )
    });
    let attributes = ["Comm", "Datatype", "Win"].map(|name| {
        let stem = Handle(name).stem();
        format!(
            "  abstract interface
    subroutine MPI_{stem}_copy_attr_function(object, keyval, extra_state, old, new, flag, ierror)
      import
      type(MPI_{name}) :: object
      integer :: keyval, ierror
      integer(8) :: extra_state, old, new
      logical :: flag
    end subroutine
    subroutine MPI_{stem}_delete_attr_function(object, keyval, attribute, extra_state, ierror)
      import
      type(MPI_{name}) :: object
      integer :: keyval, ierror
      integer(8) :: attribute, extra_state
    end subroutine
  end interface
  procedure(MPI_{stem}_copy_attr_function) :: MPI_{stem}_DUP_FN, MPI_{stem}_NULL_COPY_FN
  procedure(MPI_{stem}_delete_attr_function) :: MPI_{stem}_NULL_DELETE_FN\n"
        )
    });
    handlers.concat() + &attributes.concat()
}
