//! An XML element whose names ignore letter case, and whose errors know their line.

use std::path::Path;

use mpirage_base::limits::NAME_BYTES;
use mpirage_base::{Diagnostic, Location, Result};

use super::schema;
use crate::text::excerpt;

/// Turns offsets into lines.
pub(super) struct File<'a> {
    pub path: &'a Path,
    /// What the parser gets: it allows no blanks before the XML declaration.
    pub text: &'a str,
    pub skipped_lines: u64,
    line_starts: Vec<u32>,
}

impl<'a> File<'a> {
    pub fn new(whole: &'a str, path: &'a Path) -> Self {
        let text = whole.trim_start_matches('\u{feff}').trim_start();
        let skipped_lines = whole[..whole.len() - text.len()].matches('\n').count() as u64;
        let breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        Self { path, text, skipped_lines, line_starts: [0].into_iter().chain(breaks).collect() }
    }

    fn row(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start as usize <= offset)
    }

    pub fn line(&self, offset: usize) -> u64 {
        self.skipped_lines + self.row(offset) as u64
    }

    pub fn location(&self, offset: usize) -> Location {
        let start = self.line_starts[self.row(offset) - 1] as usize;
        let column = self.text.get(start..offset).map_or(0, |before| before.chars().count());
        Location::line(self.path, self.line(offset)).column(column as u32 + 1)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    /// In its usual spelling.
    pub tag: &'static str,
    node: roxmltree::Node<'a, 'a>,
    file: &'a File<'a>,
}

impl<'a> Element<'a> {
    pub fn new(node: roxmltree::Node<'a, 'a>, file: &'a File<'a>) -> Self {
        Self { tag: schema::canonical(node.tag_name().name()), node, file }
    }

    pub fn written_tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        let elements = self.node.children().filter(roxmltree::Node::is_element);
        elements.map(move |node| Self::new(node, self.file))
    }

    pub fn tagged(self, tag: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag == tag)
    }

    pub fn text(self) -> String {
        self.node.children().filter(roxmltree::Node::is_text).filter_map(|it| it.text()).collect()
    }

    pub fn line(self) -> u64 {
        self.file.line(self.node.range().start)
    }

    /// The line that its text starts on.
    pub fn text_line(self) -> u64 {
        self.file.line(self.node.first_child().unwrap_or(self.node).range().start)
    }

    pub fn attribute_names(self) -> impl Iterator<Item = &'a str> {
        self.node.attributes().filter(|it| it.namespace().is_none()).map(|it| it.name())
    }

    fn attribute(self, name: &str) -> Option<roxmltree::Attribute<'a, 'a>> {
        self.node.attributes().find(|attribute| attribute.name().eq_ignore_ascii_case(name))
    }

    /// The value without blanks around it. An empty one counts as absent.
    pub fn get(self, name: &str) -> Option<&'a str> {
        self.attribute(name).map(|it| it.value().trim()).filter(|value| !value.is_empty())
    }

    pub fn require(self, name: &str) -> Result<&'a str> {
        self.get(name).ok_or_else(|| {
            self.error(format!("<{}> lacks `{name}`", self.tag)).help(format!(r#"add {name}="…""#))
        })
    }

    pub fn parse<T>(self, name: &str, read: impl FnOnce(&'a str) -> Result<T>) -> Result<T> {
        read(self.require(name)?).map_err(|error| error.or_at(self.location_of(name)))
    }

    pub fn optional<T>(
        self,
        name: &str,
        read: impl FnOnce(&'a str) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(name).map(|_| self.parse(name, read)).transpose()
    }

    /// The meaning of one of a few words, in any letter case. The first is the default.
    pub fn choose<T: Copy>(self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let Some(word) = self.get(name) else { return Ok(choices[0].1) };
        let found = choices.iter().find(|(known, _)| known.eq_ignore_ascii_case(word));
        found.map(|choice| choice.1).ok_or_else(|| {
            if word.eq_ignore_ascii_case("wifi") {
                return self
                    .error_in(name, format!(r#"Wi-Fi is not supported: {name}="{word}""#))
                    .help("describe the network with wired links, in a Full zone");
            }
            let words: Vec<_> = choices.iter().map(|choice| choice.0).collect();
            let error = self.error_in(name, format!("unknown {name} `{}`", excerpt(word)));
            error.suggest(word, &words, format!("use one of {}", words.join(", ")))
        })
    }

    pub fn location(self) -> Location {
        self.file.location(self.node.range().start)
    }

    fn location_of(self, name: &str) -> Location {
        let range = self.attribute(name).map_or(self.node.range(), |it| it.range());
        self.file.location(range.start)
    }

    pub fn error(self, cause: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.location(), cause)
    }

    pub fn error_in(self, attribute: &str, cause: impl Into<String>) -> Diagnostic {
        Diagnostic::at(self.location_of(attribute), cause)
    }
}

pub(super) fn name(text: &str) -> Result<String> {
    if text.len() > NAME_BYTES {
        let cause = format!("`{}` goes past the limit of {NAME_BYTES} bytes", excerpt(text));
        return Err(Diagnostic::new(cause).help("use a shorter name"));
    }
    Ok(text.to_owned())
}
