//! What the user is told about a request that they asked for.

use serde_json::{Value, json};

use crate::api::editor::{ClientCommand, Notice, NoticeKind};
use crate::api::usage::Usage;
use crate::text::grouped;

/// The engine words its messages for programs. These are the same things in the words of the screen.
const SCREEN_WORDS: &[(&str, &str)] = &[
    ("`compaction/history` lists the compactions.", "The list of earlier summaries shows those that can."),
    (" `conversation/update` lists the pins.", " It may have been removed already."),
    ("; or search with `query`", ", and other text is searched for"),
    ("; leave `body` out to apply the preview as it is", "; write one, or discard the preview"),
    ("Make one with `preview: true`.", "Make a new one."),
    (" Import it without `follow`.", ""),
    ("lower `keepRecentTokens`", "lower keepRecentTokens in the settings"),
    ("lower `ageSecs`", "lower microcompactAgeSecs in the settings"),
    ("name them in `tools`", "add them to microcompactTools in the settings"),
];

fn in_screen_words(message: &str) -> String {
    SCREEN_WORDS.iter().fold(message.to_owned(), |message, (protocol, screen)| message.replace(protocol, screen))
}

/// The name of a wrong field is left out, since the user typed into no field.
pub fn error_for_user(message: &str, names_field: bool) -> String {
    let Some((_, problem)) = message.split_once(": ").filter(|_| names_field) else { return in_screen_words(message) };
    let problem = in_screen_words(problem);
    let mut letters = problem.trim_end_matches('.').chars();
    let first: String = letters.next().into_iter().flat_map(char::to_uppercase).collect();
    format!("{first}{}.", letters.as_str())
}

/// `usage` is the conversation's after the request.
pub fn notices_of_reply(method: &str, params: &Value, result: &Value, usage: &Usage) -> Vec<Notice> {
    let confirmation = match method {
        "compaction/run" | "compaction/apply" | "compaction/microcompact" | "compaction/undo" => {
            return notices_of_rewrite(params, result, usage);
        }
        "conversation/pin" => "Pinned for every later summary.".to_owned(),
        "conversation/unpin" => "Unpinned.".to_owned(),
        "conversation/delete" => "Deleted.".to_owned(),
        "conversation/update" if params.get("phase").is_some() => {
            format!("The phase is {}.", usage.phase.name().replace('_', " "))
        }
        "conversation/update" if params.get("contextWindow").is_some() => {
            format!("The window is {} tokens.", grouped(usage.context_window))
        }
        "conversation/discardFork" if result["discarded"] == true => match result["warnings"][0].as_str() {
            Some(warning) => return vec![Notice::new(NoticeKind::Warning, warning)],
            None => "The fork is discarded.".to_owned(),
        },
        "conversation/discardFork" => "No fork is waiting.".to_owned(),
        "agent/cancelRequest" => result["message"].as_str().unwrap_or_default().to_owned(),
        _ => return Vec::new(),
    };
    vec![Notice::new(NoticeKind::Confirmation, confirmation)]
}

fn notices_of_rewrite(params: &Value, result: &Value, usage: &Usage) -> Vec<Notice> {
    let warnings = result["warnings"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let warn = |warning: &str| {
        let notice = Notice::new(NoticeKind::Warning, in_screen_words(warning));
        // Settings steer a summary. The button also makes an editor show the whole notice, and not only its start.
        if result.get("summary").is_some() {
            notice.action("Open Settings", ClientCommand::OpenSettings)
        } else {
            notice
        }
    };
    let mut notices: Vec<Notice> = warnings.map(warn).collect();
    if let Some(message) = result["message"].as_str()
        && result["status"] != "preview"
    {
        notices.push(with_next_steps(Notice::new(NoticeKind::Info, in_screen_words(message)), params, result, usage));
    }
    notices
}

fn with_next_steps(mut notice: Notice, params: &Value, result: &Value, usage: &Usage) -> Notice {
    if result["exceedsWindow"] == true {
        let forced = json!({"compactionId": params["compactionId"], "force": true});
        return Notice { kind: NoticeKind::Question, ..notice }.action_with("Undo Anyway", ClientCommand::Undo, forced);
    }
    if result["status"] == "queued" {
        return notice.action("Cancel", ClientCommand::Cancel);
    }
    if let Some(fork) = &usage.pending_fork {
        if result["status"] == "skipped" {
            notice.message.push_str(" A fork is already waiting.");
        }
        for loss in fork.losses.iter().filter(|loss| !result["warnings"].to_string().contains(loss.as_str())) {
            if !notice.message.contains(loss.as_str()) {
                notice.message = format!("{} {loss}", notice.message);
            }
        }
        return notice
            .action("Resume in Terminal", ClientCommand::Resume)
            .action("Copy Command", ClientCommand::Copy)
            .action("Discard Fork", ClientCommand::Cancel);
    }
    // The buttons name their compaction, because they may be pressed after a later one.
    let Some(id) = result["compactionId"].as_str() else { return notice };
    if result.get("summary").is_some() {
        notice = notice.action_with("Show Summary", ClientCommand::ShowSummary, json!({"compactionId": id}));
    }
    notice.action_with("Undo", ClientCommand::Undo, json!({"compactionId": id}))
}
