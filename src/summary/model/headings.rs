//! Finds the nine headings in a reply, however the model dressed them.

use std::ops::Range;

use crate::summary::sections::HEADINGS;

#[derive(Clone)]
pub struct Heading {
    pub section: usize,
    /// From the start of its line to the start of the section's text.
    pub bytes: Range<usize>,
}

/// The headings that structure `text`: the longest run in rising order. The others are quotations.
/// Of two that fit equally the later counts, since quotations gather in section 6, which is dropped.
pub fn outline(text: &str) -> Vec<Heading> {
    // The longest run so far that ends in each section.
    let mut runs: [Vec<Heading>; HEADINGS.len()] = Default::default();
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        if let Some((section, rest)) = heading(line) {
            let mut run = runs[..section].iter().max_by_key(|run| run.len()).cloned().unwrap_or_default();
            run.push(Heading { section, bytes: start..start + line.len() - rest.len() });
            // Nothing precedes the first section, so there a later one can only be a quotation.
            if section > 0 || runs[0].is_empty() {
                runs[section] = run;
            }
        }
        start += line.len();
    }
    runs.into_iter().max_by_key(Vec::len).unwrap_or_default()
}

/// The section that `line` opens, and the text that follows on the same line.
pub fn heading(line: &str) -> Option<(usize, &str)> {
    let title = line.trim_start_matches(|c: char| c.is_whitespace() || c.is_ascii_digit() || "#*_.)".contains(c));
    HEADINGS.iter().enumerate().find_map(|(section, name)| {
        let rest = name.split(' ').try_fold(title, |rest, word| {
            let rest = rest.trim_start_matches(' ');
            without_prefix(rest, word).or_else(|| rest.strip_prefix('&').filter(|_| word == "and"))
        })?;
        let rest = rest.trim_start_matches(['*', '_', '#', ' ']);
        let after_remark = rest.strip_prefix('(').and_then(|remark| remark.split_once(')'));
        let rest = after_remark.map_or(rest, |(_, rest)| rest.trim_start_matches(['*', '_']));
        match rest.strip_prefix([':', '：']) {
            Some(inline) => Some((section, inline.trim_start_matches(['*', '_']))),
            None => rest.trim().is_empty().then_some((section, rest)),
        }
    })
}

/// In any letter case.
fn without_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}
