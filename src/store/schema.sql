-- The tables of format version 1. A new store gets these, and then the changes in version_2.sql.

CREATE TABLE conversations (
    -- AUTOINCREMENT: a conversation that is deleted and made again gets another id, which is how
    -- other processes notice.
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    name      TEXT NOT NULL,
    workspace TEXT NOT NULL,
    UNIQUE (name, workspace)
);

CREATE TABLE entries (
    conversation INTEGER NOT NULL,
    sequence     INTEGER NOT NULL,
    written_us   INTEGER NOT NULL,
    -- For an undo or a rewind: the first position that it brings back into the context.
    reopens      INTEGER,
    entry        TEXT NOT NULL,
    PRIMARY KEY (conversation, sequence)
) WITHOUT ROWID;

-- Apart from the entries, so that opening a conversation reads none of its text.
CREATE TABLE messages (
    conversation INTEGER NOT NULL,
    id           INTEGER NOT NULL,
    facts        TEXT NOT NULL,
    json         TEXT NOT NULL,
    PRIMARY KEY (conversation, id)
);
