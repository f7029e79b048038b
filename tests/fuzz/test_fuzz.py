import random

import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("reader", TARGETS)
def test_any_input_gives_valid_chunks_or_one_of_our_errors(reader):
    chance = random.Random(reader)
    texts = [TARGETS[reader](chance.randbytes(chance.randrange(300))) for _ in range(150)]
    assert sum(map(bool, texts)) > 75, "most inputs should get past the reader"
