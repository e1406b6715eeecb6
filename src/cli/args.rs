//! The command line's grammar.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand};

use super::setting_flags::SettingFlags;
use super::token_count;
use crate::conversation::Phase;
use crate::format::Format;
use crate::install;

/// A context manager for LLM conversations: a usage meter, and compaction that loses nothing.
///
/// Start with `compaction-ls install`, or with `compaction-ls usage` in a project's folder. Without a command, and
/// not on a terminal, it speaks LSP on standard input and output.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Speak LSP on standard input and output, even on a terminal
    #[arg(long)]
    pub stdio: bool,
    /// Print the protocol's result as JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The folder for data and config.toml [default: $COMPACTION_LS_HOME, or the platform's folders]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// The file of settings [default: config.toml in the --home folder, or in the platform's]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum SetupCommand {
    /// Put compaction-ls into a coding agent
    Install {
        /// The agent [default: each one that is found]
        #[arg(value_parser = PossibleValuesParser::new(install::installable_agent_names()))]
        agent: Option<String>,
    },
    /// Take it out again; pins and history stay
    Uninstall {
        /// The agent [default: all]
        #[arg(value_parser = PossibleValuesParser::new(install::installable_agent_names()))]
        agent: Option<String>,
    },
    /// Say for each agent whether compaction-ls is active in it and, if not, why
    Doctor,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Setup(SetupCommand),
    #[command(flatten)]
    Engine(Box<EngineCommand>),
    /// Offer the tools recall and pin to an MCP client, on standard input and output
    Mcp {
        /// For calls that name no session: a session's id or its transcript [default: the caller's, or the latest here]
        #[arg(long, value_name = "ID|FILE")]
        session: Option<String>,
    },
}

/// The commands that need the engine.
#[derive(Subcommand)]
pub enum EngineCommand {
    /// Show how full a context is
    Usage(UsageArgs),
    /// Replace old history by a summary
    Compact(CompactArgs),
    /// Clear old tool results
    Microcompact(MicrocompactArgs),
    /// Apply a preview, as it is or edited
    Apply(ApplyArgs),
    /// Print an earlier message by its id, or search them all
    Recall(RecallArgs),
    /// Take back the last compaction
    Undo {
        #[command(flatten)]
        target: TargetArgs,
        /// Go back to before this compaction
        #[arg(long, value_name = "ID")]
        compaction_id: Option<String>,
        /// Take it back in the running agent, where that is possible [default, unless a FILE is given]
        #[arg(long)]
        in_agent: bool,
        /// Go back even if the earlier context does not fit the window
        #[arg(long)]
        force: bool,
    },
    /// Print the command that resumes the pending fork, or the fork in which the work went on
    Resume(TargetArgs),
    /// Give up the pending fork, and remove its file
    DiscardFork(TargetArgs),
    /// Cancel a request that waits for the running agent
    Cancel(TargetArgs),
    /// List a conversation's compactions with their summaries
    History {
        #[command(flatten)]
        target: TargetArgs,
        /// Also those that were undone
        #[arg(long)]
        include_undone: bool,
    },
    /// Keep a text in every later summary; without a text, list the pins
    Pin(PinArgs),
    /// Remove a pin
    Unpin(UnpinArgs),
    /// List this folder's sessions, and the stored conversations with their sizes
    List {
        /// Show at most this many sessions
        #[arg(long, default_value_t = 10, value_name = "SESSIONS")]
        limit: usize,
        /// Show every session of a chain of forks
        #[arg(long)]
        include_forks: bool,
        /// Only those of this folder
        #[arg(long, value_name = "DIR")]
        workspace: Option<String>,
    },
    /// Print a workspace's memory notes, to start a new conversation with them
    Memory {
        /// The workspace's folder [default: the current one]
        #[arg(long, value_name = "DIR")]
        workspace: Option<String>,
    },
    /// Copy a file's conversation into the store
    Import(TargetArgs),
    /// Write a conversation's context as a new file
    Export {
        #[command(flatten)]
        target: TargetArgs,
        /// Where to write it [default: where its agent will find it]
        #[arg(long, alias = "path", value_name = "PATH")]
        out: Option<PathBuf>,
    },
    /// Remove what is stored of a conversation and of its forks
    Delete(TargetArgs),
    /// Remove old conversations from the store, and give their space back
    Prune {
        /// Remove those that nobody has written to for this many days
        #[arg(long, value_name = "DAYS")]
        older_than_days: u32,
        /// Only those of this folder
        #[arg(long, value_name = "DIR")]
        workspace: Option<String>,
        /// Only say what would be removed
        #[arg(long)]
        dry_run: bool,
    },
    /// Print the settings that the defaults and config.toml give, as JSON
    Settings,
    /// Answer an adapter inside an agent. Only the adapters of this same release may rely on it
    #[command(hide = true)]
    Hook { agent: String, event: String },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct UsageArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// Print one short line, for tmux or a status line
    #[arg(long)]
    pub line: bool,
    #[command(flatten)]
    pub conversation_flags: ConversationFlags,
}

#[derive(Args)]
pub struct CompactArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// What the summary should give weight to
    #[arg(long, value_name = "TEXT")]
    pub instructions: Option<String>,
    /// Only propose the summary, for `apply`
    #[arg(long, conflicts_with_all = ["out", "fork"])]
    pub preview: bool,
    /// Open the summary in $VISUAL or $EDITOR before it is used
    #[arg(long, conflicts_with = "preview")]
    pub edit: bool,
    #[command(flatten)]
    pub destination: DestinationArgs,
    #[command(flatten)]
    pub conversation_flags: ConversationFlags,
}

#[derive(Args)]
pub struct MicrocompactArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// Clear results that are at least this old
    #[arg(long, value_name = "SECONDS")]
    pub age_secs: Option<u64>,
    /// Clear the results of these tools
    #[arg(long, value_delimiter = ',', value_name = "NAMES")]
    pub tools: Option<Vec<String>>,
    /// Only say what would be cleared
    #[arg(long, conflicts_with_all = ["out", "fork"])]
    pub preview: bool,
    #[command(flatten)]
    pub destination: DestinationArgs,
    #[command(flatten)]
    pub conversation_flags: ConversationFlags,
}

#[derive(Args)]
pub struct ApplyArgs {
    #[command(flatten)]
    pub target: TargetArgs,
    /// The id that `compact --preview` printed
    #[arg(long, value_name = "ID")]
    pub preview_id: String,
    /// The edited summary
    #[arg(long, value_name = "TEXT")]
    pub body: Option<String>,
    /// A file that holds the edited summary
    #[arg(long, value_name = "PATH", conflicts_with = "body")]
    pub body_file: Option<PathBuf>,
    #[command(flatten)]
    pub destination: DestinationArgs,
}

#[derive(Args)]
pub struct PinArgs {
    /// The text to keep. A transcript's path may come before it
    #[arg(value_name = "TEXT")]
    pub words: Vec<String>,
    #[command(flatten)]
    pub address: AddressArgs,
    /// The text to keep, where it could be taken for a path
    #[arg(long)]
    pub text: Option<String>,
}

#[derive(Args)]
pub struct UnpinArgs {
    /// The pin's id, such as p1. A transcript's path may come before it
    #[arg(value_name = "ID", num_args = 0..=2)]
    pub words: Vec<String>,
    #[command(flatten)]
    pub address: AddressArgs,
    /// The pin's id, as a flag
    #[arg(long)]
    pub id: Option<String>,
}

/// A file, a session or a stored conversation.
#[derive(Args)]
pub struct TargetArgs {
    #[arg(
        help = format!(
            "A transcript of {}, a JSON list of messages, or - for standard input. It is never changed \
             [default: the session of the agent that runs this command, or else this folder's latest]",
            crate::agents::agent_names()
        )
    )]
    pub file: Option<PathBuf>,
    #[command(flatten)]
    pub address: AddressArgs,
}

#[derive(Args)]
pub struct AddressArgs {
    /// The file's message format [default: recognised]
    #[arg(long)]
    pub format: Option<Format>,
    /// An agent's session, by the id that `list` shows
    #[arg(long, value_name = "ID", conflicts_with = "conversation")]
    pub session: Option<String>,
    /// A stored conversation, as `list` names it
    #[arg(long, value_name = "NAME")]
    pub conversation: Option<String>,
    /// The project's folder [default: this one, or the only one that has the stored conversation]
    #[arg(long, value_name = "DIR")]
    pub workspace: Option<String>,
}

/// What is stated about a conversation. A stored conversation keeps these statements.
#[derive(Args)]
pub struct ConversationFlags {
    /// The conversation's model
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The size of its window, such as 128k or 1m
    #[arg(long, value_name = "TOKENS", value_parser = token_count::parse)]
    pub context_window: Option<u64>,
    /// What is reserved for a reply
    #[arg(long, value_name = "TOKENS", value_parser = token_count::parse)]
    pub max_output_tokens: Option<u64>,
    /// The phase of the work
    #[arg(long)]
    pub phase: Option<Phase>,
    /// The objective as text, or the whole goal as a JSON object
    #[arg(long)]
    pub goal: Option<String>,
    /// A document to name in the summary
    #[arg(long, value_name = "PATH")]
    pub goal_document: Option<String>,
    /// A text that the summary must hold as it is; may be repeated
    #[arg(long, value_name = "TEXT")]
    pub pin: Vec<String>,
    #[command(flatten)]
    pub settings: SettingFlags,
}

#[derive(Args)]
pub struct DestinationArgs {
    /// Write the result to a new file in the input's own format, or to standard output with -
    #[arg(long, alias = "path", value_name = "PATH")]
    pub out: Option<PathBuf>,
    /// Write the result where the agent will find it, and print the command that resumes it
    #[arg(long, conflicts_with = "out")]
    pub fork: bool,
    /// Change the running agent's session. If compaction-ls is not running in it, do as --fork does
    #[arg(long, conflicts_with_all = ["out", "fork"])]
    pub in_agent: bool,
}

#[derive(Args)]
pub struct RecallArgs {
    /// A message id such as m41, or words to search for. A transcript's path may come before them
    #[arg(value_name = "WORDS")]
    pub words: Vec<String>,
    #[command(flatten)]
    pub address: AddressArgs,
    /// The message to print
    #[arg(long, conflicts_with = "query")]
    pub id: Option<String>,
    /// The text to search for
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub query: Option<String>,
    /// Begin at this character of the message
    #[arg(long, value_name = "CHARACTERS")]
    pub offset: Option<usize>,
    /// Print at most this much of the message
    #[arg(long, value_name = "TOKENS", value_parser = token_count::parse)]
    pub max_tokens: Option<u64>,
    /// Print at most this many hits
    #[arg(long, value_name = "HITS")]
    pub limit: Option<usize>,
}
