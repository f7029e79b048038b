"""The Markdown reader's speed, from bytes to blocks, by CPU time.

python -m benchmarks.markdown_reader FOLDER...
"""

import argparse
import time
from io import BytesIO
from pathlib import Path

from chunkmill.readers import open_document

ROUNDS = 7


def _seconds(path: Path) -> float:
    source = BytesIO(path.read_bytes())
    started = time.process_time()
    for _ in open_document(source, path.name).batches():
        pass
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    paths = sorted(path for folder in parser.parse_args().folders for path in folder.rglob("*.md"))
    if not paths:
        parser.error("these folders hold no .md file")
    timed = [(path.name, path.stat().st_size, min(_seconds(path) for _ in range(ROUNDS))) for path in paths]
    total = ("all", sum(size for _, size, _ in timed), sum(seconds for _, _, seconds in timed))
    for name, size, seconds in [*timed, total]:
        print(f"{name:32} {size:>10,} bytes {size / seconds / 1e6:>6.0f} MB/s")


if __name__ == "__main__":
    main()
