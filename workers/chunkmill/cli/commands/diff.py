"""`diff`: a preview of what another profile would change."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from chunkmill.cli import options
from chunkmill.cli.terminal import FAILED, complain, emit_json, emit_lines
from chunkmill.model.errors import SettingsError


def register(app: typer.Typer) -> None:
    app.command()(diff)


def diff(
    path: Annotated[Path, typer.Argument(metavar="PATH", help="A file or a folder.", readable=False)],
    against: Annotated[str, typer.Option(metavar="P", help="The profile to try: a name or a .toml file.")],
    profile: Annotated[
        str | None, typer.Option(metavar="P", help="The profile in use. [default: as the routes choose]")
    ] = None,
    samples: Annotated[int, typer.Option(metavar="N", min=0, help="How many boundaries to show.")] = 5,
    as_json: options.AsJson = False,
    config: options.Config = None,
) -> None:
    """Show what another profile would change. Nothing is published."""
    from chunkmill.cli.progress import progress
    from chunkmill.ops.diff import compare
    from chunkmill.ops.diff_text import diff_lines
    from chunkmill.ops.local_files import LocalFile, local_files
    from chunkmill.profiles import Router

    settings = options.settings_from(config)
    before, after = Router(settings, only=profile), Router(settings, only=against)
    if not (path.is_file() or path.is_dir()):
        raise SettingsError(f"{path}: no such file or folder")
    # A folder stands for a bucket, so ids, routes and exclusions start from it.
    files = local_files([path], path if path.is_dir() else Path(), before)
    with progress() as show:

        def shown() -> Iterator[LocalFile]:
            for number, file in enumerate(files, 1):
                show(f"{number} of {len(files)}: {file.document_id}")
                yield file

        result = compare(shown(), before, after, settings.limits, samples)
    failures = [(side, failure) for side in ("before", "after") for failure in result[side]["failures"]]
    for side, failure in failures:
        complain(f"{failure['document_id']}: fails {side} the change: {failure['message']}")
    if as_json:
        emit_json(result)
    else:
        emit_lines(diff_lines(result))
    raise typer.Exit(FAILED if failures else 0)
