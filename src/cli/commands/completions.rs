//! The command `completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::cli::args::Cli;

pub fn script(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), env!("CARGO_PKG_NAME"), &mut script);
    // For bash, clap_complete spells a name with a hyphen in two ways, and then completes no flag.
    String::from_utf8_lossy(&script).replace("compaction__subcmd__ls", "compaction__ls")
}
