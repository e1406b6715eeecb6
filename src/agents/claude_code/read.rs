//! Sorts each record into the tree, and into the message that it is part of.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::authorship::{self, Authorship, SlashCommand};
use super::copies::RecentCompaction;
use super::growing_branch::GrowingBranch;
use super::messages::{MessageJoiner, RecordPart, blocks, call_id};
use super::metadata::{SessionMetadata, relocated_cwd};
use super::queue::{self, InputQueue, UnrecordedMessage};
use super::tree::{Entry, RecordTree};
use crate::agents::files::record::{self, take};
use crate::agents::files::record_key::RecordKey;
use crate::agents::session::SessionInfo;
use crate::conversation::{ActiveBranch, ConversationSource, MessageOrigin};
use crate::format::{Format, Problem};
use crate::json;

pub const SOURCE: ConversationSource = ConversationSource::named("claude-code");

#[derive(Default)]
pub struct SessionRecords {
    pub tree: RecordTree,
    pub messages: MessageJoiner,
    pub metadata: SessionMetadata,
    pub branch: GrowingBranch,
    queue: InputQueue,
    /// Results that were written before their call, by the id of that call.
    early_results: FxHashMap<String, ResultBeforeItsCall>,
    recent_compaction: Option<RecentCompaction>,
    /// A slash command, and its message. It becomes the user's request if the model is asked to act on it.
    undecided_command: Option<(usize, SlashCommand)>,
}

struct ResultBeforeItsCall {
    node: usize,
    part: RecordPart,
    record: Value,
}

impl SessionRecords {
    pub fn add_record(&mut self, mut record: Value, key: RecordKey, info: &mut SessionInfo) -> Result<(), Problem> {
        if record["isSidechain"] == true {
            return Ok(());
        }
        self.metadata.note(&record);
        if !record["uuid"].is_string() && !matches!(json::kind(&record), "user" | "assistant") {
            info.cwd = relocated_cwd(&record).or(info.cwd.take());
            return self.add_unchained(&mut record, key);
        }
        info.fill_in(record["sessionId"].as_str(), record["cwd"].as_str());
        let (uuid, mut parent) = (record::text(&record["uuid"]), self.tree.parent_of(&record));
        self.tree.note_missing_parent(&record);
        let entry = if let Some(node) = self.tree.find(&record["uuid"]) {
            // Some versions write earlier records again when they resume.
            Ok(self.tree.nodes[node].entry.clone())
        } else if let Some(compaction) = &mut self.recent_compaction
            && let Some(copy) = compaction.copy_entry(&record, &self.tree, &self.messages)
        {
            // The copy of a result names the original call as its parent, which lies before the compaction.
            parent = self.tree.leaf;
            Ok(copy)
        } else {
            self.entry(&mut record, key)
        };
        if let (Some(compaction), "user" | "assistant") = (&mut self.recent_compaction, json::kind(&record)) {
            compaction.has_rows = true;
        }
        self.tree.push(uuid, parent, entry.clone().unwrap_or(Entry::Link));
        entry.map(drop)
    }

    /// Reads a record that has no place in the tree. Its place in the conversation is where it stands in the file.
    fn add_unchained(&mut self, record: &mut Value, key: RecordKey) -> Result<(), Problem> {
        match json::kind(record) {
            "queue-operation" => {
                let Some(input) = self.queue.apply(record) else { return Ok(()) };
                if !authorship::is_host_command(&input.text) {
                    let authorship = Authorship::of(&Value::Null, &input.content);
                    let part = RecordPart { content: input.content, time: input.time, key: None };
                    let index = self.messages.add_user_message(part, &authorship)?;
                    self.messages.place_unchained(index);
                    let by_user = !authorship.words().is_empty();
                    self.queue.note_unrecorded(UnrecordedMessage { index, text: input.text, by_user, answered: false });
                }
            }
            "attachment" => {
                if let Entry::Message(index) = self.attachment(record, key)? {
                    self.messages.place_unchained(index);
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn entry(&mut self, record: &mut Value, key: RecordKey) -> Result<Entry, Problem> {
        match (json::kind(record), record["subtype"].as_str()) {
            ("assistant", _) => self.reply(record, key),
            ("user", _) => self.user_record(record, key),
            ("attachment", _) => self.attachment(record, key),
            ("system", Some("local_command")) => {
                let part = RecordPart::of(take(record, "content"), record, key);
                self.decide_command(&part.content, false);
                self.host_message(part)
            }
            ("system", Some("compact_boundary")) => {
                self.messages.close_reply();
                self.undecided_command = None;
                self.recent_compaction = Some(RecentCompaction::new(self.tree.nodes.len(), self.messages.all.len()));
                Ok(Entry::Boundary(self.preserved(&record["compactMetadata"])))
            }
            _ => Ok(Entry::Link),
        }
    }

    fn reply(&mut self, record: &mut Value, key: RecordKey) -> Result<Entry, Problem> {
        if record["isApiErrorMessage"] == true || is_empty(&record["message"]["content"]) {
            return Ok(Entry::Link);
        }
        let blocks = record["message"]["content"].as_array().into_iter().flatten();
        let early_results: Vec<ResultBeforeItsCall> =
            blocks.filter_map(|block| self.early_results.remove(block["id"].as_str()?)).collect();
        let index = self.messages.add_reply(record, key)?;
        for ResultBeforeItsCall { node, part, record } in early_results {
            self.tree.nodes[node].entry = self.results(part, &record)?;
        }
        if self.messages.all[index].original.origin == MessageOrigin::Author {
            self.accept_command();
        }
        self.recent_compaction = None;
        self.queue.note_reply();
        Ok(Entry::Message(index))
    }

    fn user_record(&mut self, record: &mut Value, key: RecordKey) -> Result<Entry, Problem> {
        let part = RecordPart::of(take(&mut record["message"], "content"), record, key);
        if is_empty(&part.content) {
            return Ok(Entry::Link);
        }
        let calls: Vec<&str> = part.content.as_array().into_iter().flatten().filter_map(call_id).collect();
        if calls.iter().any(|call| self.messages.reply_with_call(call).is_some()) {
            return self.results(part, record);
        }
        if let Some(call) = calls.first().map(ToString::to_string) {
            self.early_results
                .insert(call, ResultBeforeItsCall { node: self.tree.nodes.len(), part, record: record.take() });
            return Ok(Entry::Link);
        }
        let mut authorship = Authorship::of(record, &part.content);
        if self.is_summary_by_mod(record, &authorship) {
            authorship = Authorship::Summary;
        }
        self.decide_command(&part.content, record["isMeta"] == true);
        // Hooks add text while calls are still running.
        if authorship.origin() != MessageOrigin::Host {
            self.messages.close_reply();
        }
        let from_queue = match record["isMeta"].as_bool() {
            Some(true) => None,
            _ => self.queue.note_prompt(&queue::text_of(&part.content), part.time),
        };
        let index = self.add_or_replace(from_queue, part, &authorship)?;
        if authorship.origin() != MessageOrigin::Host {
            self.messages.mark_on_branch(index);
        }
        if let Authorship::SlashCommand(command) = authorship {
            self.undecided_command = Some((index, command));
        }
        Ok(Entry::Message(index))
    }

    fn results(&mut self, part: RecordPart, record: &Value) -> Result<Entry, Problem> {
        let authorship = Authorship::of(record, &part.content);
        let added = self.messages.add_results(part, authorship.words(), record)?;
        Ok(added.map_or(Entry::Link, |(reply, results)| Entry::Results { reply, results }))
    }

    /// A mod's summary has no flag. It is known by its place: only attachments lie between the boundary and it.
    fn is_summary_by_mod(&self, record: &Value, authorship: &Authorship) -> bool {
        let follows_boundary = self.recent_compaction.as_ref().is_some_and(|recent| !recent.has_rows);
        let is_plain_text = matches!(authorship, Authorship::Words(_)) && record.get("promptSource").is_none();
        follows_boundary && (is_plain_text || record["rowSource"] == "hook")
    }

    /// Reads what the model gets of an attachment. One kind holds what arrived while the agent worked.
    fn attachment(&mut self, record: &mut Value, key: RecordKey) -> Result<Entry, Problem> {
        let mut attachment = take(record, "attachment");
        let rendered = record["rendered"].as_array_mut().into_iter().flatten();
        let rendered = rendered.flat_map(|part| blocks(take(part, "content"))).collect();
        let mut part = RecordPart::of(rendered, record, key);
        let prompt = take(&mut attachment, "prompt");
        if json::kind(&attachment) != "queued_command" || is_empty(&prompt) {
            return self.host_message(part);
        }
        let authorship = Authorship::of(&attachment, &prompt);
        let from_queue = self.queue.note_attachment(&queue::text_of(&prompt), !authorship.words().is_empty());
        let is_missed_by_version_1 = is_empty(&part.content) && !is_prompt_in_version_1(&attachment);
        if authorship.origin() != MessageOrigin::Host || is_empty(&part.content) {
            part.content = prompt;
        }
        let index = self.add_or_replace(from_queue, part, &authorship)?;
        if is_missed_by_version_1 {
            self.messages.note_version_1(index, false);
        }
        Ok(Entry::Message(index))
    }

    fn host_message(&mut self, part: RecordPart) -> Result<Entry, Problem> {
        if is_empty(&part.content) {
            return Ok(Entry::Link);
        }
        self.messages.add_user_message(part, &Authorship::Host).map(Entry::Message)
    }

    fn add_or_replace(
        &mut self,
        from_queue: Option<usize>,
        part: RecordPart,
        authorship: &Authorship,
    ) -> Result<usize, Problem> {
        match from_queue {
            Some(index) => self.messages.replace_unchained(index, part, authorship).map(|()| index),
            None => self.messages.add_user_message(part, authorship),
        }
    }

    /// Looks at the text after a slash command. A prompt's text follows as a meta record, and a command to Claude
    /// Code itself prints its output. One with arguments, such as `/plan TASK`, may still start a turn after that.
    fn decide_command(&mut self, next_content: &Value, is_meta: bool) {
        let Some((_, command)) = &mut self.undecided_command else { return };
        if authorship::is_command_output(next_content) && command.has_arguments {
            command.has_printed = true;
        } else if is_meta && !command.has_printed && !authorship::is_command_caveat(next_content) {
            self.accept_command();
        } else {
            self.undecided_command = None;
        }
    }

    fn accept_command(&mut self) {
        if let Some((index, command)) = self.undecided_command.take() {
            record::attribute(&mut self.messages.all[index].original, &command.line);
        }
    }

    fn preserved(&self, metadata: &Value) -> Vec<usize> {
        let nodes: Vec<usize> = match metadata["preservedMessages"]["uuids"].as_array() {
            Some(uuids) => uuids.iter().filter_map(|uuid| self.tree.find(uuid)).collect(),
            None => {
                let end = |name: &str| self.tree.find(&metadata["preservedSegment"][name]);
                let head = end("headUuid");
                self.tree.path_to(end("tailUuid")).into_iter().skip_while(|node| Some(*node) != head).collect()
            }
        };
        nodes.into_iter().filter_map(|node| self.tree.nodes[node].entry.leading_message()).collect()
    }

    /// Brings the branch up to date with the records that were added.
    pub fn update_branch(&mut self) {
        self.messages.join_added_blocks();
        self.branch.update(&mut self.tree, &mut self.messages.all);
    }

    pub fn branch_from(&self, first_step: usize) -> ActiveBranch {
        let model_reply = self.branch.listed.model_reply.map(|index| &self.messages.all[index]);
        ActiveBranch {
            source: SOURCE,
            format: Format::Anthropic,
            model: model_reply.and_then(|reply| reply.model.clone()),
            window: model_reply.and_then(|reply| reply.window),
            model_since: self.branch.listed.model_since,
            steps: self.branch.listed.steps[first_step..].to_vec(),
            last_id: self.messages.numbering.last,
            ..ActiveBranch::default()
        }
    }
}

/// Of the queued commands without a rendered text, format version 1 read only these.
fn is_prompt_in_version_1(attachment: &Value) -> bool {
    attachment["commandMode"].as_str().is_none_or(|mode| mode == "prompt")
        && attachment["origin"]["kind"].as_str().is_none_or(|kind| kind == "human")
        && attachment["isMeta"] != true
}

fn is_empty(content: &Value) -> bool {
    content.is_null() || content == "" || content.as_array().is_some_and(Vec::is_empty)
}
