//! What code puts around the nine sections: an introduction, the user's additions, pins and goal.

use std::fmt::Write;

use super::edits;
use super::sections::Sections;
use crate::conversation::{
    Goal, MODEL_PINS_HEADING, MessageId, PINS_HEADING, Phase, Pin, RECALL_HEADING, UserEdits, WORKFLOW_HEADING,
    Workflow,
};
use crate::format::SUMMARY_TITLE;
use crate::secrets;

const ADDED_HEADING: &str = "## Added by the user";

/// The part of a summary that a person may edit.
pub fn body(through: MessageId, user_edits: &UserEdits, mut sections: Sections) -> String {
    edits::repeat_deletions(&mut sections, &user_edits.deletions);
    let mut body = format!(
        "{SUMMARY_TITLE}\nThis replaces the messages up to {through}; any of them can be recalled by its id. It is a record, \
         not a new request. Messages after it are newer and take precedence.\n\n"
    );
    if let Some(added) = added_by_user(user_edits) {
        let _ = writeln!(body, "{added}\n");
    }
    body + &sections.render()
}

/// The section of the lines that the user wrote into earlier summaries.
pub(super) fn added_by_user(UserEdits { added, .. }: &UserEdits) -> Option<String> {
    if added.is_empty() { None } else { Some(format!("{ADDED_HEADING}\n{}", added.join("\n"))) }
}

/// The whole text that enters the context.
pub fn summary(body: &str, pins: &[Pin], workflow: &Workflow) -> String {
    let mut summary = body.to_owned();
    if *workflow != Workflow::default() {
        summary.push_str(&secrets::mask(&describe(workflow)));
    }
    summary + &Pin::list(pins)
}

/// A summary without what follows its sections, such as the pins, which may have changed since.
pub fn body_of(summary: &str) -> &str {
    let starts = [WORKFLOW_HEADING, MODEL_PINS_HEADING, PINS_HEADING, RECALL_HEADING.trim_end()]
        .map(|heading| summary.find(&format!("{heading}\n")));
    &summary[..starts.into_iter().flatten().min().unwrap_or(summary.len())]
}

fn describe(workflow: &Workflow) -> String {
    let mut text = WORKFLOW_HEADING.to_owned();
    if workflow.phase != Phase::Idle {
        let _ = write!(text, "\nPhase: {}", workflow.phase.name());
    }
    if let Some(path) = &workflow.goal_document {
        let _ = write!(text, "\nGoal document: {path}");
    }
    if let Some(goal) = &workflow.goal {
        describe_goal(&mut text, goal);
    }
    text
}

fn describe_goal(text: &mut String, goal: &Goal) {
    let _ = write!(text, "\nGoal: {}", goal.objective);
    if let Some(subgoal) = &goal.current_subgoal {
        let _ = write!(text, "\nCurrent subgoal: {subgoal}");
    }
    let subgoals = goal.subgoals.iter().flatten().map(|subgoal| format!("[{}] {}", subgoal.status, subgoal.title));
    let receipts = goal.receipts.iter().flatten().map(|receipt| format!("{}: {}", receipt.verdict, receipt.summary));
    let plain = |list: &Option<Vec<String>>| list.clone().unwrap_or_default();
    for (name, items) in [
        ("Success criteria", plain(&goal.success_criteria)),
        ("Constraints", plain(&goal.constraints)),
        ("Subgoals", subgoals.collect()),
        ("Evidence", plain(&goal.evidence)),
        ("Blockers", plain(&goal.blockers)),
        ("Verifier receipts", receipts.collect()),
    ] {
        if !items.is_empty() {
            let _ = write!(text, "\n{name}:\n- {}", items.join("\n- "));
        }
    }
}
