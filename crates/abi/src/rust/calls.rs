//! What every form of a function has in common.

use crate::{Callback, Direction, Function, Handle, Kind, Parameter, functions};

/// The type that `api` sees for a parameter, if it sees one.
pub(super) fn decoded_type(parameter: &Parameter) -> Option<String> {
    let written = parameter.is_written();
    let either = |read: &str, write: &str| if written { write } else { read }.to_owned();
    let held = |item: &str| match parameter.array {
        true => either(&format!("Array<{item}>"), &format!("OutArray<{item}>")),
        false => either(item, &format!("Out<{item}>")),
    };
    let name = match parameter.kind {
        Kind::Argc | Kind::Argv => return None,
        Kind::Logical if !parameter.array => either("bool", "OutFlag"),
        Kind::Int | Kind::Logical | Kind::Index | Kind::Keyval | Kind::ToolEnum(_) => held("c_int"),
        Kind::Weight => held("c_int"),
        Kind::Range => held("[c_int; 3]"),
        Kind::Double => held("f64"),
        Kind::Amount { .. } if parameter.array => either("Counts", "OutCounts"),
        Kind::Amount { .. } => either("i64", "OutCount"),
        Kind::Handle(handle) => held(&format!("{}Handle", handle.0)),
        Kind::Base | Kind::ToolHandle(_) => held("Pointer"),
        Kind::Buffer | Kind::Pointer | Kind::Strings | Kind::StringLists => "Pointer".into(),
        Kind::State { .. } => "State".into(),
        Kind::Attribute { .. } => either("Attribute", "OutAttribute"),
        Kind::String => either("Text", "OutText"),
        Kind::Status if parameter.array => "OutStatuses".into(),
        Kind::Status | Kind::FortranStatus | Kind::F08Status => either("InStatus", "OutStatus"),
        Kind::Callback(callback) => callback_type(callback).into(),
    };
    Some(if parameter.large_only { format!("Option<{name}>") } else { name })
}

pub(super) fn callback_type(callback: Callback) -> &'static str {
    match callback.0 {
        "User_function" => "OperatorFunction",
        "Datarep_conversion_function" => "ConversionFunction",
        "Datarep_extent_function" => "ExtentFunction",
        "Grequest_query_function" => "QueryFunction",
        "Grequest_free_function" => "FreeFunction",
        "Grequest_cancel_function" => "CancelFunction",
        name if name.ends_with("errhandler_function") => "ErrorFunction",
        name if name.to_lowercase().contains("copy") => "CopyFunction",
        name if name.to_lowercase().contains("delete") => "DeleteFunction",
        _ => "Pointer",
    }
}

impl Function {
    pub(super) fn rust_name(&self) -> String {
        self.name.to_lowercase()
    }

    pub(super) fn passes_arguments(&self) -> bool {
        !self.refused && !self.ignores_arguments
    }

    /// The parameter that takes the place of a result.
    pub(super) fn result_parameter(&self) -> Option<Parameter> {
        let kind = self.result?;
        let direction = Direction::Out;
        Some(Parameter { name: "result", kind, direction, array: false, large_only: false })
    }

    /// Names and types of what `calls::name` takes after the caller.
    fn decoded(&self) -> Vec<(&'static str, String)> {
        let parameters = self.parameters.iter().copied().chain(self.result_parameter());
        let typed = parameters.filter_map(|it| Some((it.name, decoded_type(&it)?)));
        typed.chain(self.tells_form.then(|| ("large", "bool".into()))).collect()
    }

    /// The object whose error handler hears of a failure.
    fn object(&self) -> String {
        if self.is_tool() {
            return "Object::Tool".into();
        }
        let given = |wanted| {
            let is_wanted = |it: &&Parameter| it.kind == Kind::Handle(Handle(wanted));
            let parameter = self.parameters.iter().find(is_wanted)?;
            match parameter.direction {
                Direction::In => Some(format!("Object::{wanted}({})", parameter.name)),
                Direction::InOut => Some(format!("Object::{wanted}({}.or_null())", parameter.name)),
                Direction::Out => None,
            }
        };
        match self.name {
            "File_open" | "File_delete" | "Register_datarep" => {
                "Object::File(MPI_FILE_NULL)".into()
            }
            _ => (["File", "Win", "Comm", "Session"].into_iter().find_map(given))
                .unwrap_or("Object::None".into()),
        }
    }

    /// The statements that refuse null pointers to single results.
    fn null_checks(&self) -> String {
        let checked = self.decoded().into_iter().filter(|(name, type_name)| {
            let single = type_name.starts_with("Out<")
                || ["OutFlag", "OutCount", "OutAttribute"].contains(&&**type_name);
            single && *name != "result" && !self.is_tool()
        });
        checked
            .map(|(name, _)| format!("if {name}.is_null() {{ return null(\"{name}\") }} "))
            .collect()
    }
}

/// The function that `api` has to define, unless it needs none.
pub fn signature(function: &Function) -> Option<String> {
    let name = function.served_by.map_or(function.rust_name(), Into::into);
    let decoded = function.decoded().into_iter().filter(|_| function.passes_arguments());
    let parameters: String = decoded
        .map(|(name, type_name)| format!(", {}: {type_name}", name.replace("rank", "place")))
        .collect();
    (!function.refused).then(|| format!("pub fn {name}(rank: &Rank{parameters}) -> Result"))
}

fn call(function: &Function) -> String {
    let (name, decoded) = (function.rust_name(), function.decoded());
    let parameters: String = decoded.iter().map(|(name, ty)| format!(", {name}: {ty}")).collect();
    let argument = |(name, type_name): &(&str, String)| match &**type_name {
        "Attribute" => format!(", {name}.clone()"),
        _ => format!(", {name}"),
    };
    let arguments: String = decoded.iter().map(argument).collect();
    let server = function.served_by.unwrap_or(&name);
    let body = match (function.refused, function.ignores_arguments) {
        (true, _) => "refuse".into(),
        (_, true) => format!("api::{server}"),
        _ => format!("|this| {{ {}api::{server}(this{arguments}) }}", function.null_checks()),
    };
    let gate = function.gate.unwrap_or("enter");
    format!(
        "#[inline(never)]\npub fn call_{name}(caller: Caller{parameters}) -> c_int {{\n    \
         let entry = Entry {{ function: \"MPI_{}\", site: caller.site(), object: {}, anytime: {} }};\n    \
         {gate}(&entry, &mut {body})\n}}\n",
        function.name,
        function.object(),
        function.anytime,
    )
}

pub fn calls() -> String {
    functions().map(|function| call(&function)).collect()
}
