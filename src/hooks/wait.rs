//! The event `wait`, by which an adapter learns that a client has a request for its session.

use std::io::Write;
use std::time::{Duration, Instant};

use crate::api::hooks::{WaitHookParams, WaitHookReply};
use crate::conversation::ConversationSource;
use crate::engine::handlers::import;
use crate::error::Result;
use crate::store::{Listener, Listeners, SessionFileStem, adapter_tag};

pub const EVENT: &str = "wait";
/// Some agents limit how long a process may run. Starting anew also picks up a new release.
const LONGEST_WAIT: Duration = Duration::from_secs(5 * 60);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const POLLS_PER_AGENT_CHECK: u32 = 10;

/// Blocks. It opens neither the store nor the transcript, so a waiting process costs next to nothing.
pub fn wait(listeners: &Listeners, source: &ConversationSource, params: WaitHookParams) -> Result<WaitHookReply> {
    let session = SessionFileStem::new(source.name(), &import::session_name(source, &params.session_id));
    let listener = Listener { session, adapter: adapter_tag(&params.adapter_id), pid: params.pid.or_else(parent_pid) };
    let registration = listeners.register(&listener)?;
    let started = Instant::now();
    for poll in 1.. {
        if registration.is_superseded() || (poll % POLLS_PER_AGENT_CHECK == 0 && !is_agent_reading()) {
            break;
        }
        let request_id =
            listeners.signalled(&listener.session).filter(|id| Some(id) != params.seen_request_id.as_ref());
        if request_id.is_some() || started.elapsed() > LONGEST_WAIT {
            registration.expect_next_listener();
            return Ok(WaitHookReply { request_id, superseded: false });
        }
        std::thread::sleep(POLL_INTERVAL);
    }
    registration.remove();
    Ok(WaitHookReply { request_id: None, superseded: true })
}

/// Writing fails once the agent is gone, however it ended. JSON allows spaces before the reply.
fn is_agent_reading() -> bool {
    let mut output = std::io::stdout();
    output.write_all(b" ").and_then(|()| output.flush()).is_ok()
}

fn parent_pid() -> Option<u32> {
    cfg_select! {
        unix => Some(std::os::unix::process::parent_id()),
        _ => None,
    }
}
