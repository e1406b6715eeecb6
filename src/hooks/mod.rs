//! The front end for adapters inside a running agent: one request on standard input, one reply on
//! standard output.

mod wait;

use std::io::Read;

use crate::conversation::ConversationSource;
use crate::engine::{Engine, inside_agent};
use crate::error::{Error, ErrorKind, Result};
use crate::{agents, json};

/// An input names a session and holds at most a summary, so this is far more than any needs.
const MOST_INPUT_BYTES: u64 = 64 << 20;

/// Returns what to print, which is nothing for an event that needs nothing from us.
pub async fn answer(engine: &Engine, agent_name: &str, event: &str, input: impl Read) -> Result<String> {
    let source = ConversationSource::from_name(agent_name);
    let agent = agents::find_agent(&source).ok_or_else(|| Error::invalid("AGENT", "this release does not know it"))?;
    let mut bytes = Vec::new();
    let read = input.take(MOST_INPUT_BYTES + 1).read_to_end(&mut bytes);
    if read.map_err(|error| ErrorKind::Unreadable.error(format!("Cannot read the input: {error}.")))? as u64
        > MOST_INPUT_BYTES
    {
        return Err(
            ErrorKind::TooLarge.error(format!("The input is larger than the limit of {} MiB.", MOST_INPUT_BYTES >> 20))
        );
    }
    let input = json::parse(&bytes).map_err(|error| Error::invalid("input", error))?;
    if event == wait::EVENT {
        return Ok(json::value(&wait::wait(engine.listeners(), &source, json::typed("", input)?)?).to_string());
    }
    let protocol = agent.hook_protocol();
    let reply = async {
        match protocol.request(event, &input)? {
            Some(request) => protocol.reply(event, &input, inside_agent::answer(engine, source, request).await?),
            None => Ok(String::new()),
        }
    };
    reply.await.or_else(|error| protocol.failure_reply(event, &input, &error).ok_or(error))
}
