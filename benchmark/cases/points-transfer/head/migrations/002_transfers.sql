CREATE TABLE transfers (
    id INTEGER PRIMARY KEY,
    sender INTEGER NOT NULL REFERENCES members (id),
    recipient INTEGER NOT NULL REFERENCES members (id),
    points INTEGER NOT NULL
);
