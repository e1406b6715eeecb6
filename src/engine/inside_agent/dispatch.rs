//! Chooses the handler for an adapter's request.

use super::session::RunningSession;
use super::{compact, facts, inherit, microcompact, requests, status, tools, user_commands};
use crate::api::hooks::{HookAction, HookReply, HookRequest};
use crate::conversation::ConversationSource;
use crate::engine::Engine;
use crate::error::Result;

pub async fn answer(engine: &Engine, source: ConversationSource, request: HookRequest) -> Result<HookReply> {
    let adapter_id = request.session.adapter_id.clone();
    let session = RunningSession::new(engine, source, request.session);
    let text = match request.action {
        HookAction::Compact(params) => {
            let queue = session.open().await?;
            // Instructions ask for another summary than the one that may be waiting.
            if params.instructions.as_ref().is_none_or(|text| text.trim().is_empty()) {
                let waiting = queue.call_unprepared(move |open| requests::waiting_summary(open, adapter_id.as_deref()));
                if let Some(reply) = waiting.await? {
                    return Ok(HookReply::Compact(reply));
                }
            }
            return compact::compact(engine, queue, params).await.map(HookReply::Compact);
        }
        HookAction::Request => {
            let queue = session.open().await?;
            return queue.call_unprepared(move |open| requests::take(open, adapter_id.as_deref())).await;
        }
        HookAction::RequestDone { error } => {
            let queue = session.open_without_transcript().await?;
            queue.call_unprepared(move |open| requests::confirm(open, adapter_id.as_deref(), error)).await?
        }
        HookAction::Microcompact { trigger, preview } => {
            let queue = session.open().await?;
            return queue.call_unprepared(move |open| microcompact::microcompact(open, trigger, preview)).await;
        }
        HookAction::Inherit { parent_transcript_path } => {
            let parent = session.with_transcript(parent_transcript_path).open().await?;
            inherit::inherit(parent, session.open_if_written().await?).await?;
            String::new()
        }
        HookAction::Status { used_tokens } => {
            let queue = session.open_without_transcript().await?;
            return queue.call_unprepared(move |open| Ok(status::status(open, used_tokens))).await;
        }
        HookAction::Facts { max_tokens, max_characters } => {
            let queue = session.open_if_written().await?;
            queue.call_unprepared(move |open| facts::facts(open, max_tokens, max_characters)).await?
        }
        HookAction::Tool { name, arguments } => {
            return tools::call(session.open_if_written().await?, &name, arguments).await.map(HookReply::Tool);
        }
        HookAction::Command { name, arguments } => {
            let queue = session.open_if_written().await?;
            queue.call_unprepared(move |open| user_commands::run(open, &name, arguments.trim())).await?
        }
    };
    Ok(HookReply::Text { text })
}
