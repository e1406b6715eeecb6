//! The commands `compact`, `microcompact` and `apply`.

use std::sync::Arc;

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
use crate::engine::handlers::compaction;
use crate::engine::handlers::import::Persistence;
use crate::engine::{ConversationQueue, RunControl};
use crate::error::Result;

/// An open conversation whose compacted form has a checked place to go.
struct Job<'a> {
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
    let persistence = if stays_preview { Persistence::Stored } else { Persistence::Ephemeral };
    let queue = args.conversation_flags.open(&target, invocation, persistence).await?;
    let job = Job::new(invocation, &target, queue, args.destination).await?;

    let preview = Some(args.preview || args.edit);
    let outcome = job.summarise(RunParams { instructions: args.instructions, preview, ..RunParams::default() }).await?;
    let (true, Some(preview_id), Some(body)) = (args.edit, outcome.preview_id, &outcome.body) else {
        return job.finish(&outcome).await;
    };

    let draft = SummaryDraft::new(body)?;
    let edited = draft.edit()?;
    if stays_preview {
        let text = render::unapplied_edit(preview_id, &draft.keep(), &job.usage_before);
        return Ok(Reply::new(&CompactionOutcome { body: Some(edited), ..outcome }, text));
    }
    let reply = job.apply(ApplyParams { preview_id: preview_id.to_string(), body: Some(edited) }).await;
    if reply.is_err() {
        terminal::remark(&format!("Your edit is saved in {}", draft.keep().display()));
    }
    reply
}

pub async fn apply(args: ApplyArgs, invocation: &Invocation) -> Result<Reply> {
    let body = args.body_file.as_deref().map(read_summary).transpose()?.or(args.body);
    let target = Target::choose(&args.target, &invocation.engine)?;
    let queue = target.open(invocation, Persistence::Ephemeral).await?;
    let job = Job::new(invocation, &target, queue, args.destination).await?;
    job.apply(ApplyParams { preview_id: args.preview_id, body }).await
}

pub async fn microcompact(args: MicrocompactArgs, invocation: &Invocation) -> Result<Reply> {
    let target = Target::choose(&args.target, &invocation.engine)?;
    let queue = args.conversation_flags.open(&target, invocation, Persistence::Ephemeral).await?;
    let job = Job::new(invocation, &target, queue, args.destination).await?;
    let params = MicrocompactParams { age_secs: args.age_secs, tools: args.tools, preview: Some(args.preview) };
    let result = job.queue.call(move |open| compaction::microcompact(open, params)).await?;
    let text = render::cleared(&result, job.usage_before.context_window, &invocation.flag_names);
    job.deliver(result.status, &result, text).await
}

/// A stored conversation is compacted in place. A file is never changed, so its result needs a destination.
fn keeps_result(target: &Target, destination: &DestinationArgs) -> bool {
    target.is_stored() || destination.is_given()
}

impl<'a> Job<'a> {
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

    async fn summarise(&self, params: RunParams) -> Result<CompactionOutcome> {
        let spinner = terminal::spinner();
        let shown = spinner.clone();
        let progress = Arc::new(move |message| shown.set_message(message));
        let outcome =
            compaction::run(Arc::clone(&self.queue), params, RunControl { progress, ..RunControl::default() }).await;
        spinner.finish_and_clear();
        let outcome = outcome?;
        for warning in &outcome.warnings {
            terminal::warn(&self.invocation.flag_names.in_message(warning));
        }
        Ok(outcome)
    }

    async fn apply(self, params: ApplyParams) -> Result<Reply> {
        let outcome = self.queue.call(|open| compaction::apply(open, params)).await?;
        self.finish(&outcome).await
    }

    async fn finish(self, outcome: &CompactionOutcome) -> Result<Reply> {
        let text = render::outcome(outcome, self.usage_before.context_window, &self.invocation.flag_names);
        self.deliver(outcome.status, outcome, text).await
    }

    async fn deliver(self, status: OutcomeStatus, result: &impl serde::Serialize, mut text: String) -> Result<Reply> {
        if status == OutcomeStatus::Compacted && !self.keeps_result {
            text = format!("{text}\n\n{}", render::nothing_kept(&self.usage_before));
        }
        self.destination.deliver(&self.queue, status, Reply::new(result, text)).await
    }
}
