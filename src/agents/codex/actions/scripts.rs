//! Turns each script into the calls that it made, as if the model had made them directly.
//!
//! Three sources tell of those calls. The script's text has their arguments, in order. Codex's
//! events tell what really ran and how it ended, but older versions log only patches, and a fork
//! or a host's own conversation has no events. What the script printed fills the gaps.

use rustc_hash::{FxHashMap, FxHashSet};

use super::names::{COMMAND_TOOL, RUN_TOOL, WAIT_TOOL};
use super::script::{CallInScript, Script};
use super::script_calls::{self, ScriptCall};
use super::script_output::{self, ScriptState};
use crate::actions::{ToolUse, ToolUseResult};
use crate::conversation::{MessageId, NestedCall, ToolEvent};

/// The limit keeps the time linear where no event matches a call.
const LATEST_STEPS_SEARCHED: usize = 200;

enum Step<'a> {
    Direct(ToolUse<'a>),
    Script(Script<'a>),
}

pub fn expand(uses: Vec<ToolUse<'_>>) -> Vec<ToolUse<'_>> {
    let steps = join_waits_and_events(uses);
    let mut logged_tools = FxHashSet::default();
    for step in &steps {
        if let Step::Script(script) = step {
            logged_tools.extend(script.calls.iter().filter_map(|call| Some(call.event?.1.tool.as_str())));
        }
    }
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
    let logged = event.1;
    let earlier = if logged.tool == COMMAND_TOOL { index.saturating_sub(LATEST_STEPS_SEARCHED) } else { index };
    for step in steps[earlier..=index].iter_mut().rev() {
        if let Step::Script(script) = step
            && let Some(call) =
                script.calls.iter_mut().find(|call| call.event.is_none() && call.written.is_same_as(logged))
        {
            call.event = Some(event);
            return;
        }
    }
    // The script computed the arguments. The call takes the place of one whose arguments are unknown.
    let Step::Script(script) = &mut steps[index] else { return };
    let written = ScriptCall { tool: logged.tool.clone(), arguments: logged.arguments.clone(), is_uncertain: false };
    let unknown =
        script.calls.iter().position(|call| call.written.tool == logged.tool && !call.written.is_spelled_out());
    script.calls.insert(unknown.unwrap_or(script.calls.len()), CallInScript { written, event: Some(event) });
}
