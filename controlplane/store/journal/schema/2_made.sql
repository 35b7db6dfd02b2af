-- What a session made outside its worktree, such as a volume or a database, and so may destroy.
CREATE TABLE guard_made (
    session TEXT NOT NULL,
    thing TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (session, thing)
) WITHOUT ROWID;
