//! The agents that this release reads.

use super::agent::Agent;
use crate::conversation::ConversationSource;

/// A file belongs to the first agent that recognises it.
pub const AGENTS: &[&dyn Agent] =
    &[&super::pi::Pi, &super::claude_code::ClaudeCode, &super::codex::Codex, &super::opencode::Opencode];

/// `None` for a host's own conversation, and for an agent that only a newer release knows.
pub fn find_agent(source: &ConversationSource) -> Option<&'static dyn Agent> {
    AGENTS.iter().copied().find(|agent| agent.source() == *source)
}

/// The agents as a message lists them: "A, B or C".
pub fn agent_names() -> String {
    let mut names: Vec<&str> = AGENTS.iter().map(|agent| agent.display_name()).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}

/// The agent and the session's id that the name of a conversation stands for.
pub fn agent_and_session(conversation: &str) -> Option<(&'static dyn Agent, &str)> {
    let (name, session_id) = conversation.split_once(':')?;
    Some((*AGENTS.iter().find(|agent| agent.source().name() == name)?, session_id))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claude_code_record_with_a_field_of_pis_stays_claude_codes() {
        for field in ["stopReason", "parentId"] {
            let record = serde_json::json!({"type": "system", "parentUuid": null, field: ""});
            let agent = AGENTS.iter().find(|agent| agent.recognises(&record));
            assert_eq!(agent.map(|agent| agent.display_name()), Some("Claude Code"), "{field}");
        }
    }
}
