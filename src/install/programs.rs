//! Asks a program for its version.

use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use semver::Version;
use wait_timeout::ChildExt;

/// An agent that runs on Node needs a few seconds to start on a busy machine.
const TIMEOUT: Duration = Duration::from_secs(15);

pub fn version_of(program: &Path) -> io::Result<Version> {
    // A pipe would stay open for as long as any process lives that the program started.
    let mut output = tempfile::tempfile()?;
    let mut command = Command::new(program);
    command.arg("--version").stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output.try_clone()?);
    let mut child = command.spawn()?;
    let Some(status) = child.wait_timeout(TIMEOUT)? else {
        child.kill()?;
        child.wait()?;
        return Err(io::Error::other(format!("no answer in {} seconds", TIMEOUT.as_secs())));
    };
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    let mut text = String::new();
    output.rewind()?;
    output.read_to_string(&mut text)?;
    let version = text.split_whitespace().find_map(|word| Version::parse(word.trim_start_matches('v')).ok());
    version.ok_or_else(|| io::Error::other("it printed no version"))
}
