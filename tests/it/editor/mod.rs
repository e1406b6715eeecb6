//! What the server gives the VS Code and Neovim clients to show.

mod notices;
mod replies;
#[cfg(unix)]
mod terminals;

use serde_json::{Value, json};

use crate::support::messages::filler;
use crate::support::transcripts::{append, exchange, follower, place};
use crate::support::{Client, Sandbox, uri};

fn watch(sandbox: &Sandbox, client: &mut Client) -> Value {
    client.request("editor/watch", json!({"workspaces": [uri(&sandbox.project())]}))
}

fn editor(sandbox: &Sandbox) -> Client {
    let mut client = follower(sandbox);
    watch(sandbox, &mut client);
    client
}

fn shown(client: &mut Client, fits: impl Fn(&Value) -> bool) -> Value {
    client.notification("editor/conversation", fits)
}

fn notice(client: &mut Client, part: &str) -> Value {
    client.notification("editor/notice", |notice| notice["message"].as_str().unwrap().contains(part))
}

fn commands(notice: &Value) -> Vec<&str> {
    notice["actions"].as_array().unwrap().iter().map(|action| action["command"].as_str().unwrap()).collect()
}

/// A session of pi that is active now. Each turn has a long reply, so that a summary saves room.
struct PiSession {
    path: String,
}

impl PiSession {
    fn start(sandbox: &Sandbox, id: &str, tokens: u64) -> Self {
        let header = json!({"type": "session", "version": 3, "id": id, "cwd": sandbox.project()});
        let first = json!({"type": "message", "id": "first", "parentId": null,
            "message": {"role": "user", "content": format!("Task {id}")}});
        let place = place("pi", &sandbox.project(), id);
        let session = Self { path: sandbox.write(&place, format!("{header}\n{first}\n")) };
        session.turn(35_000);
        session.turn(tokens);
        session
    }

    fn turn(&self, tokens: u64) {
        append(&self.path, &exchange(&self.path, "Go on.", tokens - 20_000).replace("Noted.", &filler(15_000)));
        append(&self.path, &exchange(&self.path, "Good.", tokens));
    }
}
