-- The team '' is that of the keys whose names have none.
ALTER TABLE issue ADD COLUMN team TEXT NOT NULL DEFAULT '';
CREATE INDEX issue_by_team ON issue (team, closed);

CREATE TABLE audit (
    id      INTEGER PRIMARY KEY,
    time    TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ')),
    caller  TEXT NOT NULL,
    method  TEXT NOT NULL,
    name    TEXT NOT NULL,
    outcome TEXT NOT NULL
) STRICT;
