"""Reads a generated Word file with chunkmill and with python-docx: `python -m benchmarks.word [PARAGRAPHS]`.

Each reader runs in a fresh process. Time is CPU time without the imports, and memory is the process's peak.
"""

import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

ROUNDS = 5
WORDS = "the buyer seller shall deliver goods within days of notice and pay any price under this agreement"


def generate(path: Path, count: int) -> None:
    """A tenth are headings and a tenth list items. A third of the rest have a bold word, so three runs."""
    import docx
    from docx.text.paragraph import Paragraph

    document, chance = docx.Document(), random.Random(0)
    # Inserting before a fixed paragraph is linear; `add_paragraph` is quadratic.
    end: Paragraph = document.add_paragraph()

    def words(length: int) -> str:
        return " ".join(chance.choices(WORDS.split(), k=length)).capitalize()

    for number in range(count):
        if number % 10 == 0:
            end.insert_paragraph_before(words(4))._p.style = "Heading2" if number % 100 else "Heading1"
        elif number % 10 == 5:
            end.insert_paragraph_before(f"{words(15)}.")._p.style = "ListNumber"
        elif number % 3:
            end.insert_paragraph_before(f"{words(40)}.")
        else:
            paragraph = end.insert_paragraph_before(f"{words(20)} ")
            paragraph.add_run(words(1)).bold = True
            paragraph.add_run(f" {words(19)}.")
    document.save(str(path))


def with_chunkmill() -> Callable[[Path], int]:
    import chunkmill.readers.docx  # noqa: F401 (imported here to keep it out of the time)
    from chunkmill.readers import open_document

    def read(path: Path) -> int:
        with path.open("rb") as source:
            return sum(1 for _ in open_document(source, path.name).blocks())

    return read


def with_python_docx() -> Callable[[Path], int]:
    """The text alone: no styles, numbers or headings."""
    import docx

    return lambda path: sum(1 for paragraph in docx.Document(str(path)).paragraphs if paragraph.text)


def measure(prepare: Callable[[], Callable[[Path], int]], path: Path) -> tuple[float, float, int]:
    read = prepare()
    start = time.process_time()
    count = read(path)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024), count


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as folder, pool:
        path = Path(folder, "generated.docx")
        pool.submit(generate, path, count).result()
        readers = {"chunkmill": with_chunkmill, "python-docx": with_python_docx}
        rounds = [
            {name: pool.submit(measure, prepare, path).result() for name, prepare in readers.items()}
            for _ in range(ROUNDS)
        ]
        best = {}
        for name in readers:
            best[name], peak, found = min(results[name] for results in rounds)
            print(f"{name:12} {best[name]:6.2f} s {peak:5.0f} MB {found:9,} paragraphs")
    print(f"chunkmill is {best['python-docx'] / best['chunkmill']:.1f} times as fast")


if __name__ == "__main__":
    main()
