import orjson
from hypothesis import given
from hypothesis import strategies as st

from chunkmill.buckets.names import id_of, path_of

AWKWARD = st.sampled_from([b"\\", b"x", b"5c", b"e9", b"\xe9", b"\xc3", b"\xa9", b"\xed\xa0\x80", b"/"])


@given(st.lists(AWKWARD | st.binary(max_size=2), max_size=12).map(b"".join))
def test_any_path_has_a_json_safe_id_that_maps_back(path):
    assert path_of(orjson.loads(orjson.dumps(id_of(path)))) == path


def test_a_valid_name_is_its_own_id():
    assert id_of("手册/a b+é%20\\n.md".encode()) == "手册/a b+é%20\\n.md"


def test_a_stray_byte_and_its_spelling_are_different_documents():
    assert id_of(b"caf\xe9.md") == r"caf\xe9.md"
    assert id_of(rb"caf\xe9.md") == r"caf\x5cxe9.md"
