from chunkmill.model.batches import in_batches


def test_a_batch_ends_with_the_item_that_passes_the_limit():
    assert list(in_batches(["ab", "c", "de", "fghij", "k"], len, 3)) == [["ab", "c", "de"], ["fghij"], ["k"]]


def test_no_items_make_no_batch():
    assert list(in_batches([], len, 3)) == []
