"""The long form of the fault test.

python -m tests.chaos                          three seeds on Kafka, then the embedded runtime
python -m tests.chaos --seed 7 --brokers 3     one storm; --brokers 0 is the embedded runtime
"""

import argparse
import shutil
import signal
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.chaos.storm import Plan, storm

SEEDS_AND_BROKERS = ((1, 1), (2, 1), (3, 3), (4, 0))


def main():
    parser = argparse.ArgumentParser(
        prog="python -m tests.chaos", description="Kill things, then check the topics."
    )
    parser.add_argument("--seed", type=int, help="run one storm")
    parser.add_argument("--brokers", type=int, choices=(0, 1, 3), default=1)
    parser.add_argument("--documents", type=int, default=2000)
    parser.add_argument(
        "--faults", type=int, help="default: 100 on Kafka; embedded 130, of which 100 are kills"
    )
    parser.add_argument("--upsets", type=int, default=10, help="faults of the log, bucket and subscribers")
    parser.add_argument("--workers", type=int, default=2, help="for each stage")
    parser.add_argument("--patience", type=float, default=600, help="seconds to wait for progress")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    failed = False
    for seed, brokers in SEEDS_AND_BROKERS if options.seed is None else [(options.seed, options.brokers)]:
        faults = options.faults or (100 if brokers else 130)
        plan = Plan(
            seed, options.documents, faults, brokers, options.upsets, options.workers, options.patience
        )
        folder = Path(tempfile.mkdtemp(prefix="chunkmill-chaos-"))
        print(f"{plan} in {folder}", flush=True)
        report = storm(plan, folder, partial(print, file=sys.stderr))
        print(*report.findings, f"seed {seed}: {report}", sep="\n", flush=True)
        if report.findings:
            failed = True
            print(f"the logs and topics are kept in {folder}")
        else:
            shutil.rmtree(folder)
    sys.exit(failed)


main()
