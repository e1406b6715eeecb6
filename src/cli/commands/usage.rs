//! The command `usage`.

use crate::api::params::UpdateParams;
use crate::cli::args::UsageArgs;
use crate::cli::invocation::Invocation;
use crate::cli::render;
use crate::cli::reply::Reply;
use crate::cli::target::Target;
use crate::engine::handlers::import::Persistence;
use crate::engine::handlers::workflow;
use crate::error::Result;

pub async fn usage(args: UsageArgs, invocation: &Invocation) -> Result<Reply> {
    let target = Target::choose(&args.target, &invocation.engine)?;
    let queue = args.conversation_flags.open(&target, invocation, Persistence::Ephemeral).await?;
    let usage = queue.call(|open| Ok(open.usage())).await?;
    let text = if args.line {
        let pins = queue.call(|open| workflow::update(open, UpdateParams::default())).await?.pins;
        render::meter::line(&usage, pins.len())
    } else if matches!(target, Target::Session(_)) {
        // The line that names the session has shown the title.
        render::meter::details(&usage)
    } else {
        format!("{}\n{}", usage.title, render::meter::details(&usage))
    };
    let text = match &usage.continued_in {
        Some(fork) if !args.line => {
            format!("{text}\nThe work went on in the fork {fork}; `resume` prints its command.")
        }
        _ => text,
    };
    Ok(Reply::new(&usage, text))
}
