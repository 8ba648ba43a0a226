CREATE TABLE sessions (
    id INTEGER PRIMARY KEY,
    user_id INTEGER NOT NULL,
    expires_at INTEGER NOT NULL -- Unix seconds
);
CREATE INDEX sessions_expires_at ON sessions (expires_at);
