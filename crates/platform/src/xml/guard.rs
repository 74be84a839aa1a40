//! Refuses XML that would cost the parser too much stack, time or memory, before it is parsed.

use mpirage_base::Diagnostic;
use mpirage_base::limits::{XML_ENTITIES, XML_ENTITY_BYTES, ZONE_NESTING};

/// `<platform>` around the zones, and a host with a disk with a property inside them.
const DEEPEST: usize = ZONE_NESTING + 4;
/// No tag of the format has this many attributes.
const MOST_ATTRIBUTES: usize = 64;

/// Fails with the offset of the tag that is at fault.
pub(super) fn check(text: &str) -> Result<(), (usize, Diagnostic)> {
    check_entities(text)?;
    let (mut at, mut depth) = (0, 0usize);
    while let Some(found) = text[at..].find('<') {
        let start = at + found;
        let rest = &text[start..];
        let opaque = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
        if let Some((open, close)) = opaque.iter().find(|(open, _)| rest.starts_with(open)) {
            at = rest[open.len()..].find(close).map_or(text.len(), |end| start + open.len() + end);
            continue;
        }
        let (tag, values) = cut_tag(rest);
        if rest.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !rest.starts_with("<!") && !tag.ends_with('/') {
            depth += 1;
        }
        if depth > DEEPEST {
            return Err((start, too_deep()));
        }
        if values > MOST_ATTRIBUTES {
            let cause = format!("this tag goes past the limit of {MOST_ATTRIBUTES} attributes");
            return Err((start, Diagnostic::new(cause).help("look for a missing quote or `>`")));
        }
        at = start + tag.len();
    }
    Ok(())
}

pub(super) fn too_deep() -> Diagnostic {
    Diagnostic::new(format!("zones are nested past the limit of {ZONE_NESTING} levels"))
        .help("put zones side by side, and check that each is closed")
}

/// The tag that `text` starts with, short of its `>`, and how many quoted values it has.
fn cut_tag(text: &str) -> (&str, usize) {
    let (mut quote, mut values) = (None, 0);
    for (at, byte) in text.bytes().enumerate().skip(1) {
        match (quote, byte) {
            (_, b'<') | (None, b'>') => return (&text[..at], values),
            (None, b'"' | b'\'') => (quote, values) = (Some(byte), values + 1),
            _ if quote == Some(byte) => quote = None,
            _ => {}
        }
    }
    (text, values)
}

fn check_entities(text: &str) -> Result<(), (usize, Diagnostic)> {
    let mut uses = None;
    for (count, (at, _)) in text.match_indices("<!ENTITY").enumerate() {
        let uses = *uses.get_or_insert_with(|| text.matches('&').count());
        let Some(open) = text[at..].find(['"', '\'']).map(|open| at + open) else { break };
        let value = text[open + 1..].split(&text[open..=open]).next().unwrap_or_default();
        let cause = if count == XML_ENTITIES {
            format!("this file goes past the limit of {XML_ENTITIES} XML entities")
        } else if value.contains(['&', '<']) {
            "this XML entity holds other entities or tags, past the limit of plain text".to_owned()
        } else if value.len().saturating_mul(uses) > XML_ENTITY_BYTES {
            format!("XML entities may expand past the limit of {} MiB", XML_ENTITY_BYTES >> 20)
        } else {
            continue;
        };
        return Err((at, Diagnostic::new(cause).help("write the values where they are used")));
    }
    Ok(())
}
