//! Lets the user edit a summary in their own editor.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

use crate::error::{Error, ErrorKind, Result};
use crate::{file, private};

const DEFAULT_EDITOR: &str = if cfg!(windows) { "notepad" } else { "vi" };

/// The file has a private folder of its own, since editors put backups beside it. Dropping this removes both.
pub struct SummaryDraft {
    folder: TempDir,
    path: PathBuf,
}

impl SummaryDraft {
    pub fn new(summary: &str) -> Result<Self> {
        let create = || -> io::Result<Self> {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let folder = builder.prefix("compaction-ls-").tempdir()?;
            let path = folder.path().join("summary.md");
            writeln!(private::open(&path)?, "{summary}")?;
            Ok(Self { folder, path })
        };
        create().map_err(|error| ErrorKind::Storage.error(format!("Cannot make a temporary file: {error}.")))
    }

    /// Waits until the editor ends, and returns the text as it was saved.
    pub fn edit(&self) -> Result<String> {
        let words = editor_command();
        let failed = |problem: String| Error::invalid("--edit", format!("{problem}, so nothing was compacted"));
        let Some((program, arguments)) = words.split_first() else {
            return Err(failed("$VISUAL or $EDITOR is no command".to_owned()));
        };
        // Our standard output may be a pipe that waits for the result.
        let status = Command::new(program).args(arguments).arg(&self.path).stdout(io::stderr()).status();
        match status {
            Err(error) => return Err(failed(format!("the editor {program} cannot be started ({error})"))),
            Ok(status) if !status.success() => return Err(failed(format!("the editor gave up ({status})"))),
            Ok(_) => {}
        }
        match read_summary(&self.path)? {
            text if text.trim().is_empty() => Err(failed("the summary was left empty".to_owned())),
            text => Ok(text),
        }
    }

    /// Leaves the file in place, so that the user's work is not lost.
    pub fn keep(self) -> PathBuf {
        let _ = self.folder.keep();
        self.path
    }
}

fn editor_command() -> Vec<String> {
    let mut values = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    match values.find(|value| !value.trim().is_empty()) {
        None => vec![DEFAULT_EDITOR.to_owned()],
        // A path may hold spaces and backslashes, which splitting would take apart.
        Some(path) if Path::new(&path).is_absolute() && Path::new(&path).is_file() => vec![path],
        Some(line) => shlex::split(&line).unwrap_or_default(),
    }
}

pub fn read_summary(path: &Path) -> Result<String> {
    file::read_text(path)
        .map_err(|error| ErrorKind::Unreadable.error(format!("Cannot read {}: {error}.", path.display())))
}
