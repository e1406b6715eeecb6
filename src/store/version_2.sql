-- What format version 2 changes in the tables of schema.sql.

-- `entries` gets a rowid. Without one, SQLite reads the whole of every row that a search passes,
-- and an entry that lists the messages of a long transcript has megabytes.
ALTER TABLE entries RENAME TO entries_without_rowid;
CREATE TABLE entries (
    conversation INTEGER NOT NULL,
    sequence     INTEGER NOT NULL,
    written_us   INTEGER NOT NULL,
    reopens      INTEGER,
    entry        TEXT NOT NULL,
    PRIMARY KEY (conversation, sequence)
);
INSERT INTO entries SELECT * FROM entries_without_rowid;
DROP TABLE entries_without_rowid;

-- The rows `first` to `last` of a conversation are stored under `owner`, with `shift` added to
-- their numbers. The owner may have been deleted since.
CREATE TABLE shared_ranges (
    conversation INTEGER NOT NULL,
    -- 'entries' or 'messages'
    kind         TEXT NOT NULL,
    first        INTEGER NOT NULL,
    last         INTEGER NOT NULL,
    owner        INTEGER NOT NULL,
    shift        INTEGER NOT NULL,
    PRIMARY KEY (conversation, kind, last)
) WITHOUT ROWID;
CREATE INDEX shared_ranges_by_owner ON shared_ranges (owner, kind);

-- Only rows that a later fork may repeat have a hash, so a host's appends do not pay for the indexes.
ALTER TABLE entries ADD COLUMN hash INTEGER;
ALTER TABLE messages ADD COLUMN hash INTEGER;
CREATE INDEX entries_by_hash ON entries (hash) WHERE hash NOTNULL;
CREATE INDEX messages_by_hash ON messages (hash) WHERE hash NOTNULL;
