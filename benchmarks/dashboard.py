"""How long the dashboard's answers take with many documents, one of them very long.

python -m benchmarks.dashboard [--files N] [--broker HOST:PORT]
"""

import argparse
import json
import socket
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

from benchmarks.large_bucket import name_of, write
from benchmarks.pipeline import new_log
from benchmarks.processes import measure, measured

LONG_CHUNKS = 20_000
FAILED_FILES = 200
PAGES = {
    "pipeline": "pipeline",
    "documents": "documents",
    "documents, last page": "documents?page=999999",
    "search": "documents?q=12+md",
    "dead letters": "dead-letters",
    "a short document": f"document?id={name_of(7)}",
    "the long document": "document?id=long.md",
    "its last page": "document?id=long.md&page=999999",
}


def fill(bucket: Path, files: int) -> None:
    for number in range(files):
        write(bucket, number)
    for number in range(FAILED_FILES):
        (bucket / f"{number}.docx").write_bytes(b"PK\x03\x04 cut off")
    sections = (f"# Part {n}\n\n" + f"Pump {n} was serviced and runs well. " * 25 for n in range(LONG_CHUNKS))
    (bucket / "long.md").write_text("\n\n".join(sections))


def time_pages(flags: list[object]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def ask(path: str) -> tuple[float, dict[str, object]]:
        began = time.monotonic()
        with urlopen(f"http://127.0.0.1:{port}/api/{path}") as response:
            answer = json.load(response)
        return time.monotonic() - began, answer

    with measured("dashboard", "--port", port, *flags, stop=True) as usage:
        began, totals = time.monotonic(), None
        while not totals:
            time.sleep(0.1)
            with suppress(OSError):
                totals = ask("pipeline")[1]["totals"]
        print(f"started and loaded in {time.monotonic() - began:.1f} s: {totals}")
        for name, path in PAGES.items():
            (first, answer), (again, _) = ask(path), ask(path)
            print(f"{name:22} first {first:.2f} s, again {again:.2f} s ({answer.get('total', '-')} in all)")
    print(f"peak memory {usage.peak_mb:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--broker")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as bucket, new_log(arguments.broker) as (_, flags):
        fill(Path(bucket), arguments.files)
        measure("up", bucket, "--once", *flags, allowed=(1,))
        time_pages(flags)


if __name__ == "__main__":
    main()
