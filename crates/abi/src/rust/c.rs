//! The entry points that C calls.

use super::calls::{callback_type, decoded_type};
use crate::{Direction, Form, Function, Handle, Kind, Parameter, Width, functions};

pub(super) fn integer(width: Width) -> &'static str {
    if width == Width::Int { "c_int" } else { "i64" }
}

/// The type that a parameter arrives as, and the expression that decodes it. The wrappers that
/// hold nothing but a pointer are transparent, and arrive as themselves.
fn decode(parameter: &Parameter, form: Form) -> (String, String) {
    let name = parameter.name;
    let by_value = !parameter.array && !parameter.is_written();
    let decoded = decoded_type(&Parameter { large_only: false, ..*parameter }).unwrap_or_default();
    let from = |raw: &str, constructor: &str| (raw.to_owned(), format!("{constructor}({name})"));
    match parameter.kind {
        Kind::Argc | Kind::Argv => from("Pointer", ""),
        Kind::Logical if by_value => ("c_int".into(), format!("{name} != 0")),
        Kind::Amount { plain, large, .. } => {
            let item = integer(form.pick(plain, large));
            let raw = if by_value { item.into() } else { format!("*mut {item}") };
            from(&raw, &format!("{decoded}::from"))
        }
        Kind::Handle(Handle::FILE) if parameter.direction == Direction::Out => {
            from("*mut usize", "Out::c_file")
        }
        Kind::Attribute { .. } | Kind::State { .. } | Kind::String => {
            from("Pointer", &format!("{decoded}::c"))
        }
        Kind::Callback(callback) if callback_type(callback) != "Pointer" => {
            let large = form == Form::Large && callback.widens();
            from("Pointer", &format!("{decoded}::{}", if large { "large" } else { "c" }))
        }
        _ => (decoded, name.into()),
    }
}

/// The arguments of `calls::name` after the caller. `decode` gives those that the form has.
pub(super) fn arguments(
    function: &Function,
    form: Form,
    decode: impl Fn(&Parameter) -> String,
) -> String {
    let seen = function.parameters.iter().filter(|parameter| decoded_type(parameter).is_some());
    let decoded = seen.map(|parameter| match (parameter.large_only, form) {
        (true, Form::Plain) => "None".into(),
        (true, Form::Large) => format!("Some({})", decode(parameter)),
        (false, _) => decode(parameter),
    });
    let result = function.result.map(|_| "(&raw mut result).into()".into());
    let large = function.tells_form.then(|| (form == Form::Large).to_string());
    decoded.chain(result).chain(large).map(|argument| format!(", {argument}")).collect()
}

/// The return type and the body of an entry point that returns a value and not an error code.
pub(super) fn returning(kind: Kind, call: &str) -> (&'static str, String) {
    let result = if kind == Kind::Double { "f64" } else { "i64" };
    (result, format!("let mut result = {result}::default(); {call}; result"))
}

/// All that follows the entry point's name.
fn definition(function: &Function, form: Form) -> String {
    let parameters: String = (function.parameters_in(form))
        .map(|parameter| format!(", {}: {}", parameter.name, decode(parameter, form).0))
        .collect();
    let arguments = arguments(function, form, |parameter| decode(parameter, form).1);
    let call = format!("call_{}(caller{arguments})", function.rust_name());
    let (result, body) = match function.result {
        Some(kind) => returning(kind, &call),
        None => ("c_int", call),
    };
    format!("(caller: Caller{parameters}) -> {result} {{ {body} }}")
}

pub fn c_entry_points() -> String {
    let forms = |function: Function| {
        function.forms().iter().map(move |&form| {
            let name = format!("MPI_{}{}", function.name, form.suffix());
            super::exported(&definition(&function, form), &[name], 'P')
        })
    };
    functions().flat_map(forms).collect()
}
