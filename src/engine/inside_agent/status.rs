//! The line that an agent shows for us. It is asked for after every turn, so it reads no transcript.

use crate::api::hooks::HookReply;
use crate::compaction::policy::UsageLevel;
use crate::conversation::Phase;
use crate::engine::OpenConversation;
use crate::summary::frame;
use crate::text::counted;

/// The built-in summary takes well under a second. This allows for a huge session on a slow machine.
const TIME_WITHOUT_MODEL_SECS: u64 = 30;

/// `used_tokens` is the agent's own figure, which it does not have just after a compaction.
pub fn status(open: &OpenConversation, used_tokens: Option<u64>) -> HookReply {
    let (conversation, settings, policy) = (open.conversation(), open.settings(), open.policy());
    let level = used_tokens.map_or(UsageLevel::Ok, |used| policy.level(used));
    let mut parts = Vec::new();
    parts.extend(used_tokens.map(|used| format!("{}% full", policy.percent(used))));
    parts.push(counted(conversation.pins.len(), "pin"));
    if conversation.workflow.phase != Phase::Idle {
        parts.push(conversation.workflow.phase.name().to_owned());
    }
    if level == UsageLevel::Critical {
        parts.push("time to /compact".to_owned());
    }
    let model_secs = if settings.provider.is_some() { settings.wall_clock_budget_secs } else { 0 };
    HookReply::Status {
        text: format!("compaction-ls: {}", parts.join(" · ")),
        microcompaction_may_be_due: settings.microcompacts_by_itself() && level != UsageLevel::Ok,
        compaction_timeout_secs: TIME_WITHOUT_MODEL_SECS + model_secs,
        pins_text: frame::summary("", &conversation.pins, &conversation.workflow).trim_start().to_owned(),
    }
}
