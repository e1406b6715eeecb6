//! What a script printed. The model chooses that, so it may or may not show how each call ended.

use serde_json::Value;

use super::wrapper;
use crate::actions::{self, Outcome, RawResult, Reply};
use crate::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ScriptState<'a> {
    Completed,
    /// It threw this error.
    Failed(&'a str),
    /// It goes on in the cell with this id.
    Running(&'a str),
    Interrupted,
}

/// The state that a result of `exec` or `wait` gives, and what the script printed since the result before.
pub fn read(result: &str) -> Option<(ScriptState<'_>, &str)> {
    let status = result.strip_prefix("Script ")?.lines().next()?;
    let printed = result.split_once("\nOutput:\n").map_or("", |(_, printed)| printed);
    let printed = printed.strip_prefix('\n').unwrap_or(printed);
    match (status, status.strip_prefix("running with cell ID ")) {
        (_, Some(cell)) => Some((ScriptState::Running(cell), printed)),
        ("completed", _) => Some((ScriptState::Completed, printed)),
        ("failed", _) => {
            let (printed, error) = printed.rsplit_once("Script error:\n").unwrap_or(("", printed));
            Some((ScriptState::Failed(error), printed))
        }
        ("terminated", _) => Some((ScriptState::Interrupted, printed)),
        _ => None,
    }
}

/// The texts that the script printed, one by one. The view of a result has them only joined.
pub fn pieces(result: RawResult) -> Vec<String> {
    let item = result.message.message.value();
    let blocks = item["output"].as_array().into_iter().flatten().skip(1);
    let texts = blocks.filter_map(|block| block["text"].as_str());
    texts.filter(|text| !text.starts_with("Script error:")).map(str::to_owned).collect()
}

/// The replies of commands that the script printed whole, as JSON.
pub fn command_replies(printed: &str) -> Vec<Reply<'static>> {
    fn collect(value: &Value, replies: &mut Vec<Reply<'static>>) {
        match (wrapper::object_reply(value), value) {
            (Some(reply), _) => replies.push(reply),
            (None, Value::Array(items)) => items.iter().for_each(|item| collect(item, replies)),
            (None, Value::Object(fields)) => fields.values().for_each(|field| collect(field, replies)),
            (None, _) => {}
        }
    }
    let mut replies = Vec::new();
    let printed = wrapper::without_truncation_notice(printed);
    for value in serde_json::Deserializer::from_str(printed).into_iter::<Value>().map_while(Result::ok) {
        collect(&value, &mut replies);
    }
    replies
}

/// The outcome of a command, where the script printed its exit code in words of its own, such as `exit=1`.
pub fn stated_outcome(printed: &str) -> Outcome<'static> {
    let first_line = text::head(printed, 200).lines().next();
    let last_line = text::tail(printed.trim_end(), 200).lines().next_back();
    let exit_code = |line: &str| {
        let line = line.to_ascii_lowercase();
        let after_label = line.split_once("exit")?.1.trim_start_matches(['_', ' ']).trim_start_matches("code");
        let code = after_label.trim_start_matches(['"', '=', ':', ' ']);
        code.split(|c: char| !c.is_ascii_digit() && c != '-').next()?.parse().ok()
    };
    match first_line.into_iter().chain(last_line).find_map(exit_code) {
        Some(code) => Reply::exited(code, "").outcome,
        None => Outcome::Unknown,
    }
}

/// True if the script failed, or printed what looks like the failure of a command.
pub fn shows_failure(result: &str) -> bool {
    match read(result) {
        Some((ScriptState::Failed(_), _)) => true,
        Some((_, printed)) => {
            let mut exit_codes = printed.split("\"exit_code\":").skip(1).map(str::trim_start);
            exit_codes.any(|code| code.starts_with(|c| matches!(c, '1'..='9' | '-')))
                || matches!(stated_outcome(printed), Outcome::Failed { .. })
                || actions::states_failure(printed)
        }
        None => false,
    }
}
