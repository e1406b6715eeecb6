//! One script with its results and events, and the outcome that they give each of its calls.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::names::{COMMAND_TOOL, PATCH_TOOL, POLL_TOOL};
use super::script_calls::ScriptCall;
use super::script_output::{self, ScriptState};
use super::wrapper;
use crate::actions::{Outcome, RawResult, Reply, Text, ToolUse, ToolUseResult};
use crate::conversation::{MessageId, NestedCall, NestedCallStatus};

pub struct Script<'a> {
    pub run: ToolUse<'a>,
    /// That of `exec`, and then that of each `wait`.
    pub results: Vec<RawResult<'a>>,
    pub calls: Vec<CallInScript<'a>>,
}

pub struct CallInScript<'a> {
    pub written: ScriptCall,
    /// What Codex logged of its end, and the message that came next.
    pub event: Option<(MessageId, &'a NestedCall)>,
}

impl CallInScript<'_> {
    /// A patch gives back an empty object, and printing that says nothing.
    fn has_output(&self) -> bool {
        self.written.tool != PATCH_TOOL
    }
}

impl<'a> Script<'a> {
    /// `logged_tools` are those for which this conversation has events.
    pub fn into_uses(mut self, logged_tools: &FxHashSet<&str>) -> Vec<ToolUse<'a>> {
        let Some((state, printed)) = self.ending() else { return self.into_unanswered_uses() };
        let failed_call = self.drop_calls_that_did_not_run(state, logged_tools);
        let mut printed_replies = self.printed_replies(&printed).into_iter();
        let last_message = self.results.last().map_or(self.run.call_message, |result| result.message.id);
        let mut is_output_accounted_for = !self.calls.is_empty();
        let mut uses = Vec::new();
        for (index, call) in self.calls.into_iter().enumerate() {
            let printed = if call.has_output() { printed_replies.next() } else { None };
            is_output_accounted_for &= printed.is_some() || call.event.is_some() || !call.has_output();
            let (message, reply) = match (call.event, state) {
                (Some((message, event)), _) => (message, logged_reply(event, printed)),
                (None, ScriptState::Failed(error)) if failed_call == Some(index) => {
                    (last_message, wrapper::host_error(error).unwrap_or_else(|| Reply::failed(error)))
                }
                (None, _) => (last_message, inferred_reply(&call.written, state, printed)),
            };
            uses.push(nested_use(&self.run, call.written, ToolUseResult::Derived(message, reply)));
        }
        // The script stands for itself where it has an error or output that belongs to no call.
        let own_reply = match state {
            ScriptState::Failed(error) if failed_call.is_none() => Reply::failed(error),
            ScriptState::Completed if !is_output_accounted_for => Reply::new(Outcome::Succeeded, printed),
            ScriptState::Running(_) if uses.is_empty() => Reply::new(Outcome::Running, printed),
            ScriptState::Interrupted if uses.is_empty() => Reply::new(Outcome::Interrupted, printed),
            _ => return uses,
        };
        uses.push(ToolUse { result: ToolUseResult::Derived(last_message, own_reply), ..self.run });
        uses
    }

    fn into_unanswered_uses(self) -> Vec<ToolUse<'a>> {
        if self.calls.is_empty() {
            return vec![self.run];
        }
        self.calls.into_iter().map(|call| nested_use(&self.run, call.written, ToolUseResult::Missing)).collect()
    }

    /// The script's last known state, and all that it printed.
    fn ending(&self) -> Option<(ScriptState<'a>, Text<'a>)> {
        let (mut state, mut all_printed) = (None, Text::Borrowed(""));
        for result in &self.results {
            let host_error = wrapper::host_error(result.text()).map(|reply| reply.outcome);
            let (next_state, printed) = match (script_output::read(result.text()), host_error) {
                (Some(read), _) => read,
                (None, Some(Outcome::Interrupted)) => (ScriptState::Interrupted, ""),
                (None, None) if !result.is_error() => (ScriptState::Completed, result.text()),
                (None, _) => (ScriptState::Failed(result.text()), ""),
            };
            state = Some(next_state);
            all_printed += printed;
        }
        Some((state?, all_printed))
    }

    /// A call that fails throws, which ends the script. Gives that call's index, if the error names its tool.
    fn drop_calls_that_did_not_run(&mut self, state: ScriptState, logged_tools: &FxHashSet<&str>) -> Option<usize> {
        let error = if let ScriptState::Failed(error) = state { error.lines().next().unwrap_or_default() } else { "" };
        let is_named = |tool: &str| error.contains(tool) || (tool == PATCH_TOOL && error.contains("patch"));
        let failed_call = self.calls.iter().position(|call| call.event.is_none() && is_named(&call.written.tool));
        for (index, call) in std::mem::take(&mut self.calls).into_iter().enumerate() {
            let would_have_event = logged_tools.contains(call.written.tool.as_str());
            let may_have_run = match (state, failed_call) {
                (_, Some(failed)) => index <= failed,
                (ScriptState::Failed(_), None) => !would_have_event && !error.starts_with("SyntaxError"),
                // A command that is sure to have started may still be running. Events stand for the others.
                (ScriptState::Completed, None) if would_have_event => {
                    call.written.is_spelled_out() && !call.written.is_uncertain
                }
                _ => true,
            };
            if may_have_run || call.event.is_some() {
                self.calls.push(call);
            }
        }
        failed_call
    }

    /// One reply for each call that has output, or none if the printed text cannot be divided among them.
    fn printed_replies(&self, printed: &Text<'a>) -> Vec<Reply<'a>> {
        let expected = self.calls.iter().filter(|call| call.has_output()).count();
        let all_logged = self.calls.iter().all(|call| call.event.is_some());
        let mut replies = script_output::command_replies(printed);
        if replies.len() != expected {
            replies = match printed {
                Cow::Borrowed(text) if self.calls.len() == 1 => {
                    vec![self.plain_reply(wrapper::without_truncation_notice(text).into())]
                }
                _ if all_logged => Vec::new(),
                _ => self.replies_by_piece(expected),
            };
        }
        if replies.len() == expected { replies } else { Vec::new() }
    }

    fn replies_by_piece(&self, expected: usize) -> Vec<Reply<'a>> {
        let mut pieces: Vec<String> = self.results.iter().flat_map(|result| script_output::pieces(*result)).collect();
        if expected < self.calls.len() {
            pieces.retain(|piece| piece != "{}");
        }
        if expected == 1 {
            pieces = vec![pieces.join("\n")];
        }
        let reply = |piece: String| match script_output::command_replies(&piece).into_iter().next() {
            Some(reply) => reply,
            None => self.plain_reply(piece.into()),
        };
        pieces.into_iter().map(reply).collect()
    }

    fn plain_reply(&self, printed: Text<'a>) -> Reply<'a> {
        let may_print_exit_code = self.run.arguments.as_str().is_some_and(|source| source.contains("exit_code"));
        let outcome = if may_print_exit_code { script_output::stated_outcome(&printed) } else { Outcome::Unknown };
        Reply::new(outcome, printed)
    }
}

fn nested_use<'a>(script: &ToolUse, call: ScriptCall, result: ToolUseResult<'a>) -> ToolUse<'a> {
    let (call_message, position) = (script.call_message, script.position);
    ToolUse { call_message, position, tool: call.tool.into(), arguments: Cow::Owned(call.arguments), result }
}

fn logged_reply<'a>(event: &'a NestedCall, printed: Option<Reply<'a>>) -> Reply<'a> {
    let outcome = match event.status {
        NestedCallStatus::Succeeded => Outcome::Succeeded,
        NestedCallStatus::Failed => Outcome::Failed { exit_code: event.exit_code },
        NestedCallStatus::Refused => Outcome::Refused { feedback: None },
    };
    // The event may hold only the edges of a long output. What was printed also names the session to poll.
    match printed {
        Some(printed) if printed.output.len() > event.output.len() => Reply { outcome, ..printed },
        Some(printed) => Reply { outcome, output: event.output.as_str().into(), detail: printed.detail },
        None => Reply::new(outcome, event.output.as_str()),
    }
}

fn inferred_reply<'a>(call: &ScriptCall, state: ScriptState, printed: Option<Reply<'a>>) -> Reply<'a> {
    let printed = printed.unwrap_or_else(|| Reply::new(Outcome::Unknown, ""));
    // A command that exits with an error does not throw. Every other tool does when it fails.
    let would_have_thrown = !matches!(call.tool.as_str(), COMMAND_TOOL | POLL_TOOL) && !call.is_uncertain;
    let outcome = match state {
        _ if printed.outcome != Outcome::Unknown => return printed,
        ScriptState::Running(_) => Outcome::Running,
        ScriptState::Interrupted => Outcome::Interrupted,
        ScriptState::Completed if would_have_thrown => Outcome::Succeeded,
        ScriptState::Completed | ScriptState::Failed(_) => Outcome::Unknown,
    };
    wrapper::structured_reply(&call.tool, &call.arguments, &printed.output).unwrap_or(Reply { outcome, ..printed })
}
