-- Rows that Postgres has taken, kept for a while in case it is restored from a backup.
CREATE TABLE delivered (
    seq INTEGER PRIMARY KEY,  -- as in the outbox
    project TEXT NOT NULL,
    batch INTEGER NOT NULL,
    at REAL NOT NULL,
    kind TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX delivered_by_batch ON delivered (project, batch);

-- How many batches this journal has delivered. Postgres counts them too, under the same `sender`.
CREATE TABLE delivery_counts (
    project TEXT PRIMARY KEY,
    sender TEXT NOT NULL,
    batches INTEGER NOT NULL
);
