//! Drives the real binary, in a scratch home and a cleared environment.

mod client;
pub mod exchanges;
pub mod hooks;
pub mod messages;
pub mod rollout;
pub mod session;
pub mod stress;
pub mod transcripts;
pub mod validity;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

pub use client::{Client, framed, read_frame};

pub const BINARY: &str = env!("CARGO_BIN_EXE_compaction-ls");
pub const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/session.jsonl");

/// A user's machine: a home folder, a data folder and one project.
pub struct Sandbox {
    _folder: tempfile::TempDir,
    root: PathBuf,
    variables: Vec<(String, String)>,
}

impl Sandbox {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        for name in ["home", "project"] {
            std::fs::create_dir(root.join(name)).unwrap();
        }
        Self { _folder: folder, root, variables: Vec::new() }
    }

    pub fn with_variable(mut self, name: &str, value: &str) -> Self {
        self.variables.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    pub fn data(&self) -> PathBuf {
        self.path("data")
    }

    pub fn project(&self) -> PathBuf {
        self.path("project")
    }

    /// Writes a file, and the folders above it.
    pub fn write(&self, relative: &str, content: impl AsRef<[u8]>) -> String {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// A program in this sandbox's environment.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("HOME", self.home()).env("COMPACTION_LS_HOME", self.data()).current_dir(self.project());
        command.envs(self.variables.iter().cloned());
        command
    }

    pub fn command(&self) -> Command {
        self.program(BINARY)
    }

    /// The binary, started by a shell that first runs `preparation`.
    pub fn command_after(&self, preparation: &str) -> Command {
        let mut command = self.program("/bin/sh");
        command.args(["-c", &format!("{preparation} && exec \"$0\" \"$@\""), BINARY]);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.run_with_input(arguments, b"")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Output {
        let mut child = self
            .command()
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut pipe = child.stdin.take().unwrap();
        std::thread::scope(|scope| {
            scope.spawn(move || pipe.write_all(input));
            child.wait_with_output().unwrap()
        })
    }

    /// The standard output of a command that must succeed.
    pub fn text(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The result of a command that must succeed, with `--json`.
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.text(&[arguments, &["--json"]].concat())).unwrap()
    }

    /// The standard error of a command that must fail, and not by a crash.
    pub fn failure(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(matches!(output.status.code(), Some(1 | 2)), "{arguments:?}: {:?}", output.status);
        String::from_utf8(output.stderr).unwrap()
    }

    /// An initialised server for the project.
    pub fn server(&self) -> Client {
        self.server_with(json!({}))
    }

    pub fn server_with(&self, settings: Value) -> Client {
        let mut client = Client::spawn(self.command());
        client.initialize(&self.project(), settings);
        client
    }
}

pub fn uri(path: &Path) -> String {
    url::Url::from_file_path(path).unwrap().into()
}

/// A file of real transcripts. A test that needs one is marked as ignored, and `tests/run` includes
/// it where `COMPACTION_LS_CORPUS` names their folder.
pub fn corpus(name: &str) -> String {
    let folder = std::env::var("COMPACTION_LS_CORPUS").expect("COMPACTION_LS_CORPUS names a folder");
    std::path::absolute(Path::new(&folder).join(name)).unwrap().to_str().unwrap().to_owned()
}

/// The text under a summary's numbered heading.
pub fn section(summary: &Value, number: usize) -> String {
    let (_, rest) = summary.as_str().unwrap().split_once(&format!("\n## {number}. ")).unwrap();
    rest.split("\n## ").next().unwrap().split_once('\n').unwrap().1.trim().to_owned()
}

pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is no count"))
}

/// Counted by another tokenizer than the product's.
pub fn tokens(text: &str) -> u64 {
    bpe_openai::o200k_base().count(text) as u64
}
