//! The tools of all agents together.

use indexmap::IndexSet;

use super::registry::{AGENTS, find_agent};
use crate::actions::{self, Action, CommonTools, ToolPurpose, Toolset};
use crate::conversation::{ConversationSource, OriginalMessage};

fn all_toolsets() -> impl Iterator<Item = &'static dyn Toolset> {
    AGENTS.iter().map(|agent| agent.toolset()).chain([&CommonTools { searches_command_output: true } as &dyn Toolset])
}

/// What was done in `messages`, in the order of the calls.
///
/// In an agent's session only that agent's wrappers count, since any other is a tool's output. A
/// host's own conversation may use those of any agent.
pub fn read_actions<'a>(
    source: &ConversationSource,
    messages: impl IntoIterator<Item = &'a OriginalMessage>,
) -> Vec<Action<'a>> {
    let toolsets: Vec<&dyn Toolset> = match find_agent(source) {
        Some(agent) => vec![agent.toolset(), &CommonTools { searches_command_output: false }],
        None => all_toolsets().collect(),
    };
    actions::read(&toolsets, tool_purpose, messages)
}

/// The names of all agents count everywhere, because extensions give one agent the tools of another.
pub fn tool_purpose(name: &str) -> ToolPurpose {
    all_toolsets().find_map(|toolset| toolset.purpose(name)).unwrap_or(ToolPurpose::Other)
}

/// The tools whose results microcompaction clears by default.
pub fn repeatable_tools() -> Vec<String> {
    let repeatable = all_toolsets().flat_map(Toolset::names).filter(|(purpose, _)| purpose.is_repeatable());
    let names: IndexSet<&str> = repeatable.flat_map(|(_, names)| names.iter().copied()).collect();
    names.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
pub mod tests;
