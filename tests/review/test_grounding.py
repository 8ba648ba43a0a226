import pytest

from reviewer.review.grounding import locate

SOURCE = """def total(lines):
    amount = 0
    for line in lines:
        amount += line.price * line.count
    return amount

def count(lines):
    amount = 0
    print(*lines, ...)
}"""
LINES = SOURCE.splitlines()


@pytest.mark.parametrize(
    ("quote", "near", "span"),
    [
        ("amount += line.price * line.count", 4, (4, 4)),
        ("amount+=line.price*line.count", 99, (4, 4)),
        ("amount = 0", 7, (8, 8)),
        ("amount = 0", 0, (2, 2)),
        ("+    return amount", 5, (5, 5)),
        ("    5 +    return amount", 5, (5, 5)),
        ("3: for line in lines:\n4: amount += line.price * line.count", 3, (3, 4)),
        ("3 | for line in lines:", 3, (3, 3)),
        ("-    amount = 1\n+    amount = 0\n     for line in lines:", 2, (2, 3)),
        ("def total(lines):\n    ...\n    return amount", 1, (1, 5)),
        ("amount += … line.count", 4, (4, 4)),
        ("print(*lines, ...)", 9, (9, 9)),
        ("```python\nreturn amount\n```", 5, (5, 5)),
        ("`return amount`", 5, (5, 5)),
        ("}", 10, (10, 10)),
    ],
)
def test_a_true_quote_is_found_however_it_is_dressed(quote, near, span):
    assert locate(quote, LINES, near) == span


@pytest.mark.parametrize(
    "quote",
    [
        "",
        "   ",
        "...",
        "a",
        "):",
        "a...m...o...u",
        "amount -= line.price",
        "return amount ... def total",
        "amount = 0\nreturn amount",
    ],
)
def test_an_invented_or_empty_quote_is_not(quote):
    assert locate(quote, LINES, 2) is None
