-- What format version 2 adds to the tables of schema.sql.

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
