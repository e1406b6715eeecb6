//! Puts our hooks into the user's `hooks.json`, and takes them out so that every other byte is as it was.
//!
//! A list or an object that holds only our entries goes with them, unless the user had it there empty. The two cases
//! differ in layout: only in a container that was empty does our entry follow the opening bracket directly.

use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::{Range, Ranged};
use jsonc_parser::{CollectOptions, ParseOptions};
use serde_json::{Value, json};

use super::hook_list::Hook;
use crate::agents::adapter::AdapterSetup;

pub const FILE_NAME: &str = "hooks.json";
const INDENT: &str = "  ";

/// The file's object, its `hooks`, or the list of one event, by their places in the text.
struct JsonContainer {
    range: Range,
    entries: Vec<Range>,
    /// The entry that is our group or leads to it.
    ours: Option<usize>,
}

pub fn add(text: &str, setup: &AdapterSetup) -> Result<String, String> {
    Hook::ALL.into_iter().try_fold(text.to_owned(), |text, hook| add_group(text, hook, hook.group(setup)))
}

pub fn remove(text: &str) -> Result<String, String> {
    let mut text = text.to_owned();
    for hook in Hook::ALL.into_iter().rev() {
        while position(&text, hook)?.is_some() {
            text.replace_range(span_to_remove(&text, &containers(&text, hook)?), "");
        }
    }
    Ok(text)
}

/// The index of our group in its event's list, by which Codex knows the hook.
pub fn position(text: &str, hook: Hook) -> Result<Option<usize>, String> {
    Ok(containers(text, hook)?.get(2).and_then(|list| list.ours))
}

/// A new group goes last and an outdated one keeps its place, so that the user's own hooks stay trusted.
fn add_group(mut text: String, hook: Hook, group: Value) -> Result<String, String> {
    let containers = containers(&text, hook)?;
    let depth = containers.len();
    let Some(innermost) = containers.last() else {
        return Ok(format!("{text}{:#}\n", json!({"hooks": {hook.event(): [group]}})));
    };
    let entry = match depth {
        1 => format!("\"hooks\": {:#}", json!({hook.event(): [group]})),
        2 => format!("\"{}\": {:#}", hook.event(), json!([group])),
        _ => format!("{group:#}"),
    };
    let new_line = format!("\n{}", INDENT.repeat(depth));
    let entry = entry.replace('\n', &new_line);
    match (innermost.ours, innermost.entries.last()) {
        (Some(index), _) => {
            let Range { start, end } = innermost.entries[index];
            if serde_json::from_str::<Value>(&text[start..end]).ok() != Some(group) {
                text.replace_range(start..end, &entry);
            }
        }
        (None, Some(last)) => text.insert_str(last.end, &format!(",{new_line}{entry}")),
        (None, None) => text.insert_str(innermost.range.start + 1, &entry),
    }
    Ok(text)
}

fn span_to_remove(text: &str, containers: &[JsonContainer]) -> std::ops::Range<usize> {
    for JsonContainer { range, entries, ours } in containers.iter().rev() {
        let index = ours.unwrap_or_default();
        let entry = entries[index];
        if index > 0 {
            return entries[index - 1].end..entry.end;
        } else if let Some(next) = entries.get(1) {
            return entry.start..next.start;
        } else if entry.start == range.start + 1 {
            return entry.start..entry.end;
        }
    }
    text.len() - text.trim_start().len()..text.len()
}

/// The containers on the way to the hook's list, the outermost first, as far as they exist.
fn containers(text: &str, hook: Hook) -> Result<Vec<JsonContainer>, String> {
    if text.trim().is_empty() {
        return Ok(Vec::new());
    }
    // Codex reads strict JSON, and would ignore our hooks together with the rest of a broken file.
    let file: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &ParseOptions::default());
    let Some(root) = parsed.map_err(|error| error.to_string())?.value else { return Ok(Vec::new()) };

    let (mut containers, mut node) = (Vec::new(), &root);
    for name in ["hooks", hook.event()] {
        let Node::Object(object) = node else { return Err(format!("there is no object that could hold `{name}`")) };
        let ours = object.properties.iter().rposition(|property| property.name.as_str() == name);
        let entries = object.properties.iter().map(Ranged::range).collect();
        containers.push(JsonContainer { range: object.range, entries, ours });
        match ours {
            Some(index) => node = &object.properties[index].value,
            None => return Ok(containers),
        }
    }
    let Node::Array(list) = node else { return Err(format!("`{}` is not a list", hook.event())) };
    let ours = our_group(&file["hooks"][hook.event()], hook)?;
    containers.push(JsonContainer {
        range: list.range,
        entries: list.elements.iter().map(Ranged::range).collect(),
        ours,
    });
    Ok(containers)
}

fn our_group(groups: &Value, hook: Hook) -> Result<Option<usize>, String> {
    for (index, group) in groups.as_array().into_iter().flatten().enumerate() {
        let handlers = group["hooks"].as_array().map_or(&[][..], Vec::as_slice);
        if handlers.iter().any(|handler| hook.is_run_by(handler)) {
            if handlers.len() > 1 {
                return Err(format!("a `{}` hook of yours shares its group with ours. Give it its own", hook.event()));
            }
            return Ok(Some(index));
        }
    }
    Ok(None)
}
