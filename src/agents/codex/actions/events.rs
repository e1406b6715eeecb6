//! What a rollout's events tell of tool calls. The model never sees them, so they are copied onto the results.

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::names::{COMMAND_TOOL, PATCH_TOOL, RUN_TOOL, WAIT_TOOL};
use super::{script_calls, script_output, wrapper};
use crate::conversation::{NestedCall, NestedCallStatus, OriginalMessage, ToolEvent};
use crate::{json, text};

/// The start and the end of a command's output tell how it went. The result has what the model read of it.
const OUTPUT_EDGE_BYTES: usize = 4_000;

#[derive(Default)]
pub struct ToolEventLog {
    failed_calls: FxHashSet<String>,
    answered_calls: FxHashSet<String>,
    open_scripts: Vec<OpenScript>,
    /// Commands that ended while no script was running. They go with the next script's result.
    late_calls: Vec<NestedCall>,
    /// The session of each direct call whose result said that it was still running.
    running_calls: FxHashMap<String, String>,
    /// The ends of such calls. They go with the next message.
    ended_processes: Vec<ToolEvent>,
}

/// A call of `exec` or `wait` that has no result yet.
struct OpenScript {
    call_id: String,
    source: String,
    ended_calls: Vec<NestedCall>,
}

impl ToolEventLog {
    /// Reads the `item` of an `item_completed` event, or an older event whose type ends in `_end`. Returns the id of
    /// the call, if it has failed after an earlier result.
    pub fn read_event<'a>(&mut self, event: &'a Value) -> Option<&'a str> {
        let id = event["call_id"].as_str().or(event["id"].as_str())?;
        if id.starts_with("exec-") {
            self.add_nested_call(nested_call(event)?);
            return None;
        }
        if let (Some(session), Some(exit_code)) = (self.running_calls.remove(id), event["exit_code"].as_i64()) {
            self.ended_processes.push(ToolEvent::ProcessEnded { session, exit_code });
        }
        if shows_failure(event) && self.note_failure(id) { Some(id) } else { None }
    }

    /// Returns whether an earlier result of the call now has to be marked.
    fn note_failure(&mut self, call: &str) -> bool {
        self.failed_calls.insert(call.to_owned()) && self.answered_calls.contains(call)
    }

    fn add_nested_call(&mut self, call: NestedCall) {
        let spells_out =
            |script: &OpenScript| script_calls::calls(&script.source).iter().any(|written| written.is_same_as(&call));
        let owner = if self.open_scripts.len() > 1 { self.open_scripts.iter().position(spells_out) } else { None };
        match self.open_scripts.get_mut(owner.unwrap_or(0)) {
            Some(script) => script.ended_calls.push(call),
            None => self.late_calls.push(call),
        }
    }

    /// Returns the calls that have now failed after an earlier result.
    pub fn read_message(&mut self, message: &mut OriginalMessage) -> Vec<String> {
        let view = &message.message.view;
        // A script that was broken off before the user spoke again gets no result.
        if message.user_words().is_some() {
            self.open_scripts.clear();
        }
        for call in view.calls.iter().filter(|call| call.name == RUN_TOOL || call.name == WAIT_TOOL) {
            let source = call.arguments.as_str().unwrap_or_default().to_owned();
            self.open_scripts.push(OpenScript { call_id: call.id.clone(), source, ended_calls: Vec::new() });
        }
        let mut events = std::mem::take(&mut self.ended_processes);
        let mut newly_failed = Vec::new();
        for result in &view.results {
            if let Some(session) = wrapper::running_session(&result.text) {
                self.running_calls.insert(result.call_id.clone(), session.to_owned());
            }
            let mut failed = wrapper::shows_failure(&result.text) || script_output::shows_failure(&result.text);
            let is_last_result =
                script_output::read(&result.text).is_some() || wrapper::host_error(&result.text).is_some();
            if is_last_result
                && let Some(index) = self.open_scripts.iter().position(|script| script.call_id == result.call_id)
            {
                let mut calls = std::mem::take(&mut self.late_calls);
                calls.extend(self.open_scripts.remove(index).ended_calls);
                failed |= calls.iter().any(|call| call.status != NestedCallStatus::Succeeded);
                events.extend(calls.into_iter().map(ToolEvent::NestedCall));
            }
            if failed && self.note_failure(&result.call_id) {
                newly_failed.push(result.call_id.clone());
            }
        }
        self.answered_calls.extend(view.results.iter().map(|result| result.call_id.clone()));
        if !events.is_empty() {
            message.tool_events = events.into();
        }
        self.mark_failed_calls(message);
        newly_failed
    }

    pub fn mark_failed_calls(&self, message: &mut OriginalMessage) {
        let calls = message.message.view.results.iter().map(|result| &result.call_id);
        message.failed_calls = calls.filter(|call| self.failed_calls.contains(*call)).cloned().collect();
    }
}

fn shows_failure(event: &Value) -> bool {
    matches!(event["status"].as_str(), Some("failed" | "declined"))
        || event["exit_code"].as_i64().is_some_and(|code| code != 0)
        || event["success"] == false
        || event["result"].get("Err").is_some()
        || event["result"]["Ok"]["isError"] == true
}

/// The event as the call that a script would have spelled out.
fn nested_call(event: &Value) -> Option<NestedCall> {
    let (tool, arguments) = match (event["changes"].as_object(), json::strings(&event["command"]).last()) {
        (Some(changes), _) => {
            let sections: String = changes.iter().map(|(path, change)| patch_section(path, change)).collect();
            (PATCH_TOOL, format!("*** Begin Patch\n{sections}*** End Patch").into())
        }
        (None, Some(line)) => (COMMAND_TOOL, serde_json::json!({"cmd": line, "workdir": folder(&event["cwd"])})),
        (None, None) => return None,
    };
    let outputs = ["aggregated_output", "stderr", "stdout"].map(|field| event[field].as_str().unwrap_or_default());
    let output = outputs.into_iter().find(|output| !output.is_empty()).unwrap_or_default();
    let output = if output.len() > 2 * OUTPUT_EDGE_BYTES {
        format!("{}\n…\n{}", text::head(output, OUTPUT_EDGE_BYTES), text::tail(output, OUTPUT_EDGE_BYTES))
    } else {
        output.to_owned()
    };
    let status = match event["status"].as_str() {
        Some("declined") => NestedCallStatus::Refused,
        _ if shows_failure(event) => NestedCallStatus::Failed,
        _ => NestedCallStatus::Succeeded,
    };
    Some(NestedCall { tool: tool.to_owned(), arguments, status, exit_code: event["exit_code"].as_i64(), output })
}

fn patch_section(path: &str, change: &Value) -> String {
    let text = |field: &str| change[field].as_str().unwrap_or_default();
    match json::kind(change) {
        "add" => {
            let lines: String = text("content").lines().flat_map(|line| ["+", line, "\n"]).collect();
            format!("*** Add File: {path}\n{lines}")
        }
        "delete" => format!("*** Delete File: {path}\n"),
        _ => {
            let moved = change["move_path"].as_str().map(|to| format!("*** Move to: {to}\n")).unwrap_or_default();
            format!("*** Update File: {path}\n{moved}@@\n{}\n", text("unified_diff").trim_end_matches('\n'))
        }
    }
}

/// Newer versions write the folder as a URL.
fn folder(cwd: &Value) -> Option<String> {
    let cwd = cwd.as_str()?;
    if !cwd.starts_with("file:") {
        return Some(cwd.to_owned());
    }
    Some(url::Url::parse(cwd).ok()?.to_file_path().ok()?.to_string_lossy().into_owned())
}
