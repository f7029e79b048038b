"""The tokenizer that a budget is counted in: one of OpenAI's, or an embedding model's own."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from chunkmill.model.errors import SettingsError
from chunkmill.text.tokens import CL100K, count_each, count_tokens
from chunkmill.text.vocabularies import VOCABULARIES

# A Hugging Face encoding takes some 200 bytes for each token, so a long text is counted in slices.
SLICE_CHARS = 256 * 1024


@dataclass(frozen=True, slots=True)
class Ruler:
    count: Callable[[str], int]
    count_each: Callable[[Sequence[str]], list[int]]
    special_tokens: int = 0
    """How many tokens the model adds to every input. The counts leave them out."""
    is_cl100k: bool = False
    """Its counts add up over lines and words, and are the ones that `token_count` reports."""


@cache
def load_ruler(tokenizer: str) -> Ruler:
    """`tokenizer` is cl100k_base, o200k_base, a Hugging Face model's name, its folder or a tokenizer.json."""
    if tokenizer == CL100K:
        return Ruler(count_tokens, count_each, is_cl100k=True)
    if tokenizer in VOCABULARIES:
        return Ruler(partial(count_tokens, encoding=tokenizer), partial(count_each, encoding=tokenizer))
    model = _hugging_face(tokenizer)

    def count(text: str) -> int:
        slices = (text[at : at + SLICE_CHARS] for at in range(0, len(text), SLICE_CHARS))
        return sum(len(model.encode(part, add_special_tokens=False).ids) for part in slices)

    return Ruler(count, lambda texts: list(map(count, texts)), len(model.encode("").ids))


def _hugging_face(tokenizer: str) -> Any:
    choices = f"name one of {', '.join(VOCABULARIES)}, a Hugging Face model or a tokenizer.json"
    try:
        from tokenizers import Tokenizer
    except ImportError:
        raise SettingsError(
            f"tokenizer: `{tokenizer}` is not {' or '.join(VOCABULARIES)}; "
            "a Hugging Face tokenizer needs an extra: pip install '.[tokenizers]' in the chunkmill checkout"
        ) from None
    path = Path(tokenizer).expanduser()
    try:
        if path.exists() or path.suffix == ".json":
            definition = (path / "tokenizer.json" if path.is_dir() else path).read_text("utf-8-sig")
        else:
            definition = Tokenizer.from_pretrained(tokenizer).to_str()
        # Many tokenizers truncate or pad to a fixed length, which would make every count the same.
        model = Tokenizer.from_str(json.dumps(json.loads(definition) | {"truncation": None, "padding": None}))
        # From release 1.0 of the library, only a compiled tokenizer encodes.
        return model.compile() if hasattr(model, "compile") else model
    except Exception as error:  # The library raises no narrower type.
        cause = str(error).strip().partition("\n")[0]
        raise SettingsError(f"tokenizer: cannot load `{tokenizer}` ({cause}); {choices}") from None
