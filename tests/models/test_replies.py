from math import inf, nan
from types import SimpleNamespace

import pytest

from reviewer.models.listing import Listing
from reviewer.models.replies import read_usage

PRICED = Listing({"input_cost_per_token": 0.001, "output_cost_per_token": 0.01})


@pytest.mark.parametrize(
    ("reported", "cost"), [(0.05, 0.05), (None, 0.2), (-1, 0.2), (inf, 0.2), (nan, 0.2)]
)
def test_a_cost_that_cannot_be_true_gives_way_to_the_listed_price(reported, cost):
    usage = SimpleNamespace(prompt_tokens=100, completion_tokens=10)
    response = SimpleNamespace(usage=usage, _hidden_params={"response_cost": reported})
    assert read_usage(response, PRICED).cost == pytest.approx(cost)
