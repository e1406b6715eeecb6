//! The hooks that we give Codex.
//!
//! The user trusts a hook by a hash of its entry. Any change to an entry makes every user trust it again, so an
//! entry holds nothing that depends on the release or on our settings.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::agents::adapter::AdapterSetup;
use crate::text;

/// The longest hook reads a whole session, which takes well under a second. This allows for a slow machine.
const TIMEOUT_SECS: u64 = 30;
/// Codex would cut our text at 2,500 tokens. We limit its size ourselves, so this only has to be out of reach.
const CONTEXT_LIMIT_TOKENS: u64 = 250_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Hook {
    SessionStart,
    UserPromptSubmit,
    Stop,
}

impl Hook {
    pub const ALL: [Self; 3] = [Self::SessionStart, Self::UserPromptSubmit, Self::Stop];

    /// The name in `hooks.json` and on Codex's screen.
    pub fn event(self) -> &'static str {
        match self {
            Self::SessionStart => "SessionStart",
            Self::UserPromptSubmit => "UserPromptSubmit",
            Self::Stop => "Stop",
        }
    }

    /// The name in Codex's record of trust, and on our command line.
    pub fn key(self) -> &'static str {
        match self {
            Self::SessionStart => "session_start",
            Self::UserPromptSubmit => "user_prompt_submit",
            Self::Stop => "stop",
        }
    }

    /// What the user loses without it.
    pub fn purpose(self) -> &'static str {
        match self {
            Self::SessionStart => "adds the pins and facts after a compaction",
            Self::UserPromptSubmit => "takes commands such as :pin",
            Self::Stop => "shows the meter",
        }
    }

    /// The entry in the event's list in `hooks.json`. Codex calls it a group, since it can hold several handlers.
    pub fn group(self, setup: &AdapterSetup) -> Value {
        let command = command_line(&[setup.hook_command(), vec![self.key().to_owned()]].concat());
        let mut handler = json!({"type": "command", "command": command, "timeout": TIMEOUT_SECS});
        if self != Self::SessionStart {
            return json!({"hooks": [handler]});
        }
        handler["additionalContextLimit"] = CONTEXT_LIMIT_TOKENS.into();
        // After `/compact` Codex waits with this hook for the next prompt, and forgets it if the user quits first.
        json!({"matcher": "compact|resume", "hooks": [handler]})
    }

    /// Whether a handler runs this hook, from whichever data folder.
    pub fn is_run_by(self, handler: &Value) -> bool {
        let command = handler["command"].as_str().unwrap_or_default();
        command.contains(env!("CARGO_PKG_NAME")) && command.ends_with(&format!(" hook codex {}", self.key()))
    }

    /// What Codex records when the user trusts this hook: a hash of the group with its defaults filled in.
    pub fn trust_hash(self, setup: &AdapterSetup) -> String {
        let mut group = self.group(setup);
        group["event_name"] = self.key().into();
        group["hooks"][0]["async"] = false.into();
        group.sort_all_objects();
        let digits: String = Sha256::digest(group.to_string()).iter().map(|byte| format!("{byte:02x}")).collect();
        format!("sha256:{digits}")
    }
}

/// Codex gives the line to a shell.
fn command_line(words: &[String]) -> String {
    if !cfg!(windows) {
        return text::shell_line(words);
    }
    let quoted = |word: &String| if word.contains(' ') { format!("\"{word}\"") } else { word.clone() };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
