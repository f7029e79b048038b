import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Each module in tests/fixtures is a plugin, so that its fixtures reach every test.
pytest_plugins = [
    f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/*.py"))
]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=HealthCheck,
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """The folder of real documents, which is not part of the project."""
    folder = os.environ.get("CHUNKMILL_CORPUS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set CHUNKMILL_CORPUS to a folder of real documents")
    return Path(folder).resolve()
