"""How long `verify` takes on many small documents, and whether its memory grows with them.

python -m benchmarks.verify [--files N] [--broker HOST:PORT]

The log is filled with the publish stage's own code from one run that is cut once, since the whole pipeline
would take minutes. `verify` must then agree, and must notice one deleted file.
"""

import argparse
import asyncio
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from benchmarks.large_bucket import name_of, write
from benchmarks.pipeline import new_log
from benchmarks.processes import measure
from chunkmill.buckets import locate, open_bucket
from chunkmill.buckets.documents import list_documents
from chunkmill.model.codec import decode
from chunkmill.model.messages import FINGERPRINT, Message, Record, one_by_one
from chunkmill.model.topics import VALIDATED
from chunkmill.profiles import Router
from chunkmill.runtimes import open_runtime
from chunkmill.settings import Settings
from chunkmill.stages.publish.ledger import Ledger
from chunkmill.stages.publish.revision import Revision
from chunkmill.stages.runs import collect_run

BATCH = 5000


async def publish_copies(settings: Settings, bucket: Path, numbers: range) -> None:
    for number in numbers:
        write(bucket, number)
    async with open_runtime(settings) as log, open_bucket(locate(str(bucket)), settings) as source:
        run = collect_run([decode(one.value) async for batch in log.read(VALIDATED) for one in batch])
        listed = (await list_documents(source, Router(settings))).documents
        ledger, messages = Ledger(), list[Message]()
        for name in map(name_of, numbers):
            chunks = [
                one.model_copy(update={"document_id": name, "key": str(uuid4())}) for one in run.chunks()
            ]
            first = Record(VALIDATED, 0, 0, 0, name, None, {FINGERPRINT: listed[name].fingerprint})
            outcome = Revision(ledger, first).publish(replace(run, chunks=chunks.__iter__))
            messages += one_by_one(outcome.messages)
            if len(messages) >= BATCH:
                await log.append(messages)
                messages = []
        await log.append(messages)


def fill(settings: Settings, bucket: Path, numbers: range) -> None:
    asyncio.run(publish_copies(settings, bucket, numbers))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--broker")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, new_log(arguments.broker) as (settings, flags):
        bucket, filled = Path(folder), 1
        write(bucket, 0)
        measure("up", bucket, "--once", *flags)
        for files in (arguments.files // 10, arguments.files):
            # A command's peak memory starts from its parent's, so this process must stay small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(fill, settings, bucket, range(filled, files)).result()
            used, filled = measure("verify", *flags), files
            print(
                f"{files:,} documents: {used.wall_seconds:.1f} s, {used.cpu_seconds:.1f} s CPU, "
                f"{used.peak_mb:.0f} MB"
            )
        (bucket / name_of(filled - 1)).unlink()
        used = measure("verify", *flags, allowed=(1,))
        print(f"with one file deleted: {used.wall_seconds:.1f} s, {used.cpu_seconds:.1f} s CPU")


if __name__ == "__main__":
    main()
