import pytest

from chunkmill.buckets.attributes import META_BYTES, parse_attributes
from chunkmill.model.errors import DocumentError, ErrorCode


def test_the_file_overrides_the_route_key_by_key():
    assert parse_attributes(b'{"groups": ["hr"]}', {"groups": ["all"], "site": "x"}) == {
        "groups": ["hr"],
        "site": "x",
    }


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    assert parse_attributes('{\r\n"owner": "Zoë"\r\n}\r\n'.encode(encoding), {}) == {"owner": "Zoë"}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b'{"a": 1,\n}', "line"),
        (b'["staff"]', "one JSON object"),
        (b'{"groups": [], "groups": ["all"]}', "`groups` twice"),
        (b'{"\\ud800": 1, "\\ud800": 2}', "ud800` twice"),
        (b'{"a": NaN}', "NaN"),
        (b'{"a": 1e999}', "1e999"),
        (b'{"a": 123456789012345678901234567890}', "cannot carry"),
        (b'{"a": "\\ud800"}', "cannot carry"),
        ('{"a": "é"}'.encode("cp1252"), "not UTF-8"),
        (b'{"a":' * 40 + b"1" + b"}" * 40, "nests"),
        (b"[" * 30_000, "cannot carry|not JSON"),
        (b" " * META_BYTES + b"{}", "larger"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubtful_file_fails_the_document(data, cause):
    with pytest.raises(DocumentError, match=cause) as refusal:
        parse_attributes(data, {"groups": ["all"]})
    assert refusal.value.code == ErrorCode.INVALID_ATTRIBUTES
