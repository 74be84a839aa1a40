//! The definitions of Paje's events, under the numbers that SimGrid gives them.

use crate::TimelineOptions;
use crate::write::Words;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Record {
    ContainerType = 0,
    VariableType = 1,
    StateType = 2,
    LinkType = 4,
    Value = 5,
    Create = 6,
    Destroy = 7,
    SetVariable = 8,
    Push = 12,
    Pop = 13,
    StartLink = 15,
    EndLink = 16,
}

/// Fields are strings unless they name another type. After a slash comes a field's first name.
const EVENTS: [(&str, &str); 18] = [
    ("DefineContainerType", "Alias Type/ContainerType Name"),
    ("DefineVariableType", "Alias Type/ContainerType Name Color:color"),
    ("DefineStateType", "Alias Type/ContainerType Name"),
    ("DefineEventType", "Alias Type/ContainerType Name"),
    (
        "DefineLinkType",
        "Alias Type/ContainerType StartContainerType/SourceContainerType \
         EndContainerType/DestContainerType Name",
    ),
    ("DefineEntityValue", "Alias Type/EntityType Name Color:color"),
    ("CreateContainer", "Time:date Alias Type Container Name"),
    ("DestroyContainer", "Time:date Type Name"),
    ("SetVariable", "Time:date Type Container Value:double"),
    ("AddVariable", "Time:date Type Container Value:double"),
    ("SubVariable", "Time:date Type Container Value:double"),
    ("SetState", "Time:date Type Container Value"),
    ("PushState", "Time:date Type Container Value"),
    ("PopState", "Time:date Type Container"),
    ("ResetState", "Time:date Type Container"),
    ("StartLink", "Time:date Type Container Value StartContainer/SourceContainer Key"),
    ("EndLink", "Time:date Type Container Value EndContainer/DestContainer Key"),
    ("NewEvent", "Time:date Type Container Value"),
];

pub fn write_header(text: &mut Vec<u8>, options: &TimelineOptions) {
    text.text("#This file was generated using mpirage-").text(env!("CARGO_PKG_VERSION")).text("\n");
    for line in options.comment.lines() {
        text.text("# ").text(&line.replace(char::is_control, " ")).text("\n");
    }
    for (&(name, fields), number) in EVENTS.iter().zip(0_u8..) {
        if options.basic && name == "ResetState" {
            continue;
        }
        let is = |record: Record| record as u8 == number;
        let size =
            (options.sizes && (is(Record::Push) || is(Record::StartLink))).then_some("Size:int");
        let site = (options.call_sites && is(Record::Push)).then_some(["Fname", "Lnumber:int"]);
        text.text("%EventDef Paje").text(name).field(number).text("\n");
        for field in fields.split(' ').chain(size).chain(site.into_iter().flatten()) {
            let (names, kind) = field.split_once(':').unwrap_or((field, "string"));
            let (current, first) = names.split_once('/').unwrap_or((names, names));
            let name = if options.basic { first } else { current };
            text.text("%       ").text(name).text(" ").text(kind).text("\n");
        }
        text.text("%EndEventDef\n");
    }
}

/// Red, green and blue, as users of SimGrid know them.
pub fn colour(function: &str) -> &'static str {
    const COLOURS: [(&str, &str); 18] = [
        ("computing", "0 1 1"),
        ("sleeping", "0 0.5 0.5"),
        ("sendrecv", "0.39 0 0.78"),
        ("irecv", "1 0.52 0.52"),
        ("recv", "1 0 0"),
        ("isend", "0.52 0.52 1"),
        ("send", "0 0 1"),
        ("waitall", "0.78 0.78 0"),
        ("wait", "1 1 0"),
        ("barrier", "0 0.39 0.78"),
        ("bcast", "0 0.78 0.39"),
        ("allreduce", "1 0 1"),
        ("alltoall", "0.52 0 1"),
        ("reduce", "0 1 0"),
        ("gather", "1 0.6 0"),
        ("scatter", "0.6 0.3 0"),
        ("init", "0 1 0"),
        ("finalize", "0 1 0"),
    ];
    let name = function.to_ascii_lowercase();
    COLOURS.iter().find(|(part, _)| name.contains(part)).map_or("0.5 0.5 0.5", |(_, colour)| colour)
}
