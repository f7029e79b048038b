import json
from pathlib import Path

import jsonschema
import pytest

from chunkmill.model.codec import encode
from chunkmill.profiles.loader import built_in_names
from schemas.generate import generated
from tests.support.chunking import run_of

ROOT = Path(__file__).parents[1]
SCHEMAS = ROOT / "schemas"


def test_the_published_schemas_match_the_models():
    files = [path for path in SCHEMAS.rglob("*") if path.suffix in (".json", ".yaml")]
    on_disk = {path.relative_to(SCHEMAS).as_posix(): path.read_text(encoding="utf-8") for path in files}
    assert on_disk == generated(), "run `make schemas`"


@pytest.mark.parametrize("profile", built_in_names())
def test_real_events_and_records_satisfy_them(profile):
    source = ROOT / "examples/inbox/notes/harbour-report-2025.txt"
    run = run_of(source.read_bytes(), source.name, profile)
    assert run.completed.chunk_count
    for event in run.events():
        jsonschema.validate(json.loads(encode(event)), json.loads(generated()[f"events/{event.type}.json"]))
    for chunk in run.chunks():
        jsonschema.validate(chunk.chunk, json.loads(generated()[f"records/{run.started.strategy}.json"]))
