-- The last time that a check which some gate requires passed in a session.
CREATE TABLE guard_passes (
    root TEXT NOT NULL,
    requirement TEXT NOT NULL,
    session TEXT NOT NULL,
    task TEXT NOT NULL,
    at REAL NOT NULL,
    base TEXT NOT NULL,  -- the commit that HEAD was
    files TEXT NOT NULL,  -- a JSON object: a mark of each file that differed from it
    PRIMARY KEY (root, requirement, session)
);
