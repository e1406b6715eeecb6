//! What is taken over from a summary that came with the history. Where a file begins with one,
//! it is all that is known of what went before.

use super::digest::Digest;
use super::excerpt;
use super::page::Page;

use crate::format::SUMMARY_TITLE;
use crate::summary::secrets;
use crate::summary::sections::HEADINGS;

/// Its start, where summaries state the goal and what is done.
pub fn quote_start(digest: &Digest, page: &mut Page) {
    let Some((id, text)) = digest.earlier_summary() else { return };
    let start = text.split_once(HEADINGS[0]).map_or(text, |(_, rest)| rest);
    let start =
        start.split_once(HEADINGS[1]).map_or(start, |(own, _)| own.trim_end_matches(|c: char| !c.is_alphabetic()));
    // In one of ours, section 1 names a request that is no longer the current one.
    let start = own_part(digest, 5).unwrap_or(start);
    if start.trim() == "None." {
        return;
    }
    page.add_fitted(2_000, |bytes| {
        let gist = excerpt::gist(crate::text::head(start, bytes * 3), usize::MAX);
        format!("From an earlier summary ({id}): {}", excerpt::quoted(&gist, bytes))
    });
}

/// A section of one of our own summaries.
fn own_part<'a>(digest: &Digest<'a>, number: usize) -> Option<&'a str> {
    let (_, text) = digest.earlier_summary().filter(|(_, text)| text.starts_with(SUMMARY_TITLE))?;
    text.split_once(&format!("\n## {number}. {}\n", HEADINGS[number - 1]))?.1.split("\n## ").next()
}

/// Their ids belong to another file, so they are left off.
pub fn quote_user_messages(digest: &Digest, page: &mut Page) {
    let section = own_part(digest, 6).unwrap_or_default();
    let quotes = section
        .split("\n- ")
        .filter_map(|quote| Some(quote.split_once(": ")?.1.split("\n(").next()?.replace("\n  > ", "\n")));
    page.add_list("", quotes.map(|text| ((), format!("- earlier: {}", excerpt::block(&secrets::mask(&text))))));
}
