//! The agents' names, as the protocol and the store spell them.

use crate::conversation::ConversationSource;

pub const PI: ConversationSource = ConversationSource::named("pi");
pub const CLAUDE_CODE: ConversationSource = ConversationSource::named("claude-code");
pub const CODEX: ConversationSource = ConversationSource::named("codex");
