"""`up`, `worker` and `topics create`."""

from enum import StrEnum
from typing import Annotated

import typer

from chunkmill.cli import options
from chunkmill.cli.terminal import emit

Bucket = Annotated[
    str | None,
    typer.Argument(metavar="BUCKET", help="A folder or s3://bucket/prefix. [default: the log's own]"),
]


class StageName(StrEnum):
    watch = "watch"
    chunk = "chunk"
    enrich = "enrich"
    validate = "validate"
    publish = "publish"


def register(app: typer.Typer) -> None:
    app.command()(up)
    app.command()(worker)
    topics = typer.Typer(help="Manage the topics.", no_args_is_help=True)
    topics.command()(create)
    app.add_typer(topics, name="topics")


def up(
    bucket: Bucket = None,
    once: Annotated[bool, typer.Option("--once", help="Drain the bucket, print a summary and exit.")] = False,
    profile: options.ProfileName = None,
    routes: options.Routes = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    host: options.Host = None,
    port: options.Port = None,
    state: options.State = None,
    broker: options.Broker = None,
    prefix: options.Prefix = None,
    partitions: options.Partitions = None,
    config: options.Config = None,
) -> None:
    """Run every stage and the dashboard."""
    settings = options.settings_from(
        config,
        bucket=bucket,
        profile=profile,
        routes=routes,
        include=include,
        exclude=exclude,
        web={"host": host, "port": port},
        state=state,
        broker=broker,
        prefix=prefix,
        partitions=partitions,
    )
    from chunkmill.cli.serving import serve

    raise typer.Exit(serve(settings, [stage.value for stage in StageName], dashboard=True, once=once))


def worker(
    stage: Annotated[
        StageName, typer.Argument(metavar="STAGE", help="watch, chunk, enrich, validate or publish.")
    ],
    bucket: Bucket = None,
    profile: options.ProfileName = None,
    routes: options.Routes = None,
    include: options.Include = None,
    exclude: options.Exclude = None,
    host: options.Host = None,
    port: options.Port = None,
    state: options.State = None,
    broker: options.Broker = None,
    prefix: options.Prefix = None,
    partitions: options.Partitions = None,
    config: options.Config = None,
) -> None:
    """Run one stage. Start more to scale, all with the same routes and profiles."""
    settings = options.settings_from(
        config,
        bucket=bucket,
        profile=profile,
        routes=routes,
        include=include,
        exclude=exclude,
        web={"host": host, "port": port},
        state=state,
        broker=broker,
        prefix=prefix,
        partitions=partitions,
    )
    from chunkmill.cli.serving import serve

    raise typer.Exit(serve(settings, [stage.value]))


def create(
    bucket: Bucket = None,
    state: options.State = None,
    broker: options.Broker = None,
    prefix: options.Prefix = None,
    partitions: options.Partitions = None,
    config: options.Config = None,
) -> None:
    """Create the topics that are missing, and list them all."""
    import asyncio

    from chunkmill.buckets import locate
    from chunkmill.model.topics import declared_topics
    from chunkmill.runtimes import open_runtime

    settings = options.settings_from(
        config, bucket=bucket, state=state, broker=broker, prefix=prefix, partitions=partitions
    )

    async def partition_count() -> int:
        location = locate(settings.bucket) if settings.bucket else None
        async with open_runtime(settings, create=True, bucket=location) as log:
            return log.partitions

    count = asyncio.run(partition_count())
    for name in declared_topics():
        emit(f"{settings.prefix if settings.broker else ''}{name}\t{count} partitions\n".encode())
