"""The flags that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chunkmill.model.errors import SettingsError

if TYPE_CHECKING:
    from chunkmill.settings import Settings

Config = Annotated[Path | None, typer.Option(metavar="FILE", help="Settings file. [default: chunkmill.toml]")]
State = Annotated[Path | None, typer.Option(metavar="DIR", help="The embedded log. [default: .chunkmill]")]
Broker = Annotated[str | None, typer.Option(metavar="HOST:PORT", help="Use Kafka at this address.")]
Prefix = Annotated[str | None, typer.Option(help="Before topic names on Kafka. [default: chunkmill.]")]
Partitions = Annotated[int | None, typer.Option(metavar="N", help="For a new log. [default: 12]")]
ProfileName = Annotated[
    str | None,
    typer.Option("--profile", metavar="P", help="default, letters, rulebook, reader, or a .toml file."),
]
Routes = Annotated[
    list[str] | None,
    typer.Option("--route", metavar="GLOB=PROFILE", help="Choose a profile by path. May be repeated."),
]
Include = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Read only these. May be repeated.")]
Exclude = Annotated[list[str] | None, typer.Option(metavar="GLOB", help="Skip these. May be repeated.")]
Host = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Listen here. [default: 127.0.0.1]")]
Port = Annotated[
    int | None, typer.Option(metavar="N", help="For HTTP. [default: 8700; for a worker, any free port]")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def settings_from(config: Path | None, *, routes: list[str] | None = None, **flags: Any) -> "Settings":
    """The settings, with logging set up as they say."""
    from chunkmill.cli.logs import configure_logging
    from chunkmill.settings import load_settings

    if flags.get("state") and flags.get("broker"):
        raise SettingsError("give --state for the embedded log or --broker for Kafka, not both")
    if "web" in flags:
        flags["web"] = {name: value for name, value in flags["web"].items() if value is not None}
    settings = load_settings(config, routes=[_route(text) for text in routes] if routes else None, **flags)
    configure_logging(settings.log_level, settings.log_format)
    return settings


def _route(text: str) -> dict[str, str]:
    glob, _, profile = text.rpartition("=")
    if not glob or not profile:
        raise SettingsError(f"--route {text}: write it as GLOB=PROFILE, such as 'letters/**=letters'")
    return {"match": glob, "profile": profile}
