from invoicing.models import Invoice, Line
from invoicing.statements import monthly_statement

try:
    statement = monthly_statement([Invoice("A-1", (Line("Paper", 500, 2),), 20)])
except TypeError as error:
    raise AssertionError(f"the statement could not be made: {error}") from error
assert statement == {"A-1": 1200}, statement
