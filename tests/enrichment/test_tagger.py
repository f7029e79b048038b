import json
import sys

import pytest

from chunkmill.enrichment import Enricher, EnrichmentOptions
from chunkmill.model.errors import SettingsError
from tests.support.chunking import chunks_of

MODEL = "dslim/bert-base-NER"
UNAIDED = "Nobody expected phones made by Nokia to amuse Voltaire."


def test_a_model_without_the_extra_is_refused_with_the_remedy(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(SettingsError, match=r"pip install '\.\[ner\]'"):
        Enricher(EnrichmentOptions(model=MODEL))


@pytest.fixture(scope="module")
def with_model():
    pytest.importorskip("transformers", reason="needs the `ner` extra")
    return Enricher(EnrichmentOptions(model=MODEL))


@pytest.mark.models
def test_the_model_finds_names_that_the_rules_miss(with_model):
    by_rules = Enricher(EnrichmentOptions(entities=True)).describe(UNAIDED)
    assert by_rules.companies == by_rules.people == []
    traits = with_model.describe(UNAIDED)
    assert (traits.companies, traits.people) == (["Nokia"], ["Voltaire"])


@pytest.mark.models
def test_a_name_far_past_the_first_window_is_found(with_model):
    assert with_model.describe("The rain fell on the fields all day. " * 130 + UNAIDED).companies == ["Nokia"]


@pytest.mark.models
def test_a_profile_names_a_model_folder_beside_it(with_model, tmp_path):
    from huggingface_hub import snapshot_download

    folder = snapshot_download(MODEL, allow_patterns=["*.json", "*.txt", "model.safetensors"])
    (tmp_path / "tagger").symlink_to(folder)
    (tmp_path / "news.toml").write_text('extend = "default"\n[enrichment]\nmodel = "tagger"\n')
    [chunk] = chunks_of(UNAIDED, profile=tmp_path / "news.toml")
    assert chunk.chunk["metadata"]["companies"] == ["Nokia"]


@pytest.mark.models
@pytest.mark.parametrize(
    ("config", "message"),
    [(None, "is not a folder or a Hugging Face name"), ({"id2label": {"0": "POSITIVE"}}, "has no label for")],
)
def test_a_folder_without_a_tagger_is_refused_at_once(with_model, tmp_path, config, message):
    if config:
        (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(SettingsError, match=message):
        Enricher(EnrichmentOptions(model=str(tmp_path)))
