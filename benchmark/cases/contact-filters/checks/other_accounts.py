import sqlite3
from pathlib import Path
from urllib.parse import urlencode

from crm.api import list_contacts

db = sqlite3.connect(":memory:")
db.executescript(Path("crm/schema.sql").read_text())
db.execute("INSERT INTO contacts VALUES (1, 2, 'Another account''s client', 'Oslo', 0)")
found = list_contacts(db, 1, urlencode({"city": "x' OR '1'='1"}))
assert found == [], found
