"""Log lines: for people on a terminal, and JSON anywhere else."""

import json
import logging
import sys
from datetime import UTC, datetime

from chunkmill.cli.terminal import printable

_FIELDS = ("document_id", "stage", "trace_id")
_COLOURS = {logging.WARNING: "33", logging.ERROR: "31", logging.CRITICAL: "31"}


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: value for name in _FIELDS if (value := getattr(record, name, None))},
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower():7}"
        if record.levelno in _COLOURS and sys.stderr.isatty():
            level = f"\x1b[{_COLOURS[record.levelno]}m{level}\x1b[0m"
        return f"{self.formatTime(record, '%H:%M:%S')} {level} {printable(super().format(record))}"


class _Stderr(logging.Handler):
    """Looks up sys.stderr for each line, because a progress bar replaces it while it shows."""

    def emit(self, record: logging.LogRecord) -> None:
        try:
            print(self.format(record), file=sys.stderr, flush=True)
        except Exception:
            self.handleError(record)


def configure_logging(level: str, form: str) -> None:
    handler = _Stderr()
    is_text = form == "text" or (form == "auto" and sys.stderr.isatty())
    handler.setFormatter(_Text() if is_text else _Json())
    # The clients log every retry. Our own lines say what came of it, and theirs may quote a request.
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    for name in ("aiokafka", "faust", "mode", "watchfiles"):
        logging.getLogger(name).setLevel(logging.WARNING if level == "debug" else logging.CRITICAL)
    logging.getLogger("chunkmill").setLevel(level.upper())
