//! What the editors' clients show, in words that are ready for the screen, and what they ask about their terminals.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::results::ResumeResult;
use super::usage::Usage;
use crate::conversation::Trigger;
use crate::store::ConversationKey;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WatchParams {
    /// The folders' URIs. Without any, the client's default workspace is watched.
    #[serde(default)]
    pub workspaces: Vec<String>,
    /// A conversation that the user has chosen. It is loaded however old it is.
    pub chosen: Option<ChosenConversation>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChosenConversation {
    pub workspace: String,
    pub conversation: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct WatchResult {
    /// What to tell the user for as long as there is no conversation.
    pub why_empty: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DescribedUsage<'a> {
    #[serde(flatten)]
    pub usage: &'a Usage,
    pub description: Description,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Description {
    /// The session's name, if it has one, and the start of the user's first message.
    pub title: String,
    /// A short name for the conversation, which begins with its agent.
    pub label: String,
    /// The agent, the model and the like, on one line. It holds no text of the conversation.
    pub facts: String,
    pub size: String,
    pub parts: Vec<ContextPart>,
    pub notes: Vec<Notice>,
    /// A word or two for the meter, while something is under way or waits for the user.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub activity: Option<&'static str>,
    /// Who started each job that is running.
    pub jobs: Vec<Trigger>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ContextPart {
    pub name: &'static str,
    pub tokens: u64,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Notice {
    #[serde(flatten)]
    pub key: Option<ConversationKey>,
    pub kind: NoticeKind,
    pub message: String,
    /// The most likely next step comes first.
    pub actions: Vec<Action>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum NoticeKind {
    /// A small success, which may disappear by itself.
    Confirmation,
    Info,
    Warning,
    /// The user's command goes on only if they take the action.
    Question,
    /// Compaction is due.
    Due,
    /// An automatic compaction has succeeded.
    Automatic,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Action {
    pub title: &'static str,
    pub command: ClientCommand,
    /// What the command is to add to its request.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub params: Value,
}

/// A client leaves out the actions whose command it does not have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum ClientCommand {
    Compact,
    Preview,
    Microcompact,
    Undo,
    Cancel,
    Resume,
    Copy,
    ShowSummary,
    Window,
    Install,
    DeclineInstall,
    Doctor,
    OpenSettings,
    Restart,
}

impl Notice {
    pub fn new(kind: NoticeKind, message: impl Into<String>) -> Self {
        Self { key: None, kind, message: message.into(), actions: Vec::new() }
    }

    pub fn action(self, title: &'static str, command: ClientCommand) -> Self {
        self.action_with(title, command, Value::Null)
    }

    pub fn action_with(mut self, title: &'static str, command: ClientCommand, params: Value) -> Self {
        self.actions.push(Action { title, command, params });
        self
    }
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TerminalsParams {
    /// The id of the process that each of the editor's terminals started.
    #[serde(default)]
    pub terminals: Vec<u32>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TerminalsResult {
    pub agents: Vec<AgentInTerminal>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AgentInTerminal {
    pub terminal: u32,
    /// Absent if the agent has no session yet, or if we cannot tell which of several it is.
    #[serde(flatten)]
    pub key: Option<ConversationKey>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub struct ResumeInTerminal {
    #[serde(flatten)]
    pub fork: ResumeResult,
    /// The command for a POSIX shell, with a change into the agent's folder.
    pub command_line: String,
    /// The terminal in which the session ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub terminal: Option<u32>,
    pub next: ResumeStep,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum ResumeStep {
    /// The agent still runs in `terminal`, and takes `resumeInput` there.
    PasteInput,
    /// The agent has been ended, and the shell in `terminal` waits for a command.
    TypeCommand,
    /// The command needs a new terminal, which takes the place of `terminal` if there is one.
    NewTerminal,
}
