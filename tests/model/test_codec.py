import pytest

from chunkmill.model.codec import decode, encode
from chunkmill.model.errors import DocumentError, OutdatedWorker
from chunkmill.model.events import DocumentRemoved


def test_unknown_fields_and_types_are_ignored():
    assert decode(b'{"type":"document.removed","document_id":"a","new":1}') == DocumentRemoved(
        document_id="a"
    )
    assert decode(b'{"type":"document.admired"}') is None


def test_a_value_starts_with_its_type_and_schema():
    assert encode(DocumentRemoved(document_id="é")).startswith(
        b'{"type":"document.removed","schema_version":1,'
    )


@pytest.mark.parametrize(
    ("value", "cause"),
    [(b"\xff", "not JSON"), (b"[1]", "not an object"), (b'{"type":"document.removed"}', "document_id")],
)
def test_a_malformed_event_says_what_is_wrong(value, cause):
    with pytest.raises(DocumentError, match=cause):
        decode(value)


def test_attributes_too_deep_to_write_again_are_refused_on_reading():
    with pytest.raises(DocumentError, match="cannot be written"):
        decode(b'{"type":"document.failed","attributes":' + b'{"a":' * 300 + b"1" + b"}" * 301)


def test_a_newer_schema_is_not_the_documents_fault():
    with pytest.raises(OutdatedWorker, match="upgrade"):
        decode(b'{"type":"chunk","schema_version":2}')
