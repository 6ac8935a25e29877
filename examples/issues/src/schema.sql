-- AUTOINCREMENT, so that a deleted issue's number never comes to mean another.
CREATE TABLE IF NOT EXISTS issue (
    number   INTEGER PRIMARY KEY AUTOINCREMENT,
    title    TEXT NOT NULL,
    body     TEXT NOT NULL,
    closed   INTEGER NOT NULL DEFAULT 0,
    priority INTEGER NOT NULL,
    author   TEXT NOT NULL,
    created  TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
) STRICT;

CREATE TABLE IF NOT EXISTS comment (
    id      INTEGER PRIMARY KEY,
    issue   INTEGER NOT NULL REFERENCES issue ON DELETE CASCADE,
    text    TEXT NOT NULL,
    author  TEXT NOT NULL,
    created TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
) STRICT;

CREATE INDEX IF NOT EXISTS comment_by_issue ON comment (issue);
