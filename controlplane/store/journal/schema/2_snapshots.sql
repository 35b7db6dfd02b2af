-- Paths are absolute, and bytes. `snapshots.py` and `turns.py` explain the columns.
CREATE TABLE snapshot_trees (
    id INTEGER PRIMARY KEY,
    root BLOB NOT NULL UNIQUE,
    wanted INTEGER NOT NULL DEFAULT 0,
    taken INTEGER NOT NULL DEFAULT 0,
    at REAL NOT NULL DEFAULT 0,
    rules TEXT NOT NULL DEFAULT '',
    refs_stamp TEXT NOT NULL DEFAULT ''
);

-- The branches, tags and stashes at the latest snapshot, as JSON.
CREATE TABLE snapshot_refs (tree INTEGER PRIMARY KEY, refs TEXT NOT NULL);

-- Each file and folder at the latest snapshot. Earlier states follow from `turn_changes`.
CREATE TABLE snapshot_files (
    tree INTEGER NOT NULL,
    folder BLOB NOT NULL,  -- with its last slash
    name BLOB NOT NULL,
    version TEXT NOT NULL,
    stamp TEXT NOT NULL,
    ignored INTEGER NOT NULL,
    watched INTEGER NOT NULL,
    PRIMARY KEY (tree, folder, name)
) WITHOUT ROWID;
CREATE INDEX snapshot_files_watched ON snapshot_files (tree, watched, stamp) WHERE watched = 1;
-- Folders, and files without a copy: their version has a fifth word, which says why.
CREATE INDEX snapshot_files_uncopied ON snapshot_files (tree, folder)
    WHERE version GLOB 'd*' OR version GLOB '* * * * *';

CREATE TABLE turns (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    session TEXT NOT NULL,
    tree INTEGER NOT NULL,
    kind TEXT NOT NULL,
    origin TEXT NOT NULL,
    client TEXT NOT NULL,
    task TEXT NOT NULL,
    began REAL NOT NULL,
    ended REAL NOT NULL,
    state TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX turns_by_session ON turns (session);
CREATE INDEX turns_by_task ON turns (task);

CREATE TABLE turn_calls (
    id INTEGER PRIMARY KEY,
    turn INTEGER NOT NULL,
    agent TEXT NOT NULL,
    call TEXT NOT NULL,
    began REAL NOT NULL,
    ended REAL NOT NULL,
    finished INTEGER NOT NULL,
    reach TEXT NOT NULL,
    writes TEXT NOT NULL,
    absorbed INTEGER NOT NULL DEFAULT 0  -- a snapshot began after it had ended
);
CREATE INDEX turn_calls_by_turn ON turn_calls (turn);
CREATE INDEX turn_calls_recent ON turn_calls (turn) WHERE absorbed = 0;

CREATE TABLE turn_changes (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    turn INTEGER NOT NULL,
    batch INTEGER NOT NULL,
    what TEXT NOT NULL,
    path BLOB NOT NULL,
    before TEXT NOT NULL,
    after TEXT NOT NULL,
    doubt TEXT NOT NULL,
    undone INTEGER NOT NULL
);
CREATE INDEX turn_changes_by_turn ON turn_changes (turn);
CREATE INDEX turn_changes_kept ON turn_changes (turn) WHERE what = 'kept';
