//! What has happened to a conversation since its owner last asked.

#[derive(Debug, Clone, Copy, Default)]
pub struct BackingChanges {
    /// This process wrote to it, or its file changed.
    pub newsworthy: bool,
    /// The context may have changed in another way than by growing.
    pub rewritten: bool,
    /// The messages from this position on were added, or replaced by newer versions.
    pub renewed_from: Option<usize>,
    /// There was an undo, a rewind, a deletion or an edit of the file, by whichever process.
    pub taken_back: bool,
}
