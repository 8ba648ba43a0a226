CREATE TABLE teams (id INTEGER PRIMARY KEY, name TEXT NOT NULL);

CREATE TABLE tickets (
    id INTEGER PRIMARY KEY,
    team_id INTEGER NOT NULL REFERENCES teams (id),
    subject TEXT NOT NULL,
    opened_at INTEGER NOT NULL,
    closed_at INTEGER
);
