//! Turns each script into the calls that it made, as if the model had made them directly.
//!
//! Three sources tell of those calls. The script's text has their arguments, in order. Codex's
//! events tell what really ran and how it ended, but older versions log only patches, and a fork
//! or a host's own conversation has no events. What the script printed fills the gaps.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::script_calls::{self, ScriptCall};
use super::script_output::{self, ScriptState};
use super::wrapper;
use crate::actions::{Outcome, RawResult, Reply, Text, ToolUse, ToolUseResult};
use crate::conversation::{MessageId, NestedCall, NestedCallStatus, ToolEvent};

pub const RUN_TOOL: &str = "exec";
pub const WAIT_TOOL: &str = "wait";
pub const COMMAND_TOOL: &str = "exec_command";
pub const PATCH_TOOL: &str = "apply_patch";
const POLL_TOOL: &str = "write_stdin";

enum Step<'a> {
    Direct(ToolUse<'a>),
    Script(Script<'a>),
}

struct Script<'a> {
    run: ToolUse<'a>,
    /// That of `exec`, and then that of each `wait`.
    results: Vec<RawResult<'a>>,
    calls: Vec<CallInScript<'a>>,
}

struct CallInScript<'a> {
    written: ScriptCall,
    /// What Codex logged of its end, and the message that came next.
    event: Option<(MessageId, &'a NestedCall)>,
}

pub fn expand(uses: Vec<ToolUse<'_>>) -> Vec<ToolUse<'_>> {
    let steps = join_waits_and_events(uses);
    let mut logged_tools: Vec<&str> = Vec::new();
    for step in &steps {
        if let Step::Script(script) = step {
            logged_tools.extend(script.calls.iter().filter_map(|call| Some(call.event?.1.tool.as_str())));
        }
    }
    logged_tools.sort_unstable();
    logged_tools.dedup();
    let mut expanded = Vec::new();
    for step in steps {
        match step {
            Step::Direct(tool_use) => expanded.push(tool_use),
            Step::Script(script) => expanded.extend(script.into_uses(&logged_tools)),
        }
    }
    expanded
}

fn join_waits_and_events(uses: Vec<ToolUse<'_>>) -> Vec<Step<'_>> {
    let mut steps = Vec::new();
    let mut step_by_cell: FxHashMap<&str, usize> = FxHashMap::default();
    for tool_use in uses {
        let result = if let ToolUseResult::Raw(result) = tool_use.result { Some(result) } else { None };
        let waited_for = if tool_use.tool == WAIT_TOOL { tool_use.job() } else { None };
        let index = match (tool_use.arguments.as_str(), waited_for.and_then(|cell| step_by_cell.get(cell.as_str()))) {
            (_, Some(&index)) => index,
            (Some(source), _) if tool_use.tool == RUN_TOOL => {
                let calls =
                    script_calls::calls(source).into_iter().map(|written| CallInScript { written, event: None });
                steps.push(Step::Script(Script { calls: calls.collect(), results: Vec::new(), run: tool_use }));
                steps.len() - 1
            }
            _ => {
                steps.push(Step::Direct(tool_use));
                continue;
            }
        };
        let (Some(result), Step::Script(script)) = (result, &mut steps[index]) else { continue };
        script.results.push(result);
        if let Some((ScriptState::Running(cell), _)) = script_output::read(result.text()) {
            step_by_cell.insert(cell, index);
        }
        for event in result.message.tool_events.iter() {
            if let ToolEvent::NestedCall(call) = event {
                add_event(&mut steps, index, (result.message.id, call));
            }
        }
    }
    steps
}

/// An event belongs to the script at `index`, unless it is the late end of an earlier script's command.
fn add_event<'a>(steps: &mut [Step<'a>], index: usize, event: (MessageId, &'a NestedCall)) {
    const EARLIER_STEPS: usize = 200;
    let logged = event.1;
    let earlier = if logged.tool == COMMAND_TOOL { index.saturating_sub(EARLIER_STEPS) } else { index };
    for step in steps[earlier..=index].iter_mut().rev() {
        if let Step::Script(script) = step
            && let Some(call) =
                script.calls.iter_mut().find(|call| call.event.is_none() && is_same_call(&call.written, logged))
        {
            call.event = Some(event);
            return;
        }
    }
    // The script computed the arguments. The call takes the place of one whose arguments are unknown.
    let Step::Script(script) = &mut steps[index] else { return };
    let written = ScriptCall { tool: logged.tool.clone(), arguments: logged.arguments.clone(), is_uncertain: false };
    let unknown =
        script.calls.iter().position(|call| call.written.tool == logged.tool && !is_spelled_out(&call.written));
    script.calls.insert(unknown.unwrap_or(script.calls.len()), CallInScript { written, event: Some(event) });
}

pub fn is_same_call(written: &ScriptCall, logged: &NestedCall) -> bool {
    match (&written.arguments, &logged.arguments) {
        _ if written.tool != logged.tool => false,
        // The event has whole paths, and its own order of files.
        (Value::String(patch), Value::String(logged_patch)) => {
            let headers = logged_patch.lines().filter(|line| line.starts_with("*** ") && line.contains(" File: "));
            headers.filter_map(|header| header.rsplit(['/', '\\', ' ']).next()).all(|name| patch.contains(name))
        }
        (written, logged) => written["cmd"].is_string() && written["cmd"] == logged["cmd"],
    }
}

fn is_spelled_out(call: &ScriptCall) -> bool {
    match call.tool.as_str() {
        COMMAND_TOOL => call.arguments["cmd"].is_string(),
        PATCH_TOOL => !call.arguments.is_null(),
        _ => true,
    }
}

impl<'a> Script<'a> {
    /// `logged_tools` are those for which this conversation has events.
    fn into_uses(mut self, logged_tools: &[&str]) -> Vec<ToolUse<'a>> {
        let (state, printed) = self.ending();
        let is_logged = |call: &CallInScript| logged_tools.contains(&call.written.tool.as_str());
        let failed_call = self.drop_calls_after_failure(state, &is_logged);
        // Without an event, such a call did not run, or events have taken its place.
        self.calls.retain(|call| {
            call.event.is_some()
                || !is_logged(call)
                || state != Some(ScriptState::Completed)
                || (is_spelled_out(&call.written) && !call.written.is_uncertain)
        });
        let shares = self.printed_shares(&printed);
        let is_explained = !self.calls.is_empty()
            && self
                .calls
                .iter()
                .zip(&shares)
                .all(|(call, share)| call.event.is_some() || share.is_some() || call.written.tool == PATCH_TOOL);
        let last_message = self.results.last().map(|result| result.message.id);
        let nested = |tool: Text<'a>, arguments, result| ToolUse { tool, arguments, result, ..self.run };
        let mut uses = Vec::new();
        for (index, (call, share)) in self.calls.into_iter().zip(shares).enumerate() {
            let result = match (call.event, last_message, state) {
                (Some((message, event)), ..) => ToolUseResult::Derived(message, logged_reply(event, share)),
                (None, Some(message), Some(ScriptState::Failed(error))) if failed_call == Some(index) => {
                    ToolUseResult::Derived(message, wrapper::host_error(error).unwrap_or_else(|| Reply::failed(error)))
                }
                (None, Some(message), Some(state)) => {
                    ToolUseResult::Derived(message, inferred_reply(&call.written, state, share))
                }
                _ => ToolUseResult::Missing,
            };
            uses.push(nested(call.written.tool.into(), Cow::Owned(call.written.arguments), result));
        }
        // The script stands for itself where it holds an error or output that no call accounts for.
        let own_reply = match state {
            Some(ScriptState::Failed(error)) if failed_call.is_none() => Some(Reply::failed(error)),
            Some(ScriptState::Completed) if !is_explained => Some(Reply::new(Outcome::Succeeded, printed)),
            _ => None,
        };
        match last_message.zip(own_reply) {
            Some((message, reply)) => uses.push(ToolUse { result: ToolUseResult::Derived(message, reply), ..self.run }),
            None if uses.is_empty() => uses.push(self.run),
            None => {}
        }
        uses
    }

    /// The script's last known state, and all that it printed.
    fn ending(&self) -> (Option<ScriptState<'a>>, Text<'a>) {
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
        (state, all_printed)
    }

    /// A call that fails throws, which ends the script. Gives that call's index, if the error names its tool.
    fn drop_calls_after_failure(
        &mut self,
        state: Option<ScriptState>,
        is_logged: &impl Fn(&CallInScript) -> bool,
    ) -> Option<usize> {
        let Some(ScriptState::Failed(error)) = state else { return None };
        let first_line = error.lines().next().unwrap_or_default();
        let is_named = |tool: &str| first_line.contains(tool) || (tool == PATCH_TOOL && first_line.contains("patch"));
        let mut unconfirmed = self.calls.iter().enumerate().filter(|(_, call)| call.event.is_none());
        let failed_call = unconfirmed.find(|(_, call)| is_named(&call.written.tool)).map(|(index, _)| index);
        let mut index = 0;
        self.calls.retain(|call| {
            let may_have_run = match failed_call {
                Some(failed) => index <= failed,
                None => !is_logged(call) && !first_line.starts_with("SyntaxError"),
            };
            index += 1;
            may_have_run || call.event.is_some()
        });
        failed_call
    }

    /// For each call, the part of the printed text that is known to be its own.
    fn printed_shares(&self, printed: &Text<'a>) -> Vec<Option<Reply<'a>>> {
        let runs_process = |call: &CallInScript| matches!(call.written.tool.as_str(), COMMAND_TOOL | POLL_TOOL);
        let source = self.run.arguments.as_str().unwrap_or_default();
        let unstructured = |text: Text<'a>| {
            let outcome =
                if source.contains("exit_code") { script_output::stated_outcome(&text) } else { Outcome::Unknown };
            Reply::new(outcome, text)
        };
        let structured = |text: &str| script_output::command_replies(text).into_iter().next();
        // A patch gives back an empty object, and printing that says nothing.
        let printing_calls = self.calls.iter().filter(|call| call.written.tool != PATCH_TOOL).count();
        let mut replies = script_output::command_replies(printed);
        if replies.len() != printing_calls
            || self.calls.iter().filter(|call| runs_process(call)).count() != printing_calls
        {
            replies = match printed {
                _ if self.calls.iter().all(|call| call.event.is_some()) && self.calls.len() > 1 => Vec::new(),
                Cow::Borrowed(text) if self.calls.len() == 1 => {
                    vec![unstructured(wrapper::without_truncation_notice(text).into())]
                }
                _ if self.calls.len() == 1 => vec![unstructured(printed.clone())],
                _ => {
                    let mut pieces: Vec<String> =
                        self.results.iter().flat_map(|result| script_output::pieces(*result)).collect();
                    if printing_calls < self.calls.len() {
                        pieces.retain(|piece| piece != "{}");
                    }
                    if printing_calls == 1 {
                        pieces = vec![pieces.join("\n")];
                    }
                    pieces
                        .into_iter()
                        .map(|piece| structured(&piece).unwrap_or_else(|| unstructured(piece.into())))
                        .collect()
                }
            };
        }
        if replies.len() != printing_calls {
            replies.clear();
        }
        let mut replies = replies.into_iter();
        self.calls.iter().map(|call| if call.written.tool == PATCH_TOOL { None } else { replies.next() }).collect()
    }
}

fn logged_reply<'a>(event: &'a NestedCall, printed: Option<Reply<'a>>) -> Reply<'a> {
    let outcome = match event.status {
        NestedCallStatus::Succeeded => Outcome::Succeeded,
        NestedCallStatus::Failed => Outcome::Failed { exit_code: event.exit_code },
        NestedCallStatus::Refused => Outcome::Refused { feedback: None },
    };
    // The event may hold only the edges of a long output. The printed reply also names the session that polls ask about.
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
