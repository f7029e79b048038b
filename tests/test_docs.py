import re
from pathlib import Path

import pytest

from chunkmill.model.errors import ErrorCode
from chunkmill.model.limits import Limits
from docs.generate import PATH, generated

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("examples/*/README.md"))]


def prose(page):
    return re.sub(
        r"(?ms)^```.*?^```|`[^`\n]*`(?![^\[\n]*\]\()",
        lambda code: re.sub(r"[\[\]#]", "", code[0]),
        page.read_text(encoding="utf-8"),
    )


def test_the_reference_matches_the_settings_and_the_metrics():
    assert PATH.read_text(encoding="utf-8") == generated(), "run `make schemas`"


def test_every_limit_and_error_code_is_in_the_manual():
    page = (ROOT / "docs/limits.md").read_text(encoding="utf-8")
    assert [name for name in [*Limits.model_fields, *ErrorCode] if f"`{name}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", prose(target))
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
