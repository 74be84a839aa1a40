//! The entry points that Fortran calls. Arguments arrive by reference, then the error code's place,
//! then the length of each string.

use std::collections::BTreeMap;

use super::c::{arguments, integer, returning};
use super::calls::decoded_type;
use crate::fortran::Binding;
use crate::{Direction, Form, Function, Handle, Kind, Parameter, Width, functions};

struct EntryPoint<'table> {
    function: &'table Function,
    binding: Binding,
    form: Form,
}

impl EntryPoint<'_> {
    fn parameters(&self) -> impl Iterator<Item = &Parameter> {
        self.function.fortran_parameters(self.form)
    }

    /// The type that a parameter arrives as, and the expression that decodes it.
    fn decode(&self, parameter: &Parameter) -> (String, String) {
        let name = parameter.name;
        let by_value = !parameter.array && !parameter.is_written();
        let decoded = decoded_type(&Parameter { large_only: false, ..*parameter });
        let decoded = decoded.unwrap_or_default();
        let pointer = |expression: String| ("Pointer".to_owned(), expression);
        match (parameter.kind, self.binding) {
            (Kind::Buffer, Binding::Classic) => pointer(format!("markers::buffer({name})")),
            (Kind::Buffer, Binding::F08) => ("&Descriptor".into(), format!("{name}.address()")),
            // It is a buffer of any size there, which the standard leaves alone.
            (Kind::Base, Binding::Classic) if self.function.name == "Buffer_detach" => {
                pointer("(&raw mut unused).into()".into())
            }
            (Kind::Status, _) => ("*mut Status".into(), format!("markers::status({name}).into()")),
            (Kind::Weight, _) => ("*mut c_int".into(), format!("markers::weights({name}).into()")),
            (Kind::Logical, _) if by_value => ("&c_int".into(), format!("*{name} != 0")),
            (Kind::Keyval, _) if by_value => ("&c_int".into(), format!("keyval_for_c(*{name})")),
            (Kind::Index, _) => ("*mut c_int".into(), format!("{name}.into()")),
            (Kind::Int | Kind::Handle(_), _) if by_value => {
                (format!("&{decoded}"), format!("*{name}"))
            }
            (Kind::Amount { fortran, large, .. }, _) => {
                let item = integer(self.form.pick(fortran, large));
                match by_value {
                    true => (format!("&{item}"), format!("i64::from(*{name})")),
                    false => (format!("*mut {item}"), format!("{name}.into()")),
                }
            }
            (Kind::Attribute { fortran }, _) => decode_attribute(parameter, fortran),
            // A generalised request's functions may change their state, so they get its address.
            (Kind::State { .. }, _) if self.function.name == "Grequest_start" => {
                pointer(format!("State({name})"))
            }
            (Kind::State { fortran }, _) => {
                (format!("&{}", integer(fortran)), format!("State(Pointer(*{name} as *mut u8))"))
            }
            (Kind::String, _) => {
                let strips = by_value && self.function.has(Kind::Handle(Handle("Info")));
                let stripped = if strips { ".stripped()" } else { "" };
                pointer(format!("{decoded}::fortran({name}, {name}_length){stripped}"))
            }
            (Kind::Callback(_), _) if decoded == "ErrorFunction" => {
                pointer(format!("{decoded}::c({name})"))
            }
            (Kind::Callback(_), _) if decoded != "Pointer" => {
                let convention = match self.form {
                    Form::Large if decoded == "OperatorFunction" => "Large",
                    _ if self.function.has(Kind::State { fortran: Width::Int }) => "OldFortran",
                    _ => "Fortran",
                };
                pointer(format!(
                    "{decoded} {{ address: {name}, convention: Convention::{convention} }}"
                ))
            }
            _ => (decoded, name.into()),
        }
    }

    /// Makes a piece of memory of each array section that `mpi_f08` passes as a buffer.
    fn sections(&self) -> String {
        let parameters: Vec<_> = self.parameters().collect();
        let buffers = parameters.iter().enumerate().filter(|(_, it)| it.kind == Kind::Buffer);
        let statements = buffers.filter(|_| self.binding == Binding::F08).map(|(place, buffer)| {
            let (name, function) = (buffer.name, self.function.name);
            let section = match (self.treatment(), &parameters[place + 1..]) {
                (Treatment::Address, _) => return String::new(),
                (Treatment::Copy, _) => {
                    return format!("let mut {name} = {name}.copied({}); ", buffer.is_written());
                }
                (Treatment::Describe, [count, datatype, ..]) if is_count(count) => {
                    let (count, datatype) = (count.name, datatype.name);
                    format!(
                        "{name}.described(caller, \"MPI_{function}\", (*{count}).into(), *{datatype}) \
                         else {{ return report(ierror, MPI_ERR_BUFFER) }}; \
                         let ({count}, {datatype}) = (&{name}.count, &{name}.datatype); "
                    )
                }
                _ => format!(
                    "{name}.contiguous(caller, \"MPI_{function}\") \
                     else {{ return report(ierror, MPI_ERR_BUFFER) }}; "
                ),
            };
            format!("let Some({name}) = {section}")
        });
        statements.collect()
    }

    fn treatment(&self) -> Treatment {
        let (name, has) =
            (self.function.name, |name| self.function.has(Kind::Handle(Handle(name))));
        let outlives = has("Request") || has("Win") || name.ends_with("_begin");
        let is_collective = self.function.chapter.starts_with("Collective");
        match name {
            "Get_address" | "Free_mem" | "Win_detach" => Treatment::Address,
            _ if name.ends_with("_end") => Treatment::Address,
            "Buffer_attach" | "Win_create" | "Win_attach" => Treatment::Refuse,
            _ if !outlives => Treatment::Copy,
            _ if is_collective && !name.to_lowercase().contains("bcast") => Treatment::Refuse,
            _ => Treatment::Describe,
        }
    }

    /// Fortran counts positions in an array from 1.
    fn index_shift(&self) -> String {
        match self.parameters().find(|parameter| parameter.kind == Kind::Index) {
            Some(Parameter { name, array: true, .. }) => {
                format!("count_from_one({name}, outcount.get()); ")
            }
            Some(Parameter { name, .. }) => format!("count_from_one({name}, 1); "),
            None => String::new(),
        }
    }

    /// All that follows the function's name.
    fn definition(&self) -> String {
        let function = self.function;
        let is_string =
            |it: &&Parameter| matches!(it.kind, Kind::String | Kind::Strings | Kind::StringLists);
        let visible = self.parameters().map(|it| format!(", {}: {}", it.name, self.decode(it).0));
        let ierror = function.has_ierror().then(|| ", ierror: Out<c_int>".into());
        let lengths =
            self.parameters().filter(is_string).map(|it| format!(", {}_length: usize", it.name));
        let parameters: String = visible.chain(ierror).chain(lengths).collect();

        let arguments = arguments(function, self.form, |parameter| self.decode(parameter).1);
        let call = format!("call_{}(caller{arguments})", function.rust_name());
        let (result, body) = match function.result {
            Some(kind) => returning(kind, &call),
            None if !function.has_ierror() => ("()", format!("{call};")),
            None => {
                let unused = if call.contains("mut unused") {
                    "let mut unused = Pointer::NULL; "
                } else {
                    ""
                };
                let (before, after) = (self.sections(), self.index_shift());
                ("()", format!("{unused}{before}let code = {call}; {after}report(ierror, code)"))
            }
        };
        format!("(caller: Caller{parameters}) -> {result} {{ {body} }}")
    }
}

/// What becomes of a buffer whose elements do not follow one another.
enum Treatment {
    /// Only its address counts.
    Address,
    /// It is copied in, and back out when the call returns.
    Copy,
    /// The call outlives a copy, so a datatype describes it.
    Describe,
    /// Neither would do.
    Refuse,
}

fn is_count(parameter: &Parameter) -> bool {
    matches!(parameter.kind, Kind::Amount { .. }) && !parameter.array
}

fn decode_attribute(parameter: &Parameter, width: Width) -> (String, String) {
    let (name, item) = (parameter.name, integer(width));
    let variant = if width == Width::Int { "Integer" } else { "Address" };
    match parameter.direction {
        Direction::In => {
            (format!("&{item}"), format!("Attribute::{}(*{name})", variant.to_lowercase()))
        }
        _ => (format!("Out<{item}>"), format!("OutAttribute::{variant}({name})")),
    }
}

/// Each definition with its symbols. Bindings that decode alike share one.
fn entry_points(function: &Function) -> BTreeMap<String, Vec<String>> {
    let mut distinct = BTreeMap::<_, Vec<_>>::new();
    for binding in [Binding::Classic, Binding::F08] {
        for &form in function.fortran_forms(binding) {
            let symbol = function.specific_name(binding, form).to_lowercase() + "_";
            let definition = EntryPoint { function, binding, form }.definition();
            distinct.entry(definition).or_default().push(symbol);
        }
    }
    distinct
}

pub fn fortran_entry_points() -> String {
    let distinct = functions().flat_map(|function| entry_points(&function));
    distinct.map(|(definition, symbols)| super::exported(&definition, &symbols, 'p')).collect()
}
