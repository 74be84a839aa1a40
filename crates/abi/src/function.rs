//! The rows of `table/functions.txt`.

use crate::{Kind, Width};

#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Without `MPI_`.
    pub name: &'static str,
    pub chapter: &'static str,
    pub parameters: Vec<Parameter>,
    /// What it returns, if not an error code.
    pub result: Option<Kind>,
    pub anytime: bool,
    /// The function of the runtime that it enters by, if not the usual one.
    pub gate: Option<&'static str>,
    /// The function of `api` that serves it, if not the one of its own name.
    pub served_by: Option<&'static str>,
    pub ignores_arguments: bool,
    pub tells_form: bool,
    pub refused: bool,
    pub c_only: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub direction: Direction,
    pub array: bool,
    pub large_only: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    InOut,
}

/// Which of a function's signatures is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Plain,
    /// With 64-bit counts.
    Large,
}

impl Form {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Plain => "",
            Self::Large => "_c",
        }
    }

    pub(crate) fn pick(self, plain: Width, large: Width) -> Width {
        match self {
            Self::Plain => plain,
            Self::Large => large,
        }
    }
}

pub fn functions() -> impl Iterator<Item = Function> {
    crate::rows(include_str!("../table/functions.txt")).map(|(chapter, row)| {
        Function::read(chapter, row).unwrap_or_else(|| panic!("a malformed row: {row}"))
    })
}

impl Function {
    fn read(chapter: &'static str, row: &'static str) -> Option<Self> {
        let (signature, notes) = row.split_once(" | ").unwrap_or((row, ""));
        let (name, rest) = signature.split_once('(')?;
        let (parameters, result) = rest.split_once(')')?;
        let parameters = parameters.split_terminator(", ").map(Parameter::read);
        let parameters = parameters.collect::<Option<_>>()?;
        let mut function = Self { name, chapter, parameters, ..Self::default() };
        if let Some(kind) = result.strip_prefix(" -> ") {
            function.result = Some(Kind::named(kind)?);
        }
        for note in notes.split_terminator(", ") {
            match note.split_once(' ').unwrap_or((note, "")) {
                ("anytime", "") => function.anytime = true,
                (gate @ ("query" | "clock"), "") => function.gate = Some(gate),
                ("refused", "") => function.refused = true,
                ("tells", "form") => function.tells_form = true,
                ("no", "fortran") => function.c_only = true,
                (word @ ("as" | "only"), name) => {
                    function.served_by = Some(name);
                    function.ignores_arguments = word == "only";
                }
                _ => return None,
            }
        }
        Some(function)
    }

    pub fn forms(&self) -> &'static [Form] {
        let widens = self.parameters.iter().any(|parameter| parameter.kind.widens());
        if widens { &[Form::Plain, Form::Large] } else { &[Form::Plain] }
    }

    pub fn parameters_in(&self, form: Form) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(move |parameter| form == Form::Large || !parameter.large_only)
    }

    pub fn is_removed(&self) -> bool {
        self.chapter == "Removed from the standard"
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.parameters.iter().any(|parameter| parameter.kind == kind)
    }

    pub fn is_tool(&self) -> bool {
        self.name.starts_with("T_")
    }
}

impl Parameter {
    fn read(text: &'static str) -> Option<Self> {
        let mut words = text.rsplit(' ');
        let (name, kind) = (words.next()?, words.next()?);
        let (array, kind) = (kind.ends_with("[]"), Kind::named(kind.trim_end_matches("[]"))?);
        let mut parameter = Self { name, kind, direction: Direction::In, array, large_only: false };
        for word in words {
            match word {
                "out" => parameter.direction = Direction::Out,
                "inout" => parameter.direction = Direction::InOut,
                "large" => parameter.large_only = true,
                _ => return None,
            }
        }
        Some(parameter)
    }

    pub fn is_written(&self) -> bool {
        self.direction != Direction::In
    }
}
