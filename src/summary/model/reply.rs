//! Reads a model's reply, and rejects one that cannot be used.

use rustc_hash::FxHashSet;

use super::headings::{Heading, heading, outline};
use super::{ModelFailure, prompt};
use crate::secrets;
use crate::summary::excerpt;
use crate::summary::sections::{HEADINGS, Sections};

pub const USER_MESSAGES: usize = 5;
const NEXT_STEP: usize = 8;
pub const FENCE: &str = "```";

/// The model's sections. Section 6 is left empty: the model is not trusted with the user's words.
pub fn summary(reply: &str) -> Result<Sections, ModelFailure> {
    if reply.trim().is_empty() {
        return Err(ModelFailure::rejected("was empty"));
    }
    let reply = secrets::mask(reply);
    let body = body(&reply);
    let found = outline(body);
    let mut sections = Sections::default();
    let mut closed = false;
    for (index, Heading { section, bytes }) in found.iter().enumerate() {
        let text = match found.get(index + 1) {
            Some(next) => &body[bytes.end..next.bytes.start],
            None => {
                let rest = &body[bytes.end..];
                let closer = rest.to_ascii_lowercase().rfind("</summary>");
                closed = closer.is_some();
                &rest[..closer.or_else(|| find(rest, "\n<analysis>")).unwrap_or(rest.len())]
            }
        };
        if *section != USER_MESSAGES {
            sections.0[*section] = tidy(text);
        }
    }
    // Where a user pastes the summary, a plain line after the first of its last section is taken for their own.
    let next_step: Vec<&str> = sections.0[NEXT_STEP].lines().filter(|line| !line.trim().is_empty()).collect();
    sections.0[NEXT_STEP] = next_step.join("\n  ");
    let optional = |section| section == USER_MESSAGES || (section == NEXT_STEP && closed);
    let present = |section| found.iter().any(|heading| heading.section == section);
    if let Some(missing) = (0..HEADINGS.len()).find(|section| !present(*section) && !optional(*section)) {
        return Err(ModelFailure::rejected(&format!("lacked the section \"{}\"", HEADINGS[missing])));
    }
    if sections.0.iter().all(|text| prompt::SECTIONS.contains(text.as_str())) {
        return Err(ModelFailure::rejected("said nothing under its headings"));
    }
    check_variety(&sections.0.concat())?;
    Ok(sections)
}

/// The items of the list in a reply to the memory prompt.
pub fn notes(reply: &str) -> Result<Vec<String>, ModelFailure> {
    let reply = after_thinking(reply).unwrap_or_default();
    let opener = find(reply, "<notes>");
    let list = opener.map_or(reply, |at| &reply[at + "<notes>".len()..]);
    let list = &list[..find(list, "</notes>").unwrap_or(list.len())];
    check_variety(list)?;
    let items = crate::summary::notes::items(list);
    if items.is_empty() && opener.is_none() {
        return Err(ModelFailure::rejected("held no list of notes"));
    }
    Ok(items)
}

/// The reply from where its summary starts.
fn body(reply: &str) -> &str {
    let answer = after_thinking(reply).map(|answer| after_opener(answer).unwrap_or(answer));
    // An analysis that was never closed ends where the summary opens. A closer further on is quoted.
    answer.filter(|answer| opens_summary(answer)).or_else(|| after_opener(reply)).or(answer).unwrap_or_default()
}

/// A tag that no first section follows is a quoted one.
fn after_opener(text: &str) -> Option<&str> {
    let at = find(text, "\n<summary>").map(|at| at + 1).filter(|at| !opens_summary(&text[..*at]));
    let at = at.or_else(|| find(text, "<summary>"))?;
    Some(&text[at + "<summary>".len()..]).filter(|rest| opens_summary(rest))
}

fn opens_summary(text: &str) -> bool {
    text.lines().any(|line| matches!(heading(line), Some((0, _))))
}

/// What follows the leading analysis and thinking, or `None` if they never end.
fn after_thinking(mut text: &str) -> Option<&str> {
    loop {
        let blocks = ["analysis", "think", "thinking"].map(|name| Some((find(text, &format!("<{name}>"))?, name)));
        let leading = blocks.into_iter().flatten().min().filter(|(at, _)| {
            let before = &text[..*at];
            !opens_summary(before) && find(before, "<summary>").or(find(before, "<notes>")).is_none()
        });
        let Some((at, name)) = leading else { return Some(text) };
        let closer = format!("</{name}>");
        text = &text[at + find(&text[at..], &closer)? + closer.len()..];
    }
}

/// In any letter case.
fn find(text: &str, tag: &str) -> Option<usize> {
    text.as_bytes().windows(tag.len()).position(|window| window.eq_ignore_ascii_case(tag.as_bytes()))
}

/// A section's text such that nothing in it can pass for the structure of the summary.
fn tidy(text: &str) -> String {
    let mut lines = Vec::new();
    let mut in_code = false;
    for line in text.trim().lines() {
        in_code ^= line.trim_start().starts_with(FENCE);
        // Pins are read back from below their heading, which a code fence would not hide.
        let outranks = line.starts_with("## ") || (!in_code && line.starts_with("# "));
        let line = excerpt::safe(line);
        lines.push(format!("{}{line}", if outranks || heading(&line).is_some() { "> " } else { "" }));
    }
    // A lone last fence closes one that stood around the whole reply.
    if in_code && lines.pop_if(|line| line.trim() == FENCE).is_none() {
        lines.push(FENCE.into());
    }
    lines.join("\n").trim_end().to_owned()
}

/// In a loop, few stretches of the text differ from all others.
fn check_variety(text: &str) -> Result<(), ModelFailure> {
    const STRETCH_BYTES: usize = 64;
    let stretches = text.as_bytes().windows(STRETCH_BYTES);
    let count = stretches.len();
    if count > 1_000 && stretches.collect::<FxHashSet<_>>().len() < count / 4 {
        return Err(ModelFailure::rejected("repeated itself in a loop"));
    }
    Ok(())
}

#[cfg(test)]
mod tests;
