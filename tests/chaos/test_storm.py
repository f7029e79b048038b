"""The short form of the fault test. `make chaos` is the long one."""

import pytest

from tests.chaos.storm import Plan, storm


@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    "brokers", [pytest.param(0, id="embedded"), pytest.param(1, id="kafka", marks=pytest.mark.kafka)]
)
def test_faults_lose_and_double_nothing(brokers, tmp_path):
    report = storm(Plan(seed=1, documents=100, faults=5, brokers=brokers, workers=1, patience=150), tmp_path)
    assert report.findings == []
    assert report.runs >= 80
