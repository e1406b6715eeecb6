//! Decides what a command works on, and opens it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::args::{AddressArgs, TargetArgs};
use super::invocation::Invocation;
use super::terminal;
use crate::agents::Transcript;
use crate::agents::session_choice::{self, FoundSession};
use crate::engine::handlers::import::{self, Persistence};
use crate::engine::handlers::listing;
use crate::engine::{ConversationQueue, DEFAULT_CONVERSATION, Engine};
use crate::error::{Error, ErrorKind, Result};
use crate::format::Format;
use crate::store::ConversationKey;
use crate::text::one_line;
use crate::workspace;

const TITLE_BYTES: usize = 60;

pub enum Target {
    /// A file that names no folder of its own belongs to `workspace`.
    File {
        path: PathBuf,
        format: Option<Format>,
        workspace: String,
    },
    Session(FoundSession),
    Stored(ConversationKey),
}

impl Target {
    /// What the arguments name, or else the session that is meant here.
    pub fn choose(args: &TargetArgs, engine: &Engine) -> Result<Self> {
        let address = &args.address;
        if args.file.is_some() || address.conversation.is_some() || address.session.is_some() {
            return Self::named(args, engine);
        }
        if address.workspace.is_none() {
            return Ok(Self::Session(listing::default_session(engine, &address.folder()?)?));
        }
        // `--workspace` alone names the conversation `default`, where one is stored.
        Self::named(args, engine).or_else(|error| match listing::latest_session(engine, &address.folder()?) {
            Ok(session) if is_not_found(&error) => Ok(Self::Session(session)),
            _ => Err(error),
        })
    }

    /// As `choose`, except that the conversation `default` needs no flag. This folder's goes before its sessions.
    pub fn choose_for_recall(args: &TargetArgs, engine: &Engine) -> Result<Self> {
        let AddressArgs { conversation: None, session: None, workspace: None, .. } = args.address else {
            return Self::choose(args, engine);
        };
        match Self::named(args, engine) {
            Ok(Self::Stored(key)) if key.workspace != args.address.workspace()? => {
                Ok(Self::choose(args, engine).unwrap_or(Self::Stored(key)))
            }
            Ok(target) => Ok(target),
            Err(_) => Self::choose(args, engine),
        }
    }

    /// Only what the arguments name, with no guess at a session.
    pub fn named(TargetArgs { file, address }: &TargetArgs, engine: &Engine) -> Result<Self> {
        match (file, &address.session) {
            (Some(_), _) if address.conversation.is_some() => {
                Err(Error::invalid("--conversation", "give either a FILE or a stored conversation"))
            }
            (Some(_), Some(_)) => Err(Error::invalid("--session", "give either a FILE or a session's id")),
            (Some(path), None) => {
                Ok(Self::File { path: path.clone(), format: address.format, workspace: address.workspace()? })
            }
            (None, Some(id)) => Ok(Self::Session(session_choice::find_session_by_id(&address.folder()?, id)?)),
            (None, None) => Ok(Self::Stored(stored_key(address, engine)?)),
        }
    }

    pub fn is_stored(&self) -> bool {
        matches!(self, Self::Stored(_))
    }

    /// Names a session to the user, who did not see it chosen.
    pub async fn open(&self, invocation: &Invocation, persistence: Persistence) -> Result<Arc<ConversationQueue>> {
        let engine = &invocation.engine;
        match self {
            Self::Stored(key) => Ok(engine.conversation(key.clone())),
            Self::File { path, format, workspace } => {
                let transcript = read_transcript(path, *format)?;
                // A pipe has no name under which anything could be stored.
                let persistence = if transcript.path().is_some() { persistence } else { Persistence::Ephemeral };
                import::open_transcript(engine, transcript, workspace.clone(), persistence).await
            }
            Self::Session(session) => {
                let transcript = read_transcript(&session.path, None)?;
                let queue = import::open_transcript(engine, transcript, parse_workspace(".")?, persistence).await?;
                let title = one_line(&queue.call(|open| Ok(open.usage())).await?.name_and_title(), TITLE_BYTES);
                let line = format!("{} session {}: {title}", session.agent_name(), session.short_id());
                if invocation.stdout_is_data {
                    terminal::remark(&line);
                } else {
                    terminal::print(&line)?;
                }
                Ok(queue)
            }
        }
    }
}

impl TargetArgs {
    pub async fn open(&self, invocation: &Invocation, persistence: Persistence) -> Result<Arc<ConversationQueue>> {
        Target::choose(self, &invocation.engine)?.open(invocation, persistence).await
    }
}

impl AddressArgs {
    pub fn workspace(&self) -> Result<String> {
        parse_workspace(self.workspace.as_deref().unwrap_or("."))
    }

    fn folder(&self) -> Result<PathBuf> {
        workspace::to_path(&self.workspace()?).ok_or_else(|| {
            ErrorKind::NotFound.error("Nothing is stored for this workspace, and it is no local folder with sessions.")
        })
    }
}

pub fn read_transcript(path: &Path, format: Option<Format>) -> Result<Transcript> {
    let transcript = if path == Path::new("-") {
        Transcript::from_reader(std::io::stdin().lock(), format)?
    } else {
        Transcript::open(path, format)?
    };
    for warning in transcript.warnings() {
        terminal::warn(&warning);
    }
    Ok(transcript)
}

/// A folder's path, or a URI as `list --json` prints it.
pub fn parse_workspace(given: &str) -> Result<String> {
    if given.contains("://") || given == workspace::GLOBAL {
        workspace::from_uri(given)
    } else {
        Ok(workspace::from_path(Path::new(given)))
    }
}

/// Adds to an error about a file how to say that the word was meant as text.
pub fn with_text_hint(error: Error, target: &Target, flag: &str) -> Error {
    match (error, target) {
        (Error::Failed { kind, message }, Target::File { .. }) => {
            kind.error(format!("{message}\nIf this was meant as text and not as a file, give it with {flag}."))
        }
        (error, _) => error,
    }
}

fn is_not_found(error: &Error) -> bool {
    matches!(error, Error::Failed { kind: ErrorKind::NotFound, .. })
}

fn stored_key(address: &AddressArgs, engine: &Engine) -> Result<ConversationKey> {
    let name = address.conversation.clone().unwrap_or_else(|| DEFAULT_CONVERSATION.to_owned());
    let (wanted, holding) = (address.workspace()?, listing::workspaces_with(engine, &name)?);
    match &holding[..] {
        _ if holding.contains(&wanted) => Ok(ConversationKey { workspace: wanted, name }),
        [only] if address.workspace.is_none() => Ok(ConversationKey { workspace: only.clone(), name }),
        [_, _, ..] if address.workspace.is_none() => Err(Error::invalid(
            "--workspace",
            format!("several workspaces have this conversation; name one of {}", holding.join(", ")),
        )),
        _ => Err(ErrorKind::NotFound
            .error(format!("No conversation \"{name}\" is stored there. `compaction-ls list` shows the stored ones."))),
    }
}
