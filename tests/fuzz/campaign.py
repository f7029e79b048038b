"""Fuzzes one reader, and every stage behind it, under coverage guidance.

python -m tests.fuzz.campaign markdown|text|docx [--seconds 600] [--replay FILE]

Inputs that reach new code, and any that fail, are kept in .cache/fuzz/.
"""

import argparse
import random
import sys
from importlib import import_module
from pathlib import Path

import atheris

READERS = {"markdown": "markdown", "text": "plain", "docx": "docx"}
LONGEST_INPUT = 600
SLOWEST_SECONDS = 60


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--replay", type=Path, help="run this one input")
    arguments = parser.parse_args()
    with atheris.instrument_imports(include=["chunkmill"]):
        import_module(f"chunkmill.readers.{READERS[arguments.reader]}")
    target = import_module("tests.fuzz.targets").TARGETS[arguments.reader]
    if arguments.replay:
        target(arguments.replay.read_bytes())
        return
    folder = Path(".cache/fuzz", arguments.reader)
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(20):
        (folder / f"seed-{seed}").write_bytes(random.Random(seed).randbytes(10 * seed))
    flags = {
        "max_total_time": arguments.seconds,
        "max_len": LONGEST_INPUT,
        "timeout": SLOWEST_SECONDS,
        "artifact_prefix": f"{folder}-",
    }
    atheris.Setup([sys.argv[0], str(folder), *(f"-{flag}={value}" for flag, value in flags.items())], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
