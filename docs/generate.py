"""Writes reference.md from the settings models and the list of metrics: `make schemas`."""

import json
from collections.abc import Iterator
from pathlib import Path

from prometheus_client.metrics import MetricWrapperBase
from pydantic import BaseModel

from chunkmill import metrics
from chunkmill.model.limits import Limits
from chunkmill.settings import Settings
from chunkmill.settings.routes import Route

PATH = Path(__file__).with_name("reference.md")


def setting_rows(model: type[BaseModel], table: str = "") -> Iterator[str]:
    for name, field in model.model_fields.items():
        if isinstance(field.default, Limits):
            yield f"| `{name}.*` | | See [limits](limits.md). |"
        elif isinstance(field.default, BaseModel):
            yield from setting_rows(type(field.default), f"{name}.")
        else:
            has_default = not field.is_required() and not field.default_factory and field.default is not None
            default = f"`{json.dumps(field.default, default=str)}`" if has_default else ""
            yield f"| `{table}{name}` | {default} | {field.description} |"
        if name == "routes":
            yield from setting_rows(Route, "routes.")


def metric_rows() -> Iterator[str]:
    for metric in vars(metrics).values():
        if isinstance(metric, MetricWrapperBase):
            (family,) = metric.describe()
            name = family.name + ("_total" if family.type == "counter" else "")
            yield f"| `{name}` | {family.type} | {', '.join(metric._labelnames)} | {family.documentation} |"


def generated() -> str:
    return "\n".join(
        [
            "<!-- Written by `make schemas`. -->\n# Reference\n",
            "## Settings\n\n[Settings and profiles](settings.md) says how to give them.\n",
            "| key | default | meaning |\n| --- | --- | --- |",
            *setting_rows(Settings),
            "\n## Metrics\n\nThe usual process metrics are there too, as `chunkmill_process_*`.\n",
            "| name | type | labels | meaning |\n| --- | --- | --- | --- |",
            *metric_rows(),
            "",
        ]
    )


if __name__ == "__main__":
    PATH.write_text(generated(), encoding="utf-8")
