"""Events to bytes and back."""

from typing import Any, get_args

import orjson
from pydantic import ValidationError

from chunkmill.model.errors import DocumentError, ErrorCode, OutdatedWorker
from chunkmill.model.events import Chunk, Event, UnplacedChunk, carry_embedding_text
from chunkmill.model.release import SCHEMA_VERSION

EVENT_TYPES: dict[str, type[Event]] = {model.model_fields["type"].default: model for model in get_args(Event)}
_CHUNKS = (Chunk, UnplacedChunk)


def _fields(model: Any) -> object:
    # A model's __dict__ holds its fields in their declared order, and is much faster than model_dump.
    # `isinstance` is slow for pydantic's classes, and this is called for every span and decision too.
    return model.event_fields() if type(model) in _CHUNKS else vars(model)


def encode(value: object) -> bytes:
    try:
        return orjson.dumps(value, default=_fields)
    except orjson.JSONEncodeError as error:
        raise DocumentError(
            ErrorCode.MALFORMED_EVENT, f"an event cannot be written as JSON ({error})"
        ) from None


def decode(value: bytes, *, may_be_unplaced: bool = False) -> Event | None:
    """The event in `value`, or None if this release does not know its type."""
    try:
        fields = orjson.loads(value)
    except orjson.JSONDecodeError as error:
        raise DocumentError(ErrorCode.MALFORMED_EVENT, f"an event is not JSON ({error})") from None
    if not isinstance(fields, dict) or not isinstance(fields.get("type"), str):
        raise DocumentError(ErrorCode.MALFORMED_EVENT, "an event is not an object with a `type`")
    schema = fields.get("schema_version")
    if isinstance(schema, int) and schema > SCHEMA_VERSION:
        raise OutdatedWorker(
            f"an event has schema version {schema} and this release reads up to {SCHEMA_VERSION}; "
            "upgrade chunkmill"
        )
    model = EVENT_TYPES.get(fields["type"])
    if model is not Chunk and fields.get("attributes"):
        # orjson reads deeper than it writes, and a failure must be able to pass the attributes on.
        encode(fields)
    if may_be_unplaced and model is Chunk and "span" not in fields and "index" not in fields:
        model = UnplacedChunk
    try:
        event: Event | None = model.__pydantic_validator__.validate_python(fields) if model else None
    except ValidationError as error:
        cause = f"a `{fields['type']}` event is malformed ({first_problem(error)})"
        raise DocumentError(ErrorCode.MALFORMED_EVENT, cause) from None
    if type(event) is Chunk:
        carry_embedding_text(event, fields.get("embedding_text"))
    return event


def first_problem(error: ValidationError) -> str:
    problem = error.errors(include_url=False, include_input=False)[0]
    place = ".".join(map(str, problem["loc"]))
    return f"{place}: {problem['msg']}" if place else problem["msg"]
