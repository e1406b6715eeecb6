//! The command `recall`.

use crate::api::params::RecallParams;
use crate::api::results::RecallResult;
use crate::cli::args::{RecallArgs, TargetArgs};
use crate::cli::invocation::Invocation;
use crate::cli::operands::{OperandTextPurpose, Operands, is_message_id};
use crate::cli::reply::Reply;
use crate::cli::target::{Target, with_text_hint};
use crate::cli::terminal;
use crate::engine::handlers::import::Persistence;
use crate::engine::handlers::recall;
use crate::error::{Error, Result};

pub async fn recall(args: RecallArgs, invocation: &Invocation) -> Result<Reply> {
    let RecallArgs { words, address, id, query, offset, max_tokens, limit } = args;
    let text_purpose =
        if id.is_some() || query.is_some() { OperandTextPurpose::GivenByFlag } else { OperandTextPurpose::Recall };
    let operands = Operands::split(words, &address, text_purpose)?;
    let (id, query) = match operands.text {
        Some(text) if is_message_id(&text) => (Some(text), None),
        Some(text) => (None, Some(text)),
        None if text_purpose == OperandTextPurpose::GivenByFlag => (id, query),
        None => {
            let problem = "give a message id such as m41, or words to search for; --query takes any text";
            return Err(Error::invalid("WORDS", problem));
        }
    };

    let is_unnamed = address.conversation.is_none() && address.workspace.is_none();
    let target = Target::choose_for_recall(&TargetArgs { file: operands.file, address }, &invocation.engine)?;
    if let Target::Stored(key) = &target
        && is_unnamed
    {
        terminal::remark(&format!("Stored conversation \"{}\"; --session chooses an agent's session.", key.name));
    }
    let queue = match target.open(invocation, Persistence::Ephemeral).await {
        Err(error) if text_purpose == OperandTextPurpose::Recall => {
            return Err(with_text_hint(error, &target, "--query"));
        }
        opened => opened?,
    };
    let is_search = id.is_none();
    let result =
        recall::recall(queue, RecallParams { id, offset, max_tokens, query, limit, inline_images: None }).await?;
    Ok(Reply::new(&result, hit_list(&result, is_search)))
}

fn hit_list(result: &RecallResult, is_search: bool) -> String {
    if result.hits.is_empty() {
        return "Nothing was found.".to_owned();
    }
    let shown = result.hits.iter().map(|hit| match hit.next_offset {
        Some(offset) => format!("{}\n[There is more: go on with --offset {offset}]", hit.text_with_attachments()),
        None if is_search => format!("{} ({})\n  {}\n", hit.id, hit.role, hit.text.replace('\n', "\n  ")),
        None => hit.text_with_attachments(),
    });
    shown.collect::<Vec<_>>().join("\n")
}
