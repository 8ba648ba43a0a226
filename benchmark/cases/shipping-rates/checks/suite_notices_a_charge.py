import unittest

from shipping import rates


def suite_passes():
    return unittest.TestLoader().discover("tests").run(unittest.TestResult()).wasSuccessful()


assert suite_passes()
rates.FREE_FROM_CENTS = 10**9
assert not suite_passes(), "the tests pass although nothing ships free"
