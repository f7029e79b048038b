"""The `chunkmill` command. Data goes to standard output and messages to standard error."""

import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from chunkmill.cli import commands
from chunkmill.cli.terminal import FAILED, USAGE, complain
from chunkmill.model.errors import ChunkmillError, SettingsError
from chunkmill.model.release import RELEASE

INTERRUPTED = 130


def _print_release(wanted: bool) -> None:
    if wanted:
        print(f"chunkmill {RELEASE}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", help="Print the release.", callback=_print_release, is_eager=True)
    ] = False,
) -> None:
    """Turn a bucket of documents into a live, validated stream of chunks."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="chunkmill",
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    for module in pkgutil.iter_modules(commands.__path__, f"{commands.__name__}."):
        import_module(module.name).register(app)
    return app


def main() -> None:
    try:
        build_app()(prog_name="chunkmill")
    except ChunkmillError as error:
        complain(str(error))
        sys.exit(USAGE if isinstance(error, SettingsError) else FAILED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`. Keep the final flush from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
