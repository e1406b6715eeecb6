//! Section 5, and the end of section 8: the work in order, turn by turn.

use super::calls;
use crate::actions::{ActionKind, Outcome};
use crate::summary::draft::{Draft, Entry};
use crate::summary::excerpt::{self, Style};
use crate::summary::facts::{self, ClassifiedAction, Event, Facts, Step};
use crate::summary::weights::EntryKind;

/// A shorter message of the user may be only an answer to the reply before it.
const SHORT_ANSWER_BYTES: usize = 120;
/// A longer remark between calls is a report in its own right.
const LONG_REMARK_BYTES: usize = 900;
/// A shorter one announces the next step, in whatever language.
const SHORT_REMARK_BYTES: usize = 70;
/// How far ahead to look for a later run of the same command.
const LOOK_AHEAD_CALLS: usize = 60;

pub fn write_earlier<'a>(facts: &'a Facts<'a>, draft: &mut Draft<'a>) {
    let timeline = facts.timeline;
    for summary in &facts.earlier_summaries {
        let kind = if summary.is_only_record { EntryKind::OnlyRecord } else { EntryKind::EarlierSummary };
        let ids = if summary.is_ours { ", whose ids are those of another file" } else { "" };
        let entry =
            Entry::new(kind, timeline.age_of(summary.id), format!("From an earlier summary ({}){ids}", summary.id));
        draft.add(entry.quote(Style::Prose, summary.text));
    }
    for index in 0..timeline.turns.len() - usize::from(timeline.current_turn().is_some()) {
        write_turn(facts, index, draft);
    }
}

pub fn write_turn<'a>(facts: &'a Facts<'a>, index: usize, draft: &mut Draft<'a>) {
    let turns = &facts.timeline.turns;
    let turn = &turns[index];
    let opening = turn.request.and_then(|request| {
        let is_answer = index > 0 && ends_with_proposal(facts, index - 1);
        let kind = if is_answer { EntryKind::Proposal } else { EntryKind::TurnOpening };
        draft.add(Entry::new(kind, request.age, format!("User ({})", request.id)).quote(Style::Opening, request.text))
    });
    let is_plain_edit = |step: &Step| match step.event {
        Event::Call(index) => is_plain_edit(&facts.timeline.calls[index]),
        _ => false,
    };
    let is_under_way = index + 1 == turns.len() && turn.report().is_none();
    let last_remark =
        turn.steps.iter().rfind(|step| is_under_way && matches!(step.event, Event::Remark(_))).map(|step| step.id);
    let chosen_option =
        turn.report().and_then(|report| excerpt::chosen_option(report.text, brief_answer(facts, index)?));
    let mut previous_call: Option<&ClassifiedAction> = None;
    // Without a closing report, a turn's first words are the only answer to the user.
    let mut awaits_explanation = index > 0 && turn.report().is_none();
    for steps in turn.steps.chunk_by(|a, b| is_plain_edit(a) && is_plain_edit(b)) {
        let (first, step) = (steps[0], steps[steps.len() - 1]);
        let said = |kind, text| {
            let style = if matches!(kind, EntryKind::Proposal | EntryKind::LatestReport | EntryKind::BasisOfWork) {
                Style::Proposal { chosen_option }
            } else {
                Style::Prose
            };
            let entry = Entry::new(kind, step.age, format!("- {} Assistant", step.id));
            // A remark such as "line 63 is wrong" does not name the file that it is about.
            match previous_call.map(|call| &call.action.kind) {
                Some(ActionKind::Read { path, .. }) if matches!(kind, EntryKind::Finding | EntryKind::Remark) => entry
                    .words(", after reading ")
                    .code(path.rsplit(['/', '\\']).next().unwrap_or(path))
                    .quote(style, text),
                _ => entry.quote(style, text),
            }
        };
        match (first.event, step.event) {
            (Event::Call(first), Event::Call(last)) if is_plain_edit(&step) => {
                let names = Facts::names_changed_by(&facts.timeline.calls[first..=last]);
                draft.add(
                    Entry::new(EntryKind::EditStep, step.age, format!("- {} changed ", step.id))
                        .code(names)
                        .under(opening),
                );
            }
            (_, Event::Call(call)) => {
                for entry in tell_call(facts, call) {
                    draft.add(entry.under(opening));
                }
            }
            (_, Event::Remark(text)) if Some(step.id) == last_remark => {
                // What it announces is the next step, so no sentence of it counts as noise.
                draft.add(said(EntryKind::LatestReport, "").quote(Style::Message, text).under(opening));
            }
            (_, Event::Remark(text)) => _ = draft.add(said(remark_kind(text, awaits_explanation), text).under(opening)),
            (_, Event::Report(text)) => _ = draft.add(said(report_kind(facts, index, &step), text).under(opening)),
        }
        (previous_call, awaits_explanation) = match step.event {
            Event::Call(index) => {
                let failed = facts.failures.iter().any(|failure| failure.last == index);
                (Some(&facts.timeline.calls[index]), failed || (awaits_explanation && previous_call.is_some()))
            }
            Event::Remark(text) => (previous_call, awaits_explanation && excerpt::only_announces(text)),
            Event::Report(_) => (None, false),
        };
    }
}

fn is_plain_edit(call: &ClassifiedAction) -> bool {
    call.programs.is_empty() && !call.action.changes().is_empty()
}

/// The user's next message after the turn, if it is short.
fn brief_answer<'a>(facts: &Facts<'a>, index: usize) -> Option<&'a str> {
    let answer = facts.timeline.turns.get(index + 1)?.request?.text;
    (answer.len() < SHORT_ANSWER_BYTES).then_some(answer)
}

fn ends_with_proposal(facts: &Facts, index: usize) -> bool {
    let (Some(report), Some(answer)) = (facts.timeline.turns[index].report(), brief_answer(facts, index)) else {
        return false;
    };
    excerpt::closing_questions(report.text).next().is_some() || excerpt::chosen_option(report.text, answer).is_some()
}

fn report_kind(facts: &Facts, index: usize, step: &Step) -> EntryKind {
    let turns = &facts.timeline.turns;
    if turns[index].report().is_none_or(|report| report.id != step.id) {
        EntryKind::Report
    } else if turns[index + 1..].iter().all(|turn| turn.report().is_none()) {
        if brief_answer(facts, index).is_some() && facts.plan.is_none() {
            EntryKind::BasisOfWork
        } else {
            EntryKind::LatestReport
        }
    } else if ends_with_proposal(facts, index) {
        EntryKind::Proposal
    } else if facts.timeline.changes_files(&turns[index]) {
        EntryKind::WorkReport
    } else {
        EntryKind::Report
    }
}

fn remark_kind(text: &str, is_awaited_explanation: bool) -> EntryKind {
    let introduces = text.len() < 2 * SHORT_REMARK_BYTES && text.trim_end().ends_with([':', '：']);
    if text.len() > LONG_REMARK_BYTES {
        EntryKind::Report
    } else if excerpt::only_announces(text) {
        EntryKind::Announcement
    } else if is_awaited_explanation {
        EntryKind::Explanation
    } else if excerpt::concludes(text) {
        EntryKind::Finding
    } else if text.len() < SHORT_REMARK_BYTES || introduces {
        EntryKind::Announcement
    } else {
        EntryKind::Remark
    }
}

fn tell_call<'a>(facts: &'a Facts<'a>, index: usize) -> Vec<Entry<'a>> {
    let call = &facts.timeline.calls[index];
    let (action, id) = (&call.action, call.id());
    let start = |kind| Entry::new(kind, call.age, format!("- {id} "));
    let told = |kind| calls::outcome(calls::name(start(kind), call, facts), call);
    let entry = match (&action.kind, &action.outcome) {
        (_, Outcome::Refused { feedback: Some(feedback) }) => {
            told(EntryKind::Answer).words(". The user said").quote(Style::Message, &**feedback)
        }
        (_, Outcome::Refused { feedback: None }) => told(EntryKind::PastFailure),
        (ActionKind::Questions(questions), _) => {
            let asked = questions.iter().map(|question| {
                let entry = start(EntryKind::Answer).words("Assistant asked ").code(&*question.text);
                match &question.answer {
                    Some(answer) => entry.words(" The user answered").quote(Style::Message, &**answer),
                    None => entry.words(" The log shows no answer."),
                }
            });
            return asked.collect();
        }
        (ActionKind::Plan { .. }, _) if facts.plan.as_ref().is_some_and(|plan| plan.call.id() == id) => {
            start(EntryKind::Commit).words("The user approved the plan in section 1.")
        }
        (ActionKind::Plan { text, .. }, outcome) => {
            let approval = if *outcome == Outcome::Succeeded { "approved" } else { "with no approval seen" };
            start(EntryKind::EarlierPlan).words(format!("Assistant's plan, {approval}")).quote(Style::Prose, &**text)
        }
        (ActionKind::TaskList(_) | ActionKind::Skill { .. }, _) => return Vec::new(),
        _ if facts.failures.iter().any(|failure| failure.last == index) => {
            start(EntryKind::EditStep).words("failed (section 4)")
        }
        _ if facts.latest_checks.iter().any(|check| std::ptr::eq(*check, call)) => return Vec::new(),
        (ActionKind::Other { .. }, Outcome::Failed { .. }) => calls::output(told(EntryKind::PastFailure), call, facts),
        (ActionKind::Subagent { .. }, Outcome::Succeeded) => told(EntryKind::SubagentReport)
            .words(" reported")
            .quote(Style::Prose, &*action.output)
            .relative_to(&facts.root.0),
        (ActionKind::Read { .. }, Outcome::Succeeded) if is_read_worth_quoting(call, facts) => {
            told(EntryKind::Read).quote(Style::Code, action.file_text().unwrap_or_default())
        }
        (ActionKind::Read { .. }, Outcome::Succeeded) => return Vec::new(),
        _ => match facts::commit_line(call) {
            Some(line) if !call.failed() => {
                let pushes =
                    call.programs.iter().any(|words| words.starts_with(&["git".to_owned(), "push".to_owned()]));
                let words = if pushes && call.shows_exit_status() { "committed and pushed" } else { "committed" };
                start(EntryKind::Commit).words(words).quote(Style::Opening, line)
            }
            _ if is_superseded(facts, index) && !facts.focus.names(&action.output) => return Vec::new(),
            _ if call.failed() && !call.programs.is_empty() => {
                calls::output(told(EntryKind::Run).briefly(), call, facts)
            }
            _ if shows_repository(call) => calls::output(told(EntryKind::RepositoryLookup), call, facts),
            _ if call.programs.is_empty() && !is_rare_tool(call, facts) => {
                calls::output(told(EntryKind::Lookup), call, facts)
            }
            _ => calls::output(told(EntryKind::Run), call, facts),
        },
    };
    vec![entry]
}

fn shows_repository(call: &ClassifiedAction) -> bool {
    let verbs = ["git log", "git status", "git branch", "git merge", "git pull", "git rebase", "git push"];
    !call.runs_program() && call.command().is_some_and(|command| verbs.iter().any(|verb| command.line.contains(verb)))
}

/// A tool that is used once or twice usually acts, such as by filing an issue, and its result names what it made.
fn is_rare_tool(call: &ClassifiedAction, facts: &Facts) -> bool {
    let mut uses = facts.timeline.calls.iter().filter(|other| other.action.tool == call.action.tool);
    matches!(call.action.kind, ActionKind::Other { .. }) && uses.nth(2).is_none()
}

/// The agent can read a file again, so only its last reads are quoted, and none whose text has changed since.
fn is_read_worth_quoting(call: &ClassifiedAction, facts: &Facts) -> bool {
    const LATEST_STEPS: usize = 6;
    let ActionKind::Read { path, .. } = &call.action.kind else { return false };
    let path = facts.root.relative(path);
    (call.age < LATEST_STEPS || facts.focus.names(&call.action.output))
        && !facts.changed_files.iter().any(|file| file.path == path && file.last.age < call.age)
}

/// True if it went well, and the same command ran again later.
fn is_superseded(facts: &Facts, index: usize) -> bool {
    let call = &facts.timeline.calls[index];
    let mut later = facts.timeline.calls[index + 1..].iter().take(LOOK_AHEAD_CALLS);
    call.ended_without_error() && call.command().is_some() && later.any(|later| later.repeats(call))
}
