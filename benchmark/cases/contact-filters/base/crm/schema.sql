CREATE TABLE contacts (
    id INTEGER PRIMARY KEY,
    account_id INTEGER NOT NULL,
    company TEXT NOT NULL,
    city TEXT NOT NULL,
    starred INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX contacts_account ON contacts (account_id);
