-- The files of open tasks, kept by triggers, so that a hook finds by its path who else has changed one.
CREATE TABLE task_files (
    project TEXT NOT NULL,
    path TEXT NOT NULL,
    task TEXT NOT NULL,
    PRIMARY KEY (project, path, task)
) WITHOUT ROWID;
CREATE INDEX task_files_of_task ON task_files (project, task);

CREATE VIEW open_task_files AS
    SELECT DISTINCT project, value AS path, tasks.id AS task FROM tasks, json_each(body, '$.files')
    WHERE offered AND value NOT LIKE '/%';
INSERT INTO task_files SELECT * FROM open_task_files;

CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN
    DELETE FROM task_files WHERE project = NEW.project AND task = NEW.id;
    INSERT INTO task_files SELECT * FROM open_task_files WHERE project = NEW.project AND task = NEW.id;
END;
CREATE TRIGGER task_changed AFTER UPDATE ON tasks
WHEN OLD.offered <> NEW.offered OR json_extract(OLD.body, '$.files') <> json_extract(NEW.body, '$.files')
BEGIN
    DELETE FROM task_files WHERE project = OLD.project AND task = OLD.id;
    INSERT INTO task_files SELECT * FROM open_task_files WHERE project = NEW.project AND task = NEW.id;
END;
CREATE TRIGGER task_removed AFTER DELETE ON tasks BEGIN
    DELETE FROM task_files WHERE project = OLD.project AND task = OLD.id;
END;
