//! The commands `compact`, `microcompact` and `apply`.

use std::sync::Arc;

use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::api::agents::{ResultWithTarget, RewriteTarget};
use crate::api::params::{ApplyParams, MicrocompactParams, RunParams};
use crate::api::results::{CompactionOutcome, OutcomeStatus};
use crate::api::usage::Usage;
use crate::cli::args::{ApplyArgs, CompactArgs, DestinationArgs, MicrocompactArgs};
use crate::cli::editor::{SummaryDraft, read_summary};
use crate::cli::invocation::Invocation;
use crate::cli::render::compaction as render;
use crate::cli::reply::Reply;
use crate::cli::target::Target;
use crate::cli::terminal;
use crate::engine::agent_requests::rewrites;
use crate::engine::handlers::import::Persistence;
use crate::engine::handlers::pending_fork;
use crate::engine::{ConversationQueue, RunControl};
use crate::error::Result;

/// An open conversation whose compacted form has a checked place to go.
struct CompactCommand<'a> {
    invocation: &'a Invocation,
    queue: Arc<ConversationQueue>,
    usage_before: Usage,
    destination: DestinationArgs,
    keeps_result: bool,
}

pub async fn compact(args: CompactArgs, invocation: &Invocation) -> Result<Reply> {
    let target = Target::choose(&args.target, &invocation.engine)?;
    // An edit that has nowhere to go stays a preview, so that `apply` can still use it.
    let stays_preview = args.preview || (args.edit && !keeps_result(&target, &args.destination));
    let persistence = if stays_preview { Persistence::Stored } else { args.destination.persistence() };
    let queue = args.conversation_flags.open(&target, invocation, persistence).await?;
    let command = CompactCommand::new(invocation, &target, queue, args.destination).await?;

    let preview = Some(args.preview || args.edit);
    let is_beside_fork = stays_preview
        && !(target.is_stored() || command.destination.in_agent)
        && command.queue.call(|open| Ok(pending_fork::set_pending_fork_aside(open))).await?;
    let mut outcome = command
        .summarise(RunParams {
            instructions: args.instructions,
            preview,
            in_agent: command.in_agent(),
            ..RunParams::default()
        })
        .await?;
    if is_beside_fork && outcome.result.preview_id.is_some() {
        outcome.result.preview_id = Some(command.queue.call(pending_fork::store_preview).await?);
    }
    let (true, Some(preview_id), Some(body)) = (args.edit, outcome.result.preview_id, &outcome.result.body) else {
        return command.finish(&outcome).await;
    };

    let draft = SummaryDraft::new(body)?;
    let edited = draft.edit()?;
    if stays_preview {
        let text = render::unapplied_edit(preview_id, &draft.keep(), &command.usage_before);
        return Ok(Reply::new(&CompactionOutcome { body: Some(edited), ..outcome.result }, text));
    }
    let reply = command.apply(preview_id.to_string(), Some(edited)).await;
    if reply.is_err() {
        terminal::remark(&format!("Your edit is saved in {}", draft.keep().display()));
    }
    reply
}

pub async fn apply(args: ApplyArgs, invocation: &Invocation) -> Result<Reply> {
    let body = args.body_file.as_deref().map(read_summary).transpose()?.or(args.body);
    let target = Target::choose(&args.target, &invocation.engine)?;
    let queue = target.open(invocation, args.destination.persistence()).await?;
    let command = CompactCommand::new(invocation, &target, queue, args.destination).await?;
    command.apply(args.preview_id, body).await
}

pub async fn microcompact(args: MicrocompactArgs, invocation: &Invocation) -> Result<Reply> {
    let target = Target::choose(&args.target, &invocation.engine)?;
    let queue = args.conversation_flags.open(&target, invocation, args.destination.persistence()).await?;
    let command = CompactCommand::new(invocation, &target, queue, args.destination).await?;
    let params = MicrocompactParams {
        age_secs: args.age_secs,
        tools: args.tools,
        preview: Some(args.preview),
        in_agent: command.in_agent(),
    };
    let result = rewrites::microcompact(Arc::clone(&command.queue), params, CancellationToken::new()).await?;
    let text = render::cleared(&result.result, command.usage_before.context_window, &invocation.flag_names);
    command.deliver(result.result.status, &result, text).await
}

/// A stored conversation is compacted in place. A file is never changed, so its result needs a destination.
fn keeps_result(target: &Target, destination: &DestinationArgs) -> bool {
    target.is_stored() || destination.is_given()
}

impl<'a> CompactCommand<'a> {
    async fn new(
        invocation: &'a Invocation,
        target: &Target,
        queue: Arc<ConversationQueue>,
        destination: DestinationArgs,
    ) -> Result<Self> {
        let usage_before = queue.call(|open| Ok(open.usage())).await?;
        destination.check(&usage_before)?;
        Ok(Self { invocation, queue, usage_before, keeps_result: keeps_result(target, &destination), destination })
    }

    fn in_agent(&self) -> Option<bool> {
        Some(self.destination.in_agent)
    }

    async fn summarise(&self, params: RunParams) -> Result<ResultWithTarget<CompactionOutcome>> {
        let spinner = terminal::spinner();
        let shown = spinner.clone();
        let progress = Arc::new(move |message| shown.set_message(message));
        let outcome =
            rewrites::run(Arc::clone(&self.queue), params, RunControl { progress, ..RunControl::default() }).await;
        spinner.finish_and_clear();
        let outcome = outcome?;
        for warning in &outcome.result.warnings {
            terminal::warn(&self.invocation.flag_names.in_message(warning));
        }
        Ok(outcome)
    }

    async fn apply(self, preview_id: String, body: Option<String>) -> Result<Reply> {
        let params = ApplyParams { preview_id, body, in_agent: self.in_agent() };
        let outcome = rewrites::apply(Arc::clone(&self.queue), params, CancellationToken::new()).await?;
        self.finish(&outcome).await
    }

    async fn finish(self, outcome: &ResultWithTarget<CompactionOutcome>) -> Result<Reply> {
        let text = render::outcome(&outcome.result, self.usage_before.context_window, &self.invocation.flag_names);
        self.deliver(outcome.result.status, outcome, text).await
    }

    async fn deliver(
        mut self,
        status: OutcomeStatus,
        routed: &ResultWithTarget<impl Serialize>,
        mut text: String,
    ) -> Result<Reply> {
        let remark = match (status, routed.target) {
            (OutcomeStatus::Compacted | OutcomeStatus::Queued, Some(RewriteTarget::Agent)) => routed.message.clone(),
            (OutcomeStatus::Compacted, Some(RewriteTarget::Fork)) => {
                self.destination.fork = true;
                Some("compaction-ls is not running in this session, so the result is a fork.".to_owned())
            }
            (OutcomeStatus::Compacted, _) if !self.keeps_result => Some(render::nothing_kept(&self.usage_before)),
            _ => None,
        };
        if let Some(remark) = remark {
            text = format!("{text}\n\n{remark}");
        }
        self.destination.deliver(&self.queue, status, Reply::new(routed, text)).await
    }
}
