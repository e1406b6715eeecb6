//! Chooses the handler for an adapter's request.

use super::session::RunningSession;
use super::{compact, facts, microcompact, status, tools, user_commands};
use crate::api::hooks::{HookAction, HookReply, HookRequest};
use crate::conversation::ConversationSource;
use crate::engine::Engine;
use crate::error::Result;

pub async fn answer(engine: &Engine, source: ConversationSource, request: HookRequest) -> Result<HookReply> {
    let session = RunningSession::new(engine, source, request.session);
    let text = match request.action {
        HookAction::Compact(params) => return compact::compact(&session, params).await.map(HookReply::Compact),
        HookAction::Microcompact { trigger, preview } => {
            let queue = session.open().await?;
            return queue.call_unprepared(move |open| microcompact::microcompact(open, trigger, preview)).await;
        }
        HookAction::Status { used_tokens } => {
            let queue = session.open_without_transcript().await?;
            return queue.call_unprepared(move |open| Ok(status::status(open, used_tokens))).await;
        }
        HookAction::Facts { max_tokens, max_characters } => {
            let queue = session.open_if_written().await?;
            queue.call_unprepared(move |open| facts::facts(open, max_tokens, max_characters)).await?
        }
        HookAction::Tool { name, arguments } => tools::call(session.open_if_written().await?, &name, arguments).await?,
        HookAction::Command { name, arguments } => {
            let queue = session.open_if_written().await?;
            queue.call_unprepared(move |open| user_commands::run(open, &name, arguments.trim())).await?
        }
    };
    Ok(HookReply::Text { text })
}
