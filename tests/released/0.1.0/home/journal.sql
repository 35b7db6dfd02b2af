PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE streams (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    task TEXT NOT NULL,
    seen_at REAL NOT NULL,
    body TEXT NOT NULL,  -- the little that every hook needs
    UNIQUE (project, session, agent)
);
INSERT INTO streams VALUES (1, '271f6a91-ad02-4528-9c7f-d87c1313175a', '1e97c927-18bd-4652-85e6-2479043f51af', '', '8c724132-1211-43b8-56cd-8283c7b6aee1', 1577879981.723132, '{"project": "271f6a91-ad02-4528-9c7f-d87c1313175a", "session": "1e97c927-18bd-4652-85e6-2479043f51af", "agent": "", "id": 1, "client": "claude", "root": "@REPO@", "branch": "main", "transcript": "@HOME@/.claude/projects/shop/1e97c927-18bd-4652-85e6-2479043f51af.jsonl", "started_at": 1577879966.6788352, "seen_at": 1577879981.723132, "ended_at": null, "end_cause": "", "read": 0, "forked": false, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1", "title": "Move the invoice export to Parquet", "rules": [{"pattern": "/legacy", "mode": "read-only", "words": "Never edit legacy/.", "outside": false}], "just_ruled": false, "told": ["legacy (read-only)"], "phase": "", "given": {"252ed50d": "7db43388dd0ec53bb0fede26", "232c7bdc": "7db43388dd0ec53bb0fede26"}, "served_at": 0.0, "tokens": null, "window": null, "measured": false, "gauged": 0, "window_start": 0, "turns": 0, "turn_tokens": [], "warned": 0}');
CREATE TABLE sightings (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    stream INTEGER NOT NULL,
    hook TEXT NOT NULL,
    size INTEGER NOT NULL,  -- of the transcript at that moment
    body TEXT NOT NULL
);
CREATE TABLE progress (
    stream INTEGER PRIMARY KEY,
    version INTEGER NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO progress VALUES (1, 10, '{"snapshot": {"task": "8c724132-1211-43b8-56cd-8283c7b6aee1", "title": "", "named": false, "status": "open", "slight": true, "started_at": 0.0, "held_since": 0.0, "active_at": 0.0, "requests": 0, "calls": 0, "compactions": 0, "stage": "", "goal": "", "errors": [], "reasoning": "", "next_step": "", "saved_in_turn": 0, "first_request": "", "opening": [], "opened": false, "turns": [], "instructions": [], "rules": [], "just_ruled": false, "files": [], "todos": [], "decisions": [], "failing": [], "resolved": [], "subagents": [], "thought": "", "said_next": "", "git": {}, "dirty_at_start": null}, "tail": [{"kind": "request", "at": 1577879966.701, "text": "Move the invoice export to Parquet. Never edit legacy/.", "key": "8fccaeb2c9d449fe0d5a", "instructions": ["Never edit legacy/."], "cwd": "@REPO@", "made": [{"pattern": "/legacy", "mode": "read-only", "words": "Never edit legacy/.", "outside": false}], "lifted": [], "hooked": true, "id": "03ceba69-cf5a-bc4f-e737-6e33797d8a67", "position": 1, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "git", "at": 1577879967.016, "git": {"branch": "main", "commit": "8c93884e83900e2ca05c0cf34e10af22afcaf65f", "dirty": [], "own": 1, "unpushed": 1}, "begun": true, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "tool", "at": 1577879967.07, "ref": "ded1ade7-ed1b-473d-ac35-767327adbcaf", "tool": "Edit", "failed": false, "changed": ["src/app.py"], "key": "0ed5dcb496671f9a9bd3", "hooked": true, "id": "3e139d13-1efd-6239-6cd6-c52a8b427fcd", "position": 2, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "tool", "at": 1577879968.207, "command": "tidy-up", "ref": "eeac44a2-9a26-497c-a59f-a894d5e6beb8", "tool": "Bash", "failed": false, "exit_code": 0, "key": "20dfccfd17e5978c9e00", "hooked": true, "id": "e635b75d-e762-bec9-55ad-70fa274b6517", "position": 3, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "message", "at": 1577879968.26, "text": "The exporter now writes Parquet.", "key": "6f3df5e40fc876900175", "hooked": true, "id": "aacf1c5c-2308-5545-67b6-58bd80e4b48d", "position": 4, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "git", "at": 1577879968.318, "git": {"branch": "main", "commit": "8c93884e83900e2ca05c0cf34e10af22afcaf65f", "dirty": [], "own": 1, "unpushed": 1}, "begun": false, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "saved", "at": 1577879969.387, "title": "", "stage": "", "goal": "", "changed": [], "decisions": ["Use pyarrow"], "errors": null, "reasoning": "", "next_step": "Write the Parquet reader", "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "git", "at": 1577879969.688, "git": {"branch": "main", "commit": "8c93884e83900e2ca05c0cf34e10af22afcaf65f", "dirty": [], "own": 1, "unpushed": 1}, "begun": false, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "git", "at": 1577879969.963, "git": {"branch": "main", "commit": "8c93884e83900e2ca05c0cf34e10af22afcaf65f", "dirty": [], "own": 1, "unpushed": 1}, "begun": false, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "compaction", "at": 1577879969.996, "key": "af96f1b3510ee52ec753", "hooked": true, "id": "1a848049-2526-766e-9daa-55cc50a7afa2", "position": 6, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "request", "at": 1577879975.941, "text": "Now add the currency column", "key": "f65eec6c874092fb01ae", "instructions": [], "cwd": "@REPO@", "made": [], "lifted": [], "hooked": true, "id": "e4a5c520-1be7-2c55-2d48-9b59ba547ebc", "position": 7, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "tool", "at": 1577879976.59, "ref": "ccc348cf-780e-44e7-a34e-be8e72dc68b9", "tool": "Edit", "failed": false, "changed": ["src/app.py"], "key": "c0607154dbc6900148b4", "hooked": true, "id": "94254498-15e5-61b5-5f23-ba05a5bb9046", "position": 8, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "git", "at": 1577879977.775, "git": {"branch": "main", "commit": "8c93884e83900e2ca05c0cf34e10af22afcaf65f", "dirty": [], "own": 1, "unpushed": 1}, "begun": false, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "compaction", "at": 1577879977.827, "key": "af96f1b3510ee52ec753", "hooked": true, "id": "c9610dc3-6365-be6f-53ad-f440b87f5660", "position": 9, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "message", "at": 1577879981.663, "text": "Done.", "key": "a3a1cbd8f591c2ff519c", "hooked": true, "id": "a4405423-0aaa-ece1-fcf3-416c571f342c", "position": 10, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}, {"kind": "git", "at": 1577879981.758, "git": {"branch": "main", "commit": "8c93884e83900e2ca05c0cf34e10af22afcaf65f", "dirty": [], "own": 1, "unpushed": 1}, "begun": false, "task": "8c724132-1211-43b8-56cd-8283c7b6aee1"}], "cursor": {"offset": 0, "check": 0, "base": 0, "skipping": false, "too_long": 0}, "carried": {}, "hooks": ["1eb47152217639d9123e7f49", "70c926b8527d3f5fac160682", "3d654c0a03116d67cf00a25b", "81fe3bb3246ed2a0f963e696", "62a3dacece7f71e74edec110", "b62fcff20d0a9652b012ee2c", "0cef3efed7c47de262827e5c", "0cef3efed7c47de262827e5c+", "0044d63cd612e2aa3d21ce6a", "d11a0bb010ce70e7e755b95f", "bb21709999321b6a52d86b89", "3b1fa04fba81a02a78147007", "7db43388dd0ec53bb0fede26", "7db43388dd0ec53bb0fede26+", "a6e3ca51d8ce37b258a2426b", "92120f4ffbcf49ba9cef21f6"], "sightings": 10, "at": 1577879966.6788352, "tokens": null, "sampled": 0, "compacted": ""}');
CREATE TABLE occurrences (
    stream INTEGER NOT NULL,
    key TEXT NOT NULL,
    known INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    hooks INTEGER NOT NULL,
    PRIMARY KEY (stream, key)
) WITHOUT ROWID;
INSERT INTO occurrences VALUES (1, '0ed5dcb496671f9a9bd3', 1, 0, 1);
INSERT INTO occurrences VALUES (1, '20dfccfd17e5978c9e00', 1, 0, 1);
INSERT INTO occurrences VALUES (1, '6f3df5e40fc876900175', 1, 0, 1);
INSERT INTO occurrences VALUES (1, '8fccaeb2c9d449fe0d5a', 1, 0, 1);
INSERT INTO occurrences VALUES (1, 'a3a1cbd8f591c2ff519c', 1, 0, 1);
INSERT INTO occurrences VALUES (1, 'af96f1b3510ee52ec753', 2, 0, 2);
INSERT INTO occurrences VALUES (1, 'c0607154dbc6900148b4', 1, 0, 1);
INSERT INTO occurrences VALUES (1, 'f65eec6c874092fb01ae', 1, 0, 1);
CREATE TABLE tasks (
    project TEXT NOT NULL,
    id TEXT NOT NULL,
    offered INTEGER NOT NULL,
    branch TEXT NOT NULL,
    updated_at REAL NOT NULL,
    stamp TEXT,  -- of the rows in Postgres when they were last fetched
    body TEXT NOT NULL,
    PRIMARY KEY (project, id)
);
INSERT INTO tasks VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', '8c724132-1211-43b8-56cd-8283c7b6aee1', 1, 'main', 1577879981.663, '769 754 769', '{"id": "8c724132-1211-43b8-56cd-8283c7b6aee1", "title": "Move the invoice export to Parquet", "holder": "postgres", "person": "dev", "held_since": 1577879966.701, "created_at": 1577879966.701, "updated_at": 1577879981.663, "status": "open", "slight": false, "automation": false, "session_id": "1e97c927-18bd-4652-85e6-2479043f51af", "client": "claude", "machine": "@MACHINE@", "worktree": "@REPO@", "branch": "main", "files": ["src/app.py"], "next_step": "Write the Parquet reader", "rules": [{"pattern": "/legacy", "mode": "read-only", "words": "Never edit legacy/.", "outside": false}], "free": false, "shared": false}');
CREATE TABLE task_states (
    project TEXT NOT NULL,
    id TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (project, id)
);
INSERT INTO task_states VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', '8c724132-1211-43b8-56cd-8283c7b6aee1', '{"task": "8c724132-1211-43b8-56cd-8283c7b6aee1", "title": "Move the invoice export to Parquet", "named": false, "status": "open", "slight": false, "started_at": 1577879966.701, "held_since": 1577879966.701, "active_at": 1577879981.663, "requests": 2, "calls": 3, "compactions": 2, "stage": "", "goal": "", "errors": [], "reasoning": "", "next_step": "Write the Parquet reader", "saved_in_turn": 1, "first_request": "Move the invoice export to Parquet. Never edit legacy/.", "opening": [1], "opened": true, "turns": [{"number": 1, "request": "Move the invoice export to Parquet. Never edit legacy/.", "answer": "The exporter now writes Parquet.", "files": ["src/app.py"], "calls": 2}, {"number": 2, "request": "Now add the currency column", "answer": "Done.", "files": ["src/app.py"], "calls": 1}], "instructions": [{"text": "Never edit legacy/.", "by": "dev", "typed": true, "lifted": []}], "rules": [{"pattern": "/legacy", "mode": "read-only", "words": "Never edit legacy/.", "outside": false}], "just_ruled": false, "files": ["src/app.py"], "todos": [], "decisions": [{"text": "Use pyarrow", "saved": true}], "failing": [], "resolved": [], "subagents": [], "thought": "", "said_next": "", "git": {"branch": "main", "commit": "8c93884e83900e2ca05c0cf34e10af22afcaf65f", "dirty": [], "own": 1, "unpushed": 1}, "dirty_at_start": []}');
CREATE TABLE mcp_calls (
    client TEXT NOT NULL,
    call TEXT NOT NULL,
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    cwd TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (client, call)
) WITHOUT ROWID;
CREATE TABLE guard_personal_log (
    id TEXT PRIMARY KEY,
    project TEXT NOT NULL,
    at REAL NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO guard_personal_log VALUES ('c5d7aa2f-2ad1-3ab0-04b1-b78fdfb2c72e', '', 1577879964.5475118, '{"id": "c5d7aa2f-2ad1-3ab0-04b1-b78fdfb2c72e", "at": 1577879964.5475118, "kind": "policy", "rule": "*.pem", "paths": [], "detail": "+ *.pem (no-access): my own keys", "code": "", "client": "cli", "session": "", "worktree": ""}');
INSERT INTO guard_personal_log VALUES ('427074e0-fa10-e316-3e6d-9fa3f02c856a', '271f6a91-ad02-4528-9c7f-d87c1313175a', 1577879977.3761544, '{"id": "427074e0-fa10-e316-3e6d-9fa3f02c856a", "at": 1577879977.3761544, "kind": "refused", "rule": "personal: *.pem", "paths": ["signing.pem"], "detail": "cat signing.pem", "code": "35e39a68", "client": "claude", "session": "1e97c927-18bd-4652-85e6-2479043f51af", "worktree": "@REPO@"}');
CREATE TABLE guard_baselines (
    session TEXT NOT NULL,
    root TEXT NOT NULL,
    at REAL NOT NULL,
    head TEXT NOT NULL,
    dirty TEXT NOT NULL,  -- a JSON list of paths from the root; a folder stands for all that is in it
    PRIMARY KEY (session, root)
);
INSERT INTO guard_baselines VALUES ('1e97c927-18bd-4652-85e6-2479043f51af', '@REPO@', 1577879966.639797, '8c93884e83900e2ca05c0cf34e10af22afcaf65f', '["data"]');
CREATE TABLE guard_writes (
    path TEXT NOT NULL,
    session TEXT NOT NULL,
    at REAL NOT NULL,
    stamp TEXT NOT NULL,  -- of the file as the session left it
    mixed_at REAL NOT NULL,  -- when the session last wrote on top of somebody else's change; 0 if never
    PRIMARY KEY (path, session)
) WITHOUT ROWID;
INSERT INTO guard_writes VALUES ('@REPO@/src/app.py', '1e97c927-18bd-4652-85e6-2479043f51af', 1577879976.605418, '(2236543, 1798366726863098685, 2)', 0.0);
CREATE TABLE guard_spans (
    session TEXT NOT NULL,
    ended REAL NOT NULL,
    began REAL NOT NULL,
    PRIMARY KEY (session, ended)
) WITHOUT ROWID;
INSERT INTO guard_spans VALUES ('1e97c927-18bd-4652-85e6-2479043f51af', 1577879968.207229, 1577879968.175307);
CREATE TABLE guard_additions (
    path TEXT PRIMARY KEY,
    task TEXT NOT NULL,
    session TEXT NOT NULL,
    at REAL NOT NULL
) WITHOUT ROWID;
CREATE TABLE guard_calls (
    call TEXT PRIMARY KEY,
    at REAL NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO guard_calls VALUES ('(''1e97c927-18bd-4652-85e6-2479043f51af'', '''', ''ccc348cf-780e-44e7-a34e-be8e72dc68b9'')', 1577879976.5054245, '{"began": 1577879976.5054245, "writes": ["@REPO@/src/app.py"], "commands": [], "mixed": [], "excused": false, "asked": ""}');
CREATE TABLE file_claims (
    project TEXT NOT NULL,
    path TEXT NOT NULL,
    session TEXT NOT NULL,
    local INTEGER NOT NULL,
    person TEXT NOT NULL,
    client TEXT NOT NULL,
    machine TEXT NOT NULL,
    branch TEXT NOT NULL,
    task TEXT NOT NULL,
    title TEXT NOT NULL,
    at REAL NOT NULL,
    expires_at REAL NOT NULL,
    PRIMARY KEY (project, path, session)
) WITHOUT ROWID;
INSERT INTO file_claims VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', 'src/app.py', '1e97c927-18bd-4652-85e6-2479043f51af', 1, 'dev', 'claude', '@MACHINE@', 'main', '8c724132-1211-43b8-56cd-8283c7b6aee1', 'Move the invoice export to Parquet', 1577879967.0779266, 1577881767.0779266);
CREATE TABLE memory_told (
    project TEXT NOT NULL,
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    topic TEXT NOT NULL,
    what TEXT NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (project, session, agent, topic, what)
) WITHOUT ROWID;
CREATE TABLE memory_extractions (
    project TEXT NOT NULL,
    session TEXT NOT NULL,
    stage TEXT NOT NULL,
    client TEXT NOT NULL,
    root TEXT NOT NULL,
    outbox_seq INTEGER NOT NULL,  -- the session's turns are in Postgres once this row of the outbox is
    at REAL NOT NULL,
    PRIMARY KEY (project, session, stage)
) WITHOUT ROWID;
INSERT INTO memory_extractions VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', '1e97c927-18bd-4652-85e6-2479043f51af', 'rules', 'claude', '@REPO@', 34, 1577879977.807993);
CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    body TEXT NOT NULL,
    rejected TEXT  -- why Postgres refused it; such a row is set aside, and holds up no other
);
INSERT INTO outbox VALUES (25, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'audit.decision', '{"id":"1af6b638-1281-8886-7fc4-c18155740d8d","at":1577879977.0748131,"kind":"refused","rule":"data/","paths":["data/prices.csv"],"detail":"rm data/prices.csv","code":"19aac970","client":"claude","session":"1e97c927-18bd-4652-85e6-2479043f51af","worktree":"@REPO@"}', NULL);
INSERT INTO outbox VALUES (26, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'audit.decision', '{"id":"80b947b9-ed0e-73e5-018d-0311f37cbe0c","at":1577879977.185812,"kind":"refused","rule":"migrations/","paths":["migrations/001.sql"],"detail":"echo x > migrations/001.sql","code":"e2319c48","client":"claude","session":"1e97c927-18bd-4652-85e6-2479043f51af","worktree":"@REPO@"}', NULL);
INSERT INTO outbox VALUES (27, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'audit.decision', '{"id":"fe11cfc7-dda5-20ee-f30c-77ff6f91eb2b","at":1577879977.264012,"kind":"refused","rule":"make deploy","paths":[],"detail":"make deploy","code":"24725728","client":"claude","session":"1e97c927-18bd-4652-85e6-2479043f51af","worktree":"@REPO@"}', NULL);
INSERT INTO outbox VALUES (28, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'audit.decision', '{"id":"b929fa79-b50c-7df7-f264-29353b3f9107","at":1577879977.4344256,"kind":"refused","rule":"chat: /legacy","paths":["legacy/tax.py"],"detail":"echo x > legacy/tax.py","code":"e1e8ae03","client":"claude","session":"1e97c927-18bd-4652-85e6-2479043f51af","worktree":"@REPO@"}', NULL);
INSERT INTO outbox VALUES (29, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'audit.decision', '{"id":"188bf7de-f4bb-3258-ae24-e1e23f689119","at":1577879977.4836667,"kind":"deleted","rule":"","paths":["data/cache/day.csv"],"detail":"rm data/cache/day.csv","code":"","client":"claude","session":"1e97c927-18bd-4652-85e6-2479043f51af","worktree":"@REPO@"}', NULL);
INSERT INTO outbox VALUES (30, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'tasks.task', '{"id":"8c724132-1211-43b8-56cd-8283c7b6aee1","title":"Move the invoice export to Parquet","holder":"postgres","person":"dev","held_since":1577879966.701,"created_at":1577879966.701,"updated_at":1577879976.59,"status":"open","slight":false,"automation":false,"session_id":"1e97c927-18bd-4652-85e6-2479043f51af","client":"claude","machine":"@MACHINE@","worktree":"@REPO@","branch":"main","files":["src/app.py"],"next_step":"Write the Parquet reader","rules":[{"pattern":"/legacy","mode":"read-only","words":"Never edit legacy/.","outside":false}],"free":false,"shared":false}', NULL);
INSERT INTO outbox VALUES (31, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'checkpoints.checkpoint', '{"id":"c80a4bde-8fa1-3e55-557e-d0edda78e0a7","task":"8c724132-1211-43b8-56cd-8283c7b6aee1","session":"1e97c927-18bd-4652-85e6-2479043f51af","client":"claude","trigger":"compaction","compactions":1,"branch":"main","commit":"8c93884e83900e2ca05c0cf34e10af22afcaf65f","state":{"task":"8c724132-1211-43b8-56cd-8283c7b6aee1","title":"Move the invoice export to Parquet","named":false,"status":"open","slight":false,"started_at":1577879966.701,"held_since":1577879966.701,"active_at":1577879976.59,"requests":2,"calls":3,"compactions":1,"stage":"","goal":"","next_step":"Write the Parquet reader","saved_in_turn":1,"opening":[1],"opened":true,"instructions":[{"text":"Never edit legacy/.","by":"dev","typed":true,"lifted":[]}],"rules":[{"pattern":"/legacy","mode":"read-only","words":"Never edit legacy/.","outside":false}],"just_ruled":false,"files":["src/app.py"],"todos":[],"decisions":[{"text":"Use pyarrow","saved":true}],"said_next":"","git":{"branch":"main","commit":"8c93884e83900e2ca05c0cf34e10af22afcaf65f","dirty":[],"own":1,"unpushed":1},"dirty_at_start":[]},"details":{"first_request":"Move the invoice export to Parquet. Never edit legacy/.","turns":[{"number":1,"request":"Move the invoice export to Parquet. Never edit legacy/.","answer":"The exporter now writes Parquet.","files":["src/app.py"],"calls":2},{"number":2,"request":"Now add the currency column","answer":"","files":["src/app.py"],"calls":1}],"failing":[],"resolved":[],"errors":[],"subagents":[],"reasoning":"","thought":""},"given":"","at":1577879977.705}', NULL);
INSERT INTO outbox VALUES (32, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'archive.session', '{"id":"1e97c927-18bd-4652-85e6-2479043f51af","client":"claude","machine":"@MACHINE@","worktree":"@REPO@","branch":"main","task":"8c724132-1211-43b8-56cd-8283c7b6aee1","automation":false,"tokens":null,"window":null,"compactions":1,"started_at":1577879966.6788352,"seen_at":1577879977.704935,"ended_at":null,"samples":[]}', NULL);
INSERT INTO outbox VALUES (33, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'archive.event', '{"id":"e4a5c520-1be7-2c55-2d48-9b59ba547ebc","session":"1e97c927-18bd-4652-85e6-2479043f51af","agent":"","task":"8c724132-1211-43b8-56cd-8283c7b6aee1","kind":"request","text":"Now add the currency column","tool":"","command":"","failed":null,"files":[],"position":7,"tokens":null,"at":1577879975.941}', NULL);
INSERT INTO outbox VALUES (34, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'archive.event', '{"id":"94254498-15e5-61b5-5f23-ba05a5bb9046","session":"1e97c927-18bd-4652-85e6-2479043f51af","agent":"","task":"8c724132-1211-43b8-56cd-8283c7b6aee1","kind":"tool","text":"","tool":"Edit","command":"","failed":false,"files":["src/app.py"],"position":8,"tokens":null,"at":1577879976.59}', NULL);
INSERT INTO outbox VALUES (35, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'memories.add', '{"private":false,"client":"","session":"","task":null,"files":{},"due":null,"id":"bc08164e-471a-4339-9b87-464463975588","text":"The tax office wants invoices in euros","kind":"note","origin":"person","at":1577879978.6959429}', NULL);
INSERT INTO outbox VALUES (36, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'tasks.task', '{"id":"8c724132-1211-43b8-56cd-8283c7b6aee1","title":"Move the invoice export to Parquet","holder":"postgres","person":"dev","held_since":1577879966.701,"created_at":1577879966.701,"updated_at":1577879977.827,"status":"open","slight":false,"automation":false,"session_id":"1e97c927-18bd-4652-85e6-2479043f51af","client":"claude","machine":"@MACHINE@","worktree":"@REPO@","branch":"main","files":["src/app.py"],"next_step":"Write the Parquet reader","rules":[{"pattern":"/legacy","mode":"read-only","words":"Never edit legacy/.","outside":false}],"free":false,"shared":false}', NULL);
INSERT INTO outbox VALUES (37, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'archive.session', '{"id":"1e97c927-18bd-4652-85e6-2479043f51af","client":"claude","machine":"@MACHINE@","worktree":"@REPO@","branch":"main","task":"8c724132-1211-43b8-56cd-8283c7b6aee1","automation":false,"tokens":null,"window":null,"compactions":2,"started_at":1577879966.6788352,"seen_at":1577879977.9102728,"ended_at":null,"samples":[]}', NULL);
INSERT INTO outbox VALUES (38, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'checkpoints.given', '{"id":"c80a4bde-8fa1-3e55-557e-d0edda78e0a7","given":"# controlplane: this session''s checkpoint, restored after compaction\nTask 8c724132: Move the invoice export to Parquet\n\n## Enforced for this task (only the user can lift these)\n- legacy (read-only): \"Never edit legacy/.\"\n\n## Requests\n- First: Move the invoice export to Parquet. Never edit legacy/.\n- Latest: Now add the currency column\n\n## Where the work stands\n- Next step: Write the Parquet reader\n- Git: main at 8c93884; 1 commit not pushed\n\n## Files changed\n- src/app.py\n\n## Decisions\n- Use pyarrow\n\n## Earlier turns\n- 1. The first request \u2192 The exporter now writes Parquet.\n\n## Sacred paths (enforced; if one is in your way, stop and ask)\n- data/ (read-only): cannot be made again\n- migrations/ (add-only): applied everywhere\n- *.pem (no-access): my own keys\n- data/cache/ (not protected)\n- `make deploy` (do not run): only the pipeline deploys\n\n## Sources of truth (read before you change what they govern)\n- README.md: What the shop is"}', NULL);
INSERT INTO outbox VALUES (39, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'archive.event', '{"id":"c9610dc3-6365-be6f-53ad-f440b87f5660","session":"1e97c927-18bd-4652-85e6-2479043f51af","agent":"","task":"8c724132-1211-43b8-56cd-8283c7b6aee1","kind":"compaction","text":"","tool":"","command":"","failed":null,"files":[],"position":9,"tokens":null,"at":1577879977.827}', NULL);
INSERT INTO outbox VALUES (40, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'tasks.task', '{"id":"8c724132-1211-43b8-56cd-8283c7b6aee1","title":"Move the invoice export to Parquet","holder":"postgres","person":"dev","held_since":1577879966.701,"created_at":1577879966.701,"updated_at":1577879981.663,"status":"open","slight":false,"automation":false,"session_id":"1e97c927-18bd-4652-85e6-2479043f51af","client":"claude","machine":"@MACHINE@","worktree":"@REPO@","branch":"main","files":["src/app.py"],"next_step":"Write the Parquet reader","rules":[{"pattern":"/legacy","mode":"read-only","words":"Never edit legacy/.","outside":false}],"free":false,"shared":false}', NULL);
INSERT INTO outbox VALUES (41, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'checkpoints.checkpoint', '{"id":"91c5cb0f-716d-5bc2-2423-48aae140eeeb","task":"8c724132-1211-43b8-56cd-8283c7b6aee1","session":"1e97c927-18bd-4652-85e6-2479043f51af","client":"claude","trigger":"stop","compactions":2,"branch":"main","commit":"8c93884e83900e2ca05c0cf34e10af22afcaf65f","state":{"task":"8c724132-1211-43b8-56cd-8283c7b6aee1","title":"Move the invoice export to Parquet","named":false,"status":"open","slight":false,"started_at":1577879966.701,"held_since":1577879966.701,"active_at":1577879981.663,"requests":2,"calls":3,"compactions":2,"stage":"","goal":"","next_step":"Write the Parquet reader","saved_in_turn":1,"opening":[1],"opened":true,"instructions":[{"text":"Never edit legacy/.","by":"dev","typed":true,"lifted":[]}],"rules":[{"pattern":"/legacy","mode":"read-only","words":"Never edit legacy/.","outside":false}],"just_ruled":false,"files":["src/app.py"],"todos":[],"decisions":[{"text":"Use pyarrow","saved":true}],"said_next":"","git":{"branch":"main","commit":"8c93884e83900e2ca05c0cf34e10af22afcaf65f","dirty":[],"own":1,"unpushed":1},"dirty_at_start":[]},"details":{"first_request":"Move the invoice export to Parquet. Never edit legacy/.","turns":[{"number":1,"request":"Move the invoice export to Parquet. Never edit legacy/.","answer":"The exporter now writes Parquet.","files":["src/app.py"],"calls":2},{"number":2,"request":"Now add the currency column","answer":"Done.","files":["src/app.py"],"calls":1}],"failing":[],"resolved":[],"errors":[],"subagents":[],"reasoning":"","thought":""},"given":"","at":1577879981.723}', NULL);
INSERT INTO outbox VALUES (42, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'archive.session', '{"id":"1e97c927-18bd-4652-85e6-2479043f51af","client":"claude","machine":"@MACHINE@","worktree":"@REPO@","branch":"main","task":"8c724132-1211-43b8-56cd-8283c7b6aee1","automation":false,"tokens":null,"window":null,"compactions":2,"started_at":1577879966.6788352,"seen_at":1577879981.723132,"ended_at":null,"samples":[]}', NULL);
INSERT INTO outbox VALUES (43, '271f6a91-ad02-4528-9c7f-d87c1313175a', 'archive.event', '{"id":"a4405423-0aaa-ece1-fcf3-416c571f342c","session":"1e97c927-18bd-4652-85e6-2479043f51af","agent":"","task":"8c724132-1211-43b8-56cd-8283c7b6aee1","kind":"message","text":"Done.","tool":"","command":"","failed":null,"files":[],"position":10,"tokens":null,"at":1577879981.663}', NULL);
CREATE TABLE cache (
    project TEXT NOT NULL,
    name TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (project, name)
) WITHOUT ROWID;
INSERT INTO cache VALUES ('', 'vault_limits', '["(2238634, 1798366732605176293, 72)", 50000000.0, 2000000000.0, 21.0, false]');
INSERT INTO cache VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', 'last_hook', '1577879967.0');
INSERT INTO cache VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', 'memory.follow-ups', '[]');
INSERT INTO cache VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', 'memory.tasks', '[{"id": "8c724132-1211-43b8-56cd-8283c7b6aee1", "title": "Move the invoice export to Parquet", "status": "open", "files": ["src/app.py"], "person": "dev", "words": ["export", "invoic", "mov", "parquet"]}]');
INSERT INTO cache VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', 'policy_checked_at', '1577879967');
INSERT INTO cache VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', 'purges', '[]');
INSERT INTO cache VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', 'purges.done', '[]');
INSERT INTO cache VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', 'sources', '[["README.md", "What the shop is", "dev"]]');
INSERT INTO cache VALUES ('271f6a91-ad02-4528-9c7f-d87c1313175a', 'sources.digests:@REPO@', '{"README.md": ["3d750819", "919b8f5c"]}');
CREATE TABLE source_sightings (
    seq INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    session TEXT NOT NULL,
    root TEXT NOT NULL,
    digests TEXT NOT NULL,  -- JSON, by location
    changed TEXT NOT NULL,  -- JSON: the locations that were flagged then
    UNIQUE (project, session)
);
INSERT INTO source_sightings VALUES (1, '271f6a91-ad02-4528-9c7f-d87c1313175a', '1e97c927-18bd-4652-85e6-2479043f51af', '@REPO@', '{"README.md": "919b8f5c"}', '[]');
CREATE TABLE vault_trees (
    id INTEGER PRIMARY KEY,
    root BLOB NOT NULL UNIQUE,
    rules TEXT NOT NULL DEFAULT '',  -- a checksum of the rules by which its files were last sought
    complete INTEGER NOT NULL DEFAULT 0,  -- whether that search reached its end
    swept_at REAL NOT NULL DEFAULT 0  -- when the last whole sweep began
);
INSERT INTO vault_trees VALUES (1, CAST('@REPO@' AS BLOB), '3264877438', 1, 1577879979.830619);
CREATE TABLE vault_typed_rules (
    tree INTEGER NOT NULL,
    task TEXT NOT NULL,
    at REAL NOT NULL,
    rules TEXT NOT NULL,
    PRIMARY KEY (tree, task)
);
INSERT INTO vault_typed_rules VALUES (1, '8c724132-1211-43b8-56cd-8283c7b6aee1', 1577879967.0490592, '[["/legacy", "read-only", false]]');
CREATE TABLE vault_files (
    tree INTEGER NOT NULL,
    folder BLOB NOT NULL,  -- with its last slash
    name BLOB NOT NULL,
    stamp TEXT NOT NULL,
    kind TEXT NOT NULL,
    mode INTEGER NOT NULL,
    size INTEGER NOT NULL,
    digest TEXT NOT NULL,
    gap TEXT NOT NULL,
    copied_at REAL NOT NULL,
    rule TEXT NOT NULL,
    near INTEGER NOT NULL,
    restless INTEGER NOT NULL,
    added_by TEXT NOT NULL,
    PRIMARY KEY (tree, folder, name)
) WITHOUT ROWID;
INSERT INTO vault_files VALUES (1, CAST('@FOLDER@/' AS BLOB), CAST('shop' AS BLOB), '2236538 4096 1798366726867081932 1798366726867081932', 'folder', 493, 4096, '', '', 0.0, '', 1, 0, '');
INSERT INTO vault_files VALUES (1, CAST('@REPO@/' AS BLOB), CAST('data' AS BLOB), '2236556 4096 1798366741187082212 1798366741187082212', 'folder', 493, 4096, '', '', 0.0, 'data/', 1, 0, '');
INSERT INTO vault_files VALUES (1, CAST('@REPO@/' AS BLOB), CAST('legacy' AS BLOB), '2236545 4096 1798366726863098685 1798366726863098685', 'folder', 493, 4096, '', '', 0.0, 'chat: /legacy', 1, 0, '');
INSERT INTO vault_files VALUES (1, CAST('@REPO@/' AS BLOB), CAST('migrations' AS BLOB), '2236553 4096 1798366726863185303 1798366726863185303', 'folder', 493, 4096, '', '', 0.0, 'migrations/', 1, 0, '');
INSERT INTO vault_files VALUES (1, CAST('@REPO@/' AS BLOB), CAST('signing.pem' AS BLOB), '2236566 2 1798366726863632578 1798366726863632578', 'file', 420, 2, '', 'no-access', 0.0, 'personal: *.pem', 1, 0, '');
INSERT INTO vault_files VALUES (1, CAST('@REPO@/data/' AS BLOB), CAST('cache' AS BLOB), '2236560 4096 1798366726863347414 1798366726863347414', 'folder', 493, 4096, '', '', 0.0, '', 1, 0, '');
INSERT INTO vault_files VALUES (1, CAST('@REPO@/data/' AS BLOB), CAST('prices.csv' AS BLOB), '2236565 3 1798366726863558608 1798366726863558608', 'file', 420, 3, '984a644ec3b56d32b0404777e1eb73390c4b0742a6a0e183f07861056b6746de', '', 1577879960.5955405, 'data/', 1, 0, '');
INSERT INTO vault_files VALUES (1, CAST('@REPO@/legacy/' AS BLOB), CAST('tax.py' AS BLOB), '2236550 2 1798366726863185303 1798366726863185303', 'file', 420, 2, '87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7', '', 1577879967.295796, 'chat: /legacy', 1, 0, '');
INSERT INTO vault_files VALUES (1, CAST('@REPO@/migrations/' AS BLOB), CAST('001.sql' AS BLOB), '2236554 34 1798366726863271441 1798366726863271441', 'file', 420, 34, 'f33fdf87b3279d3859377e64da9d660face1f1d59ea840fdcb8a2f614e09b8cd', '', 1577879962.6304414, 'migrations/', 1, 0, '');
CREATE TABLE vault_copies (digest TEXT PRIMARY KEY, size INTEGER NOT NULL, at REAL NOT NULL) WITHOUT ROWID;
INSERT INTO vault_copies VALUES ('87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7', 2, 1577879967.2959013);
INSERT INTO vault_copies VALUES ('984a644ec3b56d32b0404777e1eb73390c4b0742a6a0e183f07861056b6746de', 3, 1577879960.5958698);
INSERT INTO vault_copies VALUES ('b53aab26f2c6129df2f6f8ca6b81b6142911e5c78a6281b002423966da629adb', 16, 1577879960.5958698);
INSERT INTO vault_copies VALUES ('f33fdf87b3279d3859377e64da9d660face1f1d59ea840fdcb8a2f614e09b8cd', 34, 1577879962.6306658);
CREATE TABLE vault_total (id INTEGER PRIMARY KEY, size INTEGER NOT NULL);
INSERT INTO vault_total VALUES (1, 55);
CREATE TABLE vault_spans (
    id INTEGER PRIMARY KEY,
    tree INTEGER NOT NULL,
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    call TEXT NOT NULL,
    began REAL NOT NULL,
    ended REAL NOT NULL,
    finished INTEGER NOT NULL,
    shell INTEGER NOT NULL,
    facts TEXT NOT NULL
);
INSERT INTO vault_spans VALUES (1, 1, '1e97c927-18bd-4652-85e6-2479043f51af', '', 'eeac44a2-9a26-497c-a59f-a894d5e6beb8', 1577879968.1862938, 1577879968.2077298, 1, 0, '{"client": "claude", "programs": "tidy-up", "task": "8c724132-1211-43b8-56cd-8283c7b6aee1", "excused": false, "git": false, "reflog": 149, "typed": [["/legacy", "read-only", false]], "waived": [], "writes": [], "root": "@REPO@"}');
INSERT INTO vault_spans VALUES (2, 1, '1e97c927-18bd-4652-85e6-2479043f51af', '', 'c5175ecf-2d12-4a49-b21e-882d95c7cc64', 1577879977.499536, 1577879981.6700826, 0, 0, '{"client": "claude", "programs": "rm", "task": "8c724132-1211-43b8-56cd-8283c7b6aee1", "excused": false, "git": false, "reflog": 149, "typed": [["/legacy", "read-only", false]], "waived": [], "writes": [], "root": "@REPO@"}');
INSERT INTO vault_spans VALUES (3, 1, '1e97c927-18bd-4652-85e6-2479043f51af', '', '779d7ba8-0697-4a71-b74f-1ea3b5be64b6', 1577879977.5920231, 1577879981.6700826, 0, 0, '{"client": "claude", "programs": "psql", "task": "8c724132-1211-43b8-56cd-8283c7b6aee1", "excused": false, "git": false, "reflog": 149, "typed": [["/legacy", "read-only", false]], "waived": [], "writes": [], "root": "@REPO@"}');
INSERT INTO vault_spans VALUES (4, 1, '1e97c927-18bd-4652-85e6-2479043f51af', '', 'f5c8136b-f34d-4ae5-9194-75c410931d64', 1577879977.644819, 1577879981.6700826, 0, 0, '{"client": "claude", "programs": "echo", "task": "8c724132-1211-43b8-56cd-8283c7b6aee1", "excused": false, "git": false, "reflog": 149, "typed": [["/legacy", "read-only", false]], "waived": [], "writes": [], "root": "@REPO@"}');
CREATE TABLE vault_incidents (
    id TEXT PRIMARY KEY,
    tree INTEGER NOT NULL,
    at REAL NOT NULL,
    spans TEXT NOT NULL,  -- a JSON list of the calls that may have done it
    client TEXT NOT NULL,  -- these three are empty if the author is unknown
    session TEXT NOT NULL,
    command TEXT NOT NULL,
    doubt TEXT NOT NULL  -- why the author is unknown
);
INSERT INTO vault_incidents VALUES ('427838', 1, 1577879968.2093537, '[1]', 'claude', '1e97c927-18bd-4652-85e6-2479043f51af', 'tidy-up', '');
CREATE TABLE vault_changes (
    incident TEXT NOT NULL,
    path BLOB NOT NULL,
    state TEXT NOT NULL,
    rule TEXT NOT NULL,
    digest TEXT NOT NULL,  -- of the copy in `before`
    before TEXT,  -- JSON; NULL where there was no file
    after TEXT,
    PRIMARY KEY (incident, path)
) WITHOUT ROWID;
INSERT INTO vault_changes VALUES ('427838', CAST('@REPO@/data/orders.csv' AS BLOB), 'damage', 'data/', 'b53aab26f2c6129df2f6f8ca6b81b6142911e5c78a6281b002423966da629adb', '["2236559 16 1798366726863347414 1798366726863347414", "file", 420, 16, "b53aab26f2c6129df2f6f8ca6b81b6142911e5c78a6281b002423966da629adb", "", 1577879960.5952635]', NULL);
CREATE TABLE vault_news (
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    incident TEXT NOT NULL,
    person_told INTEGER NOT NULL,
    PRIMARY KEY (session, agent, incident)
) WITHOUT ROWID;
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES ('streams', 1);
INSERT INTO sqlite_sequence VALUES ('sightings', 17);
INSERT INTO sqlite_sequence VALUES ('outbox', 43);
CREATE INDEX sightings_of_stream ON sightings (stream);
CREATE INDEX file_claims_of_session ON file_claims (project, session);
CREATE INDEX outbox_waiting ON outbox (project, seq) WHERE rejected IS NULL;
CREATE INDEX vault_files_near ON vault_files (tree, near, stamp) WHERE near = 1;
CREATE TRIGGER vault_copy_added AFTER INSERT ON vault_copies
    BEGIN UPDATE vault_total SET size = size + new.size; END;
CREATE TRIGGER vault_copy_removed AFTER DELETE ON vault_copies
    BEGIN UPDATE vault_total SET size = size - old.size; END;
CREATE INDEX vault_spans_by_end ON vault_spans (ended);
CREATE INDEX vault_spans_by_agent ON vault_spans (session, agent);
CREATE INDEX vault_spans_unfinished ON vault_spans (session, finished, call);
CREATE INDEX vault_changes_by_path ON vault_changes (path);
CREATE INDEX vault_changes_pending ON vault_changes (incident) WHERE state = 'pending';
COMMIT;
