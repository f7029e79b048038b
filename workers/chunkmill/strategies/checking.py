"""What the strategies' checks have in common."""

from typing import TypeVar

from pydantic import BaseModel, ValidationError

from chunkmill.model.codec import first_problem
from chunkmill.model.errors import DocumentError, ErrorCode
from chunkmill.model.events import Chunk, DocumentStarted

Sizes = TypeVar("Sizes", bound=BaseModel)


def stated_sizes(started: DocumentStarted, model: type[Sizes]) -> Sizes:
    """The sizes that a run was cut to. A newer release may have added some, which must not fail the run."""
    known = {name: size for name, size in started.sizes.items() if name in model.model_fields}
    try:
        return model.model_validate(known)
    except ValidationError as error:
        cause = f"the sizes in `document.started` are malformed ({first_problem(error)})"
        raise DocumentError(ErrorCode.MALFORMED_EVENT, cause) from None


def broken_rule(chunk: Chunk, rule: str, problem: str) -> DocumentError:
    place = f"chunk {chunk.index} (line {chunk.span.start_line})"
    return DocumentError(ErrorCode.INVALID_CHUNK, f"{place} breaks the rule `{rule}`: {problem}")
