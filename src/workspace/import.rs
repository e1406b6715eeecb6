//! Brings a file in: as a copy, or attached so that it stays the agent's.

use std::path::Path;
use std::sync::Arc;

use super::attached::Attached;
use super::replica::Replica;
use super::results::Usage;
use super::{Handle, Hub, Key, Live, blocking, params, place};
use crate::conversation::{Entry, Lineage, Source};
use crate::error::{Error, Kind, Result};
use crate::file;
use crate::transcript::Transcript;

pub(super) fn session_name(source: Source, session: &str) -> String {
    format!("{}:{session}", source.name())
}

/// The name under which a file is known in every process.
pub(super) fn own_name(transcript: &Transcript) -> String {
    match (transcript.session_id(), transcript.path()) {
        (Some(session), _) if transcript.source() != Source::Client => session_name(transcript.source(), session),
        (_, Some(path)) => format!("file:{}", dunce::canonicalize(path).as_deref().unwrap_or(path).display()),
        _ => "file:-".to_owned(),
    }
}

impl Hub {
    pub async fn import(
        self: Arc<Self>,
        workspace: String,
        name: Option<String>,
        params: params::Import,
    ) -> Result<Usage> {
        let path = resolve(&workspace, &params.path);
        let (follow, format) = (params.follow == Some(true), params.format);
        let read = move || Transcript::open(&path, format);
        let hub = Arc::clone(&self);
        let take = move |live: &mut Live, transcript: Transcript| {
            if follow {
                let path = transcript.path().map(Path::to_owned);
                live.attach(transcript)?;
                path.map(|path| hub.follow_file(&path, format, live.key.clone())).transpose()?;
                Ok(live.usage())
            } else {
                live.copy_in(&transcript)
            }
        };
        match name {
            // A named import keeps its place among that conversation's requests.
            Some(name) => self.conversation(Key { workspace, name }).call(move |live| take(live, read()?)).await,
            None if follow => {
                let transcript = blocking(read).await?;
                let name = own_name(&transcript);
                self.conversation(Key { workspace, name }).call(move |live| take(live, transcript)).await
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
        self.conversation(Key { workspace, name }).call(move |live| live.copy_in(&transcript)).await
    }

    /// Opens a file for the command line. It gets the pins and the past that are stored for it.
    /// With `scratch`, nothing that is done to it is stored. A file that names no folder belongs to `here`.
    pub async fn open_file(
        self: &Arc<Self>,
        transcript: Transcript,
        here: String,
        scratch: bool,
    ) -> Result<Arc<Handle>> {
        let workspace = transcript.cwd().map_or(here, place::from_path);
        let handle = self.conversation(Key { workspace, name: own_name(&transcript) });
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
    let from_uri = path.to_str().and_then(place::to_path);
    file::absolute(&from_uri.unwrap_or_else(|| place::to_path(workspace).unwrap_or_default().join(path)))
}

fn copy_name(transcript: &Transcript) -> String {
    let stem = transcript.path().and_then(Path::file_stem).unwrap_or("input".as_ref()).to_string_lossy();
    format!("{stem}-{}", &uuid::Uuid::new_v4().simple().to_string()[..6])
}

impl Live {
    pub(super) fn attach(&mut self, transcript: Transcript) -> Result<()> {
        // A session's id is unique, so what is stored for it counts from whichever workspace.
        let elsewhere = self.hub.workspaces_with(&self.key.name)?.into_iter().next();
        if let Some(workspace) =
            elsewhere.filter(|_| self.replica.row.is_none() && self.key.name == own_name(&transcript))
        {
            self.replica = Replica::new(Key { workspace, name: self.key.name.clone() });
        }
        self.hub.store.read(|log| self.replica.catch_up(log))?;
        if self.replica.followed.is_none() && self.replica.state.format.is_some() {
            return Err(occupied());
        }
        self.file = Some(Attached { transcript: Some(transcript), ..Attached::default() });
        self.changed = true;
        self.absorb();
        Ok(())
    }

    /// From here on nothing is stored, and the file is seen without a fork that an editor left pending.
    pub fn go_scratch(&mut self) {
        self.scratch = true;
        if self.replica.overlay.iter().any(Entry::is_rewrite) {
            self.replica.overlay.retain(|entry| !entry.changes_context());
            self.absorb();
        }
    }

    fn copy_in(&mut self, transcript: &Transcript) -> Result<Usage> {
        let thread = transcript.thread();
        // Counted here, so that other processes need not wait for it.
        thread.originals().for_each(|original| _ = original.message.cost());
        self.write(|live| match live.conversation().format {
            _ if live.file.is_some() => {
                Err(Kind::ReadOnly.error("This conversation follows a file. Import under another name."))
            }
            Some(_) => Err(occupied()),
            None => Ok((live.conversation().plan_thread(&thread, &Lineage::default()), ())),
        })?;
        Ok(Usage { warnings: transcript.warnings(), ..self.usage() })
    }
}

fn occupied() -> Error {
    Error::invalid("conversation", "it already has messages; name another, or delete this one first")
}
