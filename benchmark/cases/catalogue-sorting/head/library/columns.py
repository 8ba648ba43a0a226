from enum import Enum


class Column(Enum):
    TITLE = "title"
    YEAR = "year"
    PRICE = "price"
