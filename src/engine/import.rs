//! Brings a file in: as a copy, or attached so that it stays the agent's.

use std::path::Path;
use std::sync::Arc;

use super::attached::FollowedTranscript;
use super::replica::StoredLog;
use super::{ConversationKey, ConversationQueue, Engine, OpenConversation, blocking};
use crate::agents::Transcript;
use crate::api::params;
use crate::api::results::Usage;
use crate::conversation::{ConversationSource, ForkIdMap, LogEntry};
use crate::error::{Error, ErrorKind, Result};
use crate::file;

pub(super) fn session_name(source: &ConversationSource, session: &str) -> String {
    format!("{}:{session}", source.name())
}

/// The name under which a file is known in every process.
pub(super) fn own_name(transcript: &Transcript) -> String {
    match (transcript.session_id(), transcript.path()) {
        (Some(session), _) if transcript.source().is_agent() => session_name(&transcript.source(), session),
        (_, Some(path)) => format!("file:{}", dunce::canonicalize(path).as_deref().unwrap_or(path).display()),
        _ => "file:-".to_owned(),
    }
}

impl Engine {
    pub async fn import(
        self: Arc<Self>,
        workspace: String,
        name: Option<String>,
        params: params::Import,
    ) -> Result<Usage> {
        let path = resolve(&workspace, &params.path);
        let (follow, format) = (params.follow == Some(true), params.format);
        let read = move || Transcript::open(&path, format);
        let engine = Arc::clone(&self);
        let take = move |live: &mut OpenConversation, transcript: Transcript| {
            if follow {
                let path = transcript.path().map(Path::to_owned);
                live.attach(transcript)?;
                path.map(|path| engine.follow_file(&path, format, live.key.clone())).transpose()?;
                Ok(live.usage())
            } else {
                live.copy_in(&transcript)
            }
        };
        match name {
            // A named import keeps its place among that conversation's requests.
            Some(name) => {
                self.conversation(ConversationKey { workspace, name }).call(move |live| take(live, read()?)).await
            }
            None if follow => {
                let transcript = blocking(read).await?;
                let name = own_name(&transcript);
                self.conversation(ConversationKey { workspace, name }).call(move |live| take(live, transcript)).await
            }
            None => self.copy_file(blocking(read).await?, workspace, None).await,
        }
    }

    /// Stores a copy of a transcript that is already read, as one from a pipe must be.
    pub async fn copy_file(
        self: &Arc<Self>,
        transcript: Transcript,
        workspace: String,
        name: Option<String>,
    ) -> Result<Usage> {
        let name = name.unwrap_or_else(|| copy_name(&transcript));
        self.conversation(ConversationKey { workspace, name }).call(move |live| live.copy_in(&transcript)).await
    }

    /// Opens a file for the command line. It gets the pins and the past that are stored for it.
    /// With `scratch`, nothing that is done to it is stored. A file that names no folder belongs to `here`.
    pub async fn open_file(
        self: &Arc<Self>,
        transcript: Transcript,
        here: String,
        scratch: bool,
    ) -> Result<Arc<ConversationQueue>> {
        let workspace = transcript.cwd().map_or(here, crate::workspace::from_path);
        let handle = self.conversation(ConversationKey { workspace, name: own_name(&transcript) });
        handle
            .call_as_is(move |live| {
                live.attach(transcript)?;
                if scratch {
                    live.go_scratch();
                }
                Ok(())
            })
            .await?;
        Ok(handle)
    }
}

/// A relative path starts from the workspace, since the client cannot know our working folder.
pub(super) fn resolve(workspace: &str, path: &Path) -> std::path::PathBuf {
    let from_uri = path.to_str().and_then(crate::workspace::to_path);
    file::absolute(&from_uri.unwrap_or_else(|| crate::workspace::to_path(workspace).unwrap_or_default().join(path)))
}

fn copy_name(transcript: &Transcript) -> String {
    let stem = transcript.path().and_then(Path::file_stem).unwrap_or("input".as_ref()).to_string_lossy();
    format!("{stem}-{}", &uuid::Uuid::new_v4().simple().to_string()[..6])
}

impl OpenConversation {
    pub(super) fn attach(&mut self, transcript: Transcript) -> Result<()> {
        // A session's id is unique, so what is stored for it counts from whichever workspace.
        let elsewhere = self.engine.workspaces_with(&self.key.name)?.into_iter().next();
        if let Some(workspace) =
            elsewhere.filter(|_| self.replica.row.is_none() && self.key.name == own_name(&transcript))
        {
            self.replica = StoredLog::new(ConversationKey { workspace, name: self.key.name.clone() });
        }
        self.engine.store.read(|log| self.replica.catch_up(log))?;
        if self.replica.followed.is_none() && self.replica.state.format.is_some() {
            return Err(occupied());
        }
        self.file = Some(FollowedTranscript { transcript: Some(transcript), ..FollowedTranscript::default() });
        self.changed = true;
        self.absorb();
        Ok(())
    }

    /// From here on nothing is stored, and the file is seen without a fork that an editor left pending.
    pub fn go_scratch(&mut self) {
        self.scratch = true;
        if self.replica.overlay.iter().any(LogEntry::is_rewrite) {
            self.replica.overlay.retain(|entry| !entry.changes_context());
            self.absorb();
        }
    }

    fn copy_in(&mut self, transcript: &Transcript) -> Result<Usage> {
        let thread = transcript.branch();
        // Counted here, so that other processes need not wait for it.
        thread.originals().for_each(|original| _ = original.message.cost());
        self.write(|live| match live.conversation().format {
            _ if live.file.is_some() => {
                Err(ErrorKind::ReadOnly.error("This conversation follows a file. Import under another name."))
            }
            Some(_) => Err(occupied()),
            None => Ok((crate::conversation::plan_branch(&live.conversation(), &thread, &ForkIdMap::default()), ())),
        })?;
        Ok(Usage { warnings: transcript.warnings(), ..self.usage() })
    }
}

fn occupied() -> Error {
    Error::invalid("conversation", "it already has messages; name another, or delete this one first")
}
