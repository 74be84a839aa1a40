//! What the pages of reports and of sweeps have in common. Each is one file that works offline.

mod plot;

pub use html_escape::encode_text as escape;
pub use plot::{Axis, Series, plot};

const STYLE: &str = include_str!("style.css");

/// `title` is text, and `body` is HTML.
pub fn document(title: &str, body: &str) -> String {
    format!("{}{body}</html>\n", head(title))
}

/// A page as far as its heading.
pub(crate) fn head(title: &str) -> String {
    let title = escape(title);
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<link rel=\"icon\" href=\"data:,\">\n<style>\n{STYLE}</style>\n\
         <h1>{title}</h1>\n"
    )
}
