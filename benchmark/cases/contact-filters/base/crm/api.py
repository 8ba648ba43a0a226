import sqlite3
from urllib.parse import parse_qsl

from crm.contacts import find_contacts


def list_contacts(db: sqlite3.Connection, account_id: int, query_string: str) -> list[dict] | dict:
    query = dict(parse_qsl(query_string))
    rows = find_contacts(db, account_id)
    if query.get("count") == "1":
        return {"count": len(rows)}
    return [{"id": contact_id, "company": company, "city": city} for contact_id, company, city in rows]
