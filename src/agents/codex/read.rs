//! Reads the records of a rollout into the steps of its one branch.

use std::path::PathBuf;

use rustc_hash::FxHashSet;
use serde_json::Value;

use super::actions::ToolEventLog;
use super::world_state::WorldState;
use super::{authorship, parent_history, window};
use crate::agents::files::record::{self, MessageNumbering, take};
use crate::agents::files::tracked_vec::TrackedVec;
use crate::agents::session::SessionInfo;
use crate::conversation::{ActiveBranch, BranchStep, ConversationSource, MessageId, MessageOrigin, OriginalMessage};
use crate::format::{Format, Message, MessageView, Problem, Role, UsageReport};
use crate::json;

pub const SOURCE: ConversationSource = ConversationSource::named("codex");
/// Our own field in a fork's header, for what Codex states only once it has run a turn.
pub const INHERITED: &str = "compaction_ls";
/// Codex's notes on an item, which are no part of the API.
const NOTES: &str = "internal_chat_message_metadata_passthrough";
/// Forks of forks are followed this far.
const MOST_ANCESTORS: usize = 64;

#[derive(Default)]
pub struct Rollout {
    path: Option<PathBuf>,
    pub(super) header: Option<Value>,
    pub(super) world_state: WorldState,
    pub(super) item_ids: Vec<(String, MessageId)>,
    ancestors: FxHashSet<String>,
    base_missing: bool,
    pub(super) steps: TrackedVec<BranchStep>,
    numbering: MessageNumbering,
    model: Option<String>,
    window: Option<u64>,
    tool_events: ToolEventLog,
    /// The last figures and the running total beside them. Codex repeats both.
    reported: Option<(UsageReport, Option<u64>)>,
    unreported_reply: bool,
    /// The last item of the role `user`, if it has no marks. An event may follow which says that the user typed it.
    unmarked_user_item: Option<MessageId>,
}

impl Rollout {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self { path, ..Self::default() }
    }

    pub fn add_record(&mut self, mut record: Value, session: &mut SessionInfo) -> Result<(), Problem> {
        let (payload, time) = (take(&mut record, "payload"), record::time(&record));
        match json::kind(&record) {
            "session_meta" => self.start(payload, session),
            "world_state" => self.world_state.state(payload, self.numbering.last),
            "turn_context" => {
                self.model = record::text(&payload["model"]).or(self.model.take());
                self.world_state.turn(payload);
            }
            "event_msg" => self.event(&payload),
            "token_usage_record" => self.report(&payload["usage"], &payload["thread_token_usage"]),
            "compacted" => return self.compacted(payload, time),
            // The reply to a request for a summary does not join the history.
            "response_item" if record["metadata"]["compaction_output"] != true => {
                let item_id = record::text(&payload["id"]);
                if let Some(original) = self.item(payload, time)? {
                    self.unreported_reply |= original.message.view.role == Role::Assistant;
                    self.item_ids.extend(item_id.map(|id| (id, original.id)));
                    self.steps.push(BranchStep::Message(original));
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn start(&mut self, header: Value, session: &mut SessionInfo) {
        session.fill_in(header["id"].as_str(), header["cwd"].as_str());
        self.model = record::text(&header[INHERITED]["model"]).or(self.model.take());
        self.window = header[INHERITED]["window"].as_u64().or(self.window);
        let base = header["history_base"].clone();
        self.header.get_or_insert(header);
        let Some(parent) = record::text(&base["thread_id"]) else { return };
        let followed = self.ancestors.len() < MOST_ANCESTORS && self.ancestors.insert(parent);
        match followed.then(|| parent_history::records(&base, self.path.as_deref())).flatten() {
            // Broken lines there are the parent's to report.
            Some(records) => records.for_each(|record| self.add_record(record, session).unwrap_or_default()),
            None => self.base_missing = true,
        }
    }

    fn event(&mut self, event: &Value) {
        let window = event["model_context_window"].as_u64().or(event["info"]["model_context_window"].as_u64());
        self.window = window.filter(|window| *window > 0).or(self.window);
        if let Some(text) = authorship::typed_text(event) {
            self.confirm_typed(text);
        }
        match json::kind(event) {
            "token_count" => self.report(&event["info"]["last_token_usage"], &event["info"]["total_token_usage"]),
            "item_completed" => self.tool_event(&event["item"]),
            "thread_rolled_back" => self.roll_back(event["num_turns"].as_u64().unwrap_or(0)),
            kind if kind.ends_with("_end") => self.tool_event(event),
            _ => {}
        }
    }

    fn tool_event(&mut self, event: &Value) {
        if let Some(call) = self.tool_events.read_event(event) {
            self.mark_earlier_results_failed(call);
        }
    }

    /// The end of a long command is logged after its first result.
    fn mark_earlier_results_failed(&mut self, call: &str) {
        for index in (0..self.steps.len()).rev() {
            let BranchStep::Message(original) = &self.steps[index] else { continue };
            let view = &original.message.view;
            if view.calls.iter().any(|made| made.id == call) {
                return;
            }
            if view.results.iter().any(|result| result.call_id == call)
                && let BranchStep::Message(original) = &mut self.steps[index]
            {
                self.tool_events.mark_failed_calls(original);
            }
        }
    }

    fn confirm_typed(&mut self, text: &str) {
        if let Some(BranchStep::Message(original)) = self.steps.last_mut()
            && self.unmarked_user_item.take() == Some(original.id)
            && original.corrected_words.is_some()
            && original.message.view.text.contains(text.trim())
        {
            let words = authorship::user_words(&original.message.value()["content"], &[], true);
            record::attribute(original, &words);
        }
    }

    fn report(&mut self, usage: &Value, total: &Value) {
        let Some(report) = UsageReport::read(usage) else { return };
        // Without an output count it is Codex's own estimate, made after a compaction.
        if report.output.is_none() {
            self.steps.extend(window::estimate_step(report.prompt, self.steps.last(), self.header.as_ref()));
            return;
        }
        let figures = Some((report, total["total_tokens"].as_u64()));
        if std::mem::replace(&mut self.reported, figures) != figures && std::mem::take(&mut self.unreported_reply) {
            self.steps.extend(record::report_step(Some(report)));
        }
    }

    fn roll_back(&mut self, turns: u64) {
        let requests = self.steps.iter().enumerate().rev();
        let requests = requests
            .filter(|(_, step)| matches!(step, BranchStep::Message(original) if original.user_words().is_some()));
        if let Some((start, _)) = requests.take(turns.try_into().unwrap_or(usize::MAX)).last() {
            self.steps.truncate(start);
        }
    }

    fn item(&mut self, mut item: Value, time: Option<i64>) -> Result<Option<OriginalMessage>, Problem> {
        if json::kind(&item) == "ghost_snapshot" {
            return Ok(None);
        }
        let kinds = take(&mut take(&mut item, NOTES), "content_item_kinds");
        let kinds: Vec<&str> = kinds.as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        record::remove(&mut item, NOTES);
        let mut original = self.numbering.original(Format::Responses, &item, time)?;
        if kinds.contains(&"compaction.summary") {
            original.origin = MessageOrigin::Summary;
        } else if original.message.view.role == Role::User {
            record::attribute(&mut original, &authorship::user_words(&item["content"], &kinds, false));
            self.unmarked_user_item = if kinds.is_empty() { Some(original.id) } else { None };
        }
        for call in self.tool_events.read_message(&mut original) {
            self.mark_earlier_results_failed(&call);
        }
        Ok(Some(original))
    }

    fn compacted(&mut self, mut payload: Value, time: Option<i64>) -> Result<(), Problem> {
        let summary = record::text(&payload["message"]).filter(|summary| !summary.trim().is_empty());
        let items = match take(&mut payload, "replacement_history") {
            Value::Array(items) => items,
            _ => summary.iter().map(|summary| Format::Responses.user_message(summary, 0)).collect(),
        };
        let mut opening = Vec::new();
        for item in items {
            if self.repeats_system(&item) {
                continue;
            }
            let Some(mut original) = self.item(item, time)? else { continue };
            let view = &original.message.view;
            if view.role == Role::User
                && summary.as_ref().is_some_and(|summary| view.text.trim().ends_with(summary.trim()))
            {
                original.origin = MessageOrigin::Summary;
            } else if original.user_words().is_some_and(|words| self.was_said(words)) {
                original.origin = MessageOrigin::Host;
            }
            opening.push(original);
        }
        (self.unreported_reply, self.world_state) = (false, WorldState::default());
        self.steps.push(BranchStep::Compacted { opening, kept: Vec::new() });
        Ok(())
    }

    /// A compaction copies the user's messages, and a copy is no second request.
    fn was_said(&self, words: &str) -> bool {
        self.steps
            .iter()
            .any(|step| matches!(step, BranchStep::Message(original) if original.user_words() == Some(words)))
    }

    /// The leading system messages outlast a compaction, so a copy of one would count twice.
    fn repeats_system(&self, item: &Value) -> bool {
        let Ok(Message { view: MessageView { role: Role::System, text, .. }, .. }) =
            Message::new(Format::Responses, item)
        else {
            return false;
        };
        let mut leading = self.steps.iter().map_while(|step| match step {
            BranchStep::Message(original) if original.message.view.role == Role::System => Some(&original.message.view),
            _ => None,
        });
        leading.any(|view| view.text == text)
    }

    pub fn branch_from(&self, first_step: usize) -> ActiveBranch {
        let (model, last_id) = (self.model.clone(), self.numbering.last);
        ActiveBranch {
            source: SOURCE,
            format: Format::Responses,
            model,
            window: self.window,
            steps: self.steps[first_step..].to_vec(),
            last_id,
            ..ActiveBranch::default()
        }
    }

    pub fn warning(&self) -> Option<String> {
        self.base_missing
            .then(|| "the start of this conversation is in another session's file, which is missing".into())
    }
}
