//! Finding an agent in an editor's terminal, and restarting it there. A shell script with the agent's name plays it.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{PiSession, editor, shown};
use crate::support::transcripts::{LONG_SIZE, install, install_long};
use crate::support::{Client, Sandbox};

/// A shell that reads commands, as in a terminal, and has started `program`.
struct Terminal(Child);

impl Terminal {
    fn running(sandbox: &Sandbox, program: &str) -> Self {
        let script = sandbox.write(&format!("bin/{program}"), "#!/bin/sh\necho started\nread -r line\n");
        std::fs::set_permissions(&script, std::fs::Permissions::from_mode(0o700)).unwrap();
        let mut shell = sandbox.program("/bin/sh").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        writeln!(shell.stdin.as_mut().unwrap(), "{script}; echo ended").unwrap();
        let mut terminal = Self(shell);
        assert_eq!(terminal.line(), "started\n");
        terminal
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        BufReader::with_capacity(1, self.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // The script and the shell both end with their input.
        let _ = self.0.wait();
    }
}

fn conversation_in(client: &mut Client, terminal: &Terminal) -> Value {
    let agents = client.request("editor/terminals", json!({"terminals": [terminal.0.id()]}))["agents"].take();
    assert_eq!(agents[0]["terminal"], terminal.0.id(), "{agents}");
    agents[0]["conversation"].clone()
}

#[test]
fn each_terminal_has_its_own_agents_conversation() {
    let sandbox = Sandbox::new();
    let (pi, claude) = (Terminal::running(&sandbox, "pi"), Terminal::running(&sandbox, "claude"));
    let mut client = editor(&sandbox);
    assert_eq!(conversation_in(&mut client, &pi), Value::Null);
    PiSession::start(&sandbox, "one", 40_000);
    install(&sandbox, "claude-parallel");
    shown(&mut client, |usage| usage["source"] == "pi");
    let claudes = shown(&mut client, |usage| usage["source"] == "claude-code")["conversation"].take();
    assert_eq!([conversation_in(&mut client, &pi), conversation_in(&mut client, &claude)], [json!("pi:one"), claudes]);

    let other = Terminal::running(&sandbox, "other");
    assert_eq!(client.request("editor/terminals", json!({"terminals": [other.0.id()]}))["agents"], json!([]));
}

#[test]
fn an_agent_that_can_resume_by_itself_is_left_running() {
    let sandbox = Sandbox::new();
    let terminal = Terminal::running(&sandbox, "claude");
    install_long(&sandbox, "claude-parallel");
    let mut client = editor(&sandbox);
    let conversation = shown(&mut client, |usage| usage["usedTokens"] == LONG_SIZE)["conversation"].take();
    client.request("compaction/run", json!({"conversation": conversation, "keepRecentTokens": 0}));
    let resumed =
        client.request("editor/resume", json!({"conversation": conversation, "terminals": [terminal.0.id()]}));
    assert_eq!([&resumed["next"], &resumed["terminal"]], [&json!("pasteInput"), &json!(terminal.0.id())]);
    assert_eq!(conversation_in(&mut client, &terminal), conversation);
}

#[test]
fn resuming_ends_the_agent_only_in_a_terminal_of_the_editor_and_only_for_a_fork_that_waits() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::running(&sandbox, "pi");
    PiSession::start(&sandbox, "one", 40_000);
    let mut client = editor(&sandbox);
    shown(&mut client, |usage| usage["usedTokens"] == 40_000);
    let in_terminal = json!({"conversation": "pi:one", "terminals": [terminal.0.id()]});
    assert_eq!(client.error("editor/resume", in_terminal.clone())["data"]["kind"], "staleFork");

    client.request("compaction/run", json!({"conversation": "pi:one"}));
    assert_eq!(client.request("editor/resume", json!({"conversation": "pi:one"}))["next"], "newTerminal");
    super::notice(&mut client, "If the earlier pi still runs, quit it.");
    assert_eq!(conversation_in(&mut client, &terminal), "pi:one");

    let resumed = client.request("editor/resume", in_terminal);
    assert_eq!([&resumed["next"], &resumed["terminal"]], [&json!("typeCommand"), &json!(terminal.0.id())]);
    assert!(resumed["commandLine"].as_str().unwrap().contains(" && pi --session "), "{resumed}");
    assert_eq!(terminal.line(), "ended\n");
}
