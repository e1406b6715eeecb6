//! Puts our MCP server into the user's `config.toml`, and takes it out so that every other byte is as it was.
//!
//! Whole lines are added and removed. A TOML editor would also reorder dotted keys and end the last line.

use std::collections::BTreeSet;

use toml::de::{DeTable, DeValue};
use toml::{Table, Value};

use crate::agents::adapter::{AdapterSetup, OWNERSHIP_MARK};

pub const FILE_NAME: &str = "config.toml";
const SERVERS: &str = "mcp_servers";
const SERVER_NAME: &str = env!("CARGO_PKG_NAME");

pub fn add(text: &str, setup: &AdapterSetup) -> Result<String, String> {
    let fields = fields(setup);
    if let Some(server) = server(&parse(text)?)
        && (!is_ours(server) || fields.iter().all(|(name, value)| server.get(name) == Some(value)))
    {
        return Ok(text.to_owned());
    }
    let mut entry = format!("[{SERVERS}.{SERVER_NAME}] # {OWNERSHIP_MARK}");
    entry.extend(fields.iter().map(|(name, value)| format!("\n{name} = {value}")));
    let text = remove(text)?;
    let edited = match text.strip_suffix('\n') {
        Some(lines) => format!("{lines}\n\n{entry}\n"),
        None if text.is_empty() => format!("{entry}\n"),
        None => format!("{text}\n\n{entry}"),
    };
    match parse(&edited) {
        Ok(_) => Ok(edited),
        Err(_) => Err(format!("`{SERVERS}` is written inline, so no server can be added. Make it a section")),
    }
}

pub fn remove(text: &str) -> Result<String, String> {
    let settings = parse(text)?;
    if !server(&settings).is_some_and(is_ours) {
        return Ok(text.to_owned());
    }
    let document = DeTable::parse(text).map_err(|error| error.message().to_owned())?;
    let servers = document.get_ref().get(SERVERS).and_then(|servers| servers.get_ref().as_table());
    let mut ours = BTreeSet::new();
    for (name, value) in servers.into_iter().flatten().filter(|(name, _)| name.get_ref() == SERVER_NAME) {
        collect_lines(text, name.span().start, value, &mut ours);
    }
    let lines: Vec<&str> = text.split('\n').collect();
    let is_blank_above_header =
        |index: usize| lines[index].is_empty() && ours.contains(&(index + 1)) && lines[index + 1].starts_with('[');
    let kept = (0..lines.len()).filter(|index| !ours.contains(index) && !is_blank_above_header(*index));
    let edited = kept.map(|index| lines[index]).collect::<Vec<_>>().join("\n");

    // The user may have rewritten our entry, so that it shares a line with something of theirs.
    match parse(&edited).map(|after| without_our_server(after) == without_our_server(settings)) {
        Ok(true) => Ok(edited),
        _ => Err(format!("`{SERVERS}.{SERVER_NAME}` is not on lines of its own. Remove it yourself")),
    }
}

/// The message leaves out the text of the line, which may hold a key.
pub fn parse(text: &str) -> Result<Table, String> {
    text.parse().map_err(|error: toml::de::Error| {
        let line = line_of(text, error.span().map_or(0, |span| span.start)) + 1;
        format!("{} in line {line}", error.message().trim())
    })
}

pub fn server(settings: &Table) -> Option<&Value> {
    settings.get(SERVERS)?.get(SERVER_NAME)
}

fn fields(setup: &AdapterSetup) -> [(&'static str, Value); 4] {
    let arguments = [&setup.binary_command[1..], &["mcp".to_owned()]].concat();
    let folder = setup.agent_folder.to_string_lossy().into_owned();
    [
        ("command", setup.binary_command[0].clone().into()),
        ("args", arguments.into()),
        // Codex passes hardly any variable on, and the server has to find its sessions.
        ("env", Table::from_iter([("CODEX_HOME".to_owned(), folder.into())]).into()),
        // Otherwise the model is not shown the tools until it searches for them.
        ("omit_tools_from", vec!["deferred"].into()),
    ]
}

/// A server of this name that the user set up does the same work, and stays theirs. Codex drops comments when it
/// rewrites its list of servers, so ours is known by its arguments.
fn is_ours(server: &Value) -> bool {
    let arguments = server.get("args").and_then(Value::as_array).into_iter().flatten();
    matches!(Vec::from_iter(arguments.filter_map(Value::as_str))[..], ["--home", _, "--config", _, "mcp"])
}

fn without_our_server(mut settings: Table) -> (Table, Table) {
    let mut servers = settings.remove(SERVERS).and_then(|servers| servers.try_into::<Table>().ok()).unwrap_or_default();
    servers.remove(SERVER_NAME);
    (settings, servers)
}

/// Adds the lines of an entry whose key begins at `start`. Codex may have added tables below ours, anywhere in the file.
fn collect_lines(text: &str, start: usize, value: &toml::Spanned<DeValue>, lines: &mut BTreeSet<usize>) {
    match value.get_ref() {
        DeValue::Table(table) => {
            lines.insert(line_of(text, start));
            for (name, value) in table {
                collect_lines(text, name.span().start, value, lines);
            }
        }
        _ => lines.extend(line_of(text, start)..=line_of(text, value.span().end)),
    }
}

fn line_of(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count()
}
