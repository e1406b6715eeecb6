//! Decides who wrote a record of the type `user`. Claude Code puts much of its own text into those.

use serde_json::Value;

use crate::conversation::MessageOrigin;
use crate::format::wrappers::{self, Provenance, leading_element_name, text_blocks};

/// For versions that do not mark them: the starts of blocks that are not the user's up to their end.
const HOST_OPENINGS: &[&str] = &[
    "<task-notification",
    "<teammate-message",
    "<cross-session-message",
    "A peer session sent a message",
    "Activity was observed in the bound conversation",
    "Another Claude session sent a message",
    "Operation stopped by hook",
    "Stop hook feedback:",
    "SubagentStop hook feedback:",
    "This session is being continued from a previous conversation",
    "Tool loaded.",
    "[SYSTEM NOTIFICATION",
];
/// Claude Code ends the message with this when it starts a new context with an approved plan.
const PLAN_NOTE: &str = "If you need specific details from before exiting plan mode";
/// Commands to Claude Code itself that can be typed during a turn, so that a reply may follow them by chance.
const HOST_COMMANDS: &[&str] = &[
    "/add-dir",
    "/cd",
    "/clear",
    "/color",
    "/compact",
    "/config",
    "/context",
    "/copy",
    "/cost",
    "/effort",
    "/exit",
    "/export",
    "/fast",
    "/mcp",
    "/model",
    "/permissions",
    "/plugin",
    "/rename",
    "/resume",
    "/status",
    "/usage",
];

pub enum Authorship {
    /// What the user wrote. It is empty if all of the text is the host's.
    Words(String),
    SlashCommand(SlashCommand),
    Host,
    Summary,
}

pub struct SlashCommand {
    /// The command as it was typed.
    pub line: String,
    pub has_arguments: bool,
    pub has_printed: bool,
    /// The record has the form of a command that expands into a prompt. Otherwise only what follows can tell.
    pub is_prompt: bool,
}

impl Authorship {
    /// `marks` is the record, or the attachment, that holds `content`.
    pub fn of(marks: &Value, content: &Value) -> Self {
        let (origin, source) = (marks["origin"]["kind"].as_str(), marks["promptSource"].as_str());
        let typed = origin == Some("human") || matches!(source, Some("typed" | "queued"));
        if marks["isCompactSummary"] == true {
            return Self::Summary;
        }
        if marks["isMeta"] == true
            || origin.is_some_and(|kind| kind != "human")
            || source == Some("system")
            || matches!(marks["rowSource"].as_str(), Some("hook" | "harness"))
            || marks["commandMode"].as_str().is_some_and(|mode| mode != "prompt")
        {
            return Self::Host;
        }
        match text_blocks(content).find_map(SlashCommand::parse) {
            Some(command) if is_host_command(&command.line) => Self::Words(String::new()),
            Some(command) => Self::SlashCommand(command),
            None if typed => Self::Words(wrappers::user_words(text_blocks(content), Provenance::Typed)),
            None => {
                let is_hosts = |block: &str| HOST_OPENINGS.iter().any(|start| block.trim_start().starts_with(start));
                let blocks = text_blocks(content).filter(|block| !is_hosts(block)).map(without_plan_note);
                Self::Words(wrappers::user_words(blocks, Provenance::Unmarked))
            }
        }
    }

    pub fn origin(&self) -> MessageOrigin {
        match self {
            Self::Words(_) | Self::SlashCommand(_) => MessageOrigin::Author,
            Self::Host => MessageOrigin::Host,
            Self::Summary => MessageOrigin::Summary,
        }
    }

    pub fn words(&self) -> &str {
        match self {
            Self::Words(words) => words,
            Self::SlashCommand(command) if command.is_prompt => &command.line,
            _ => "",
        }
    }
}

impl SlashCommand {
    fn parse(block: &str) -> Option<Self> {
        let first_element = leading_element_name(block)?;
        if !first_element.starts_with("command-") {
            return None;
        }
        let inside =
            |name: &str| Some(block.split_once(&format!("<{name}>"))?.1.rsplit_once(&format!("</{name}>"))?.0.trim());
        let (name, arguments) = (inside("command-name")?, inside("command-args").unwrap_or_default());
        Some(Self {
            line: format!("/{} {arguments}", name.trim_start_matches('/')).trim_end().to_owned(),
            has_arguments: !arguments.is_empty(),
            has_printed: false,
            is_prompt: first_element == "command-message",
        })
    }
}

fn without_plan_note(block: &str) -> &str {
    block.rsplit_once(PLAN_NOTE).map_or(block, |(plan, _)| plan.trim_end())
}

pub fn is_host_command(line: &str) -> bool {
    line.split_whitespace().next().is_some_and(|name| HOST_COMMANDS.contains(&name))
}

pub fn is_command_output(content: &Value) -> bool {
    let name = text_blocks(content).next().and_then(leading_element_name);
    matches!(name, Some("local-command-stdout" | "local-command-stderr"))
}

/// The note that precedes a command to Claude Code itself.
pub fn is_command_caveat(content: &Value) -> bool {
    text_blocks(content).any(|block| block.starts_with("<local-command-caveat>") || block.starts_with("Caveat:"))
}
