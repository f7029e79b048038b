"""Named causes of a wrong or stale index, which any process can raise and every process can see.

A problem is a code and a subject, and it stands from `report` until any process calls `clear`. It is kept as
a note on the log. Its reporter renews the note for as long as it lives. If the reporter dies, the problem is
first shown as unconfirmed and lapses a day later, so it neither hides nor stands for ever.

`report` and `clear` are cheap to repeat and never raise. When the log cannot be written, the problem still
shows in this process's log and metrics, and `keep_problems` stores it once the log is back.
"""

import asyncio
import logging
import os
import socket
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from weakref import WeakKeyDictionary

from pydantic import TypeAdapter, ValidationError

from chunkmill import metrics
from chunkmill.model.errors import PassingFault, SettingsError
from chunkmill.model.log import Log
from chunkmill.stages.notes import Note, read_notes, write_notes

logger = logging.getLogger(__name__)

POLL_SECONDS = 2.0
PATIENCE_SECONDS = 5.0
RENEW_SECONDS = 300.0
UNCONFIRMED_SECONDS = 3 * RENEW_SECONDS
LAPSE_SECONDS = 86400.0
SUBJECTS = 100
"""How many subjects of one code a process stores by name. One more problem stands for all the rest."""
THE_REST = "(others)"
_PREFIX = "problem/"


@dataclass(frozen=True, slots=True)
class Problem:
    code: str
    subject: str
    message: str
    reporter: str
    """A host and a process id."""
    since: float
    confirmed_at: float
    """When its reporter last said that it still stands."""

    @property
    def key(self) -> str:
        return _key(self.code, self.subject)

    @property
    def unconfirmed(self) -> bool:
        """Its reporter has stopped, so it may have been cured since."""
        return time.time() - self.confirmed_at > UNCONFIRMED_SECONDS


@dataclass(slots=True)
class _Register:
    """One process's view of one log's problems."""

    stored: dict[str, Problem] = field(default_factory=dict)
    own: dict[str, Problem] = field(default_factory=dict)
    unwritten: set[str] = field(default_factory=set)
    """Keys whose note is yet to be written or, if they are not in `own`, withdrawn."""
    unnamed: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By code, the subjects beyond `SUBJECTS`."""
    tried_at: float = float("-inf")
    failed: bool = False
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def standing(self) -> dict[str, Problem]:
        live = {key: one for key, one in self.stored.items() if key not in self.unwritten}
        return self.own | live


_registers: WeakKeyDictionary[Log, _Register] = WeakKeyDictionary()
_PROBLEM = TypeAdapter(Problem)


async def report(log: Log, code: str, message: str, subject: str = "") -> None:
    """`code` is one of a fixed few, since it labels a metric. `message` names the subject and the remedy."""
    register, now = _register(log), time.time()
    subject, message = _printable(subject), _printable(message)
    known = register.own.get(_key(code, subject))
    if not known and sum(one.code == code for one in register.own.values()) >= SUBJECTS:
        if subject not in register.unnamed[code]:
            register.unnamed[code].add(subject)
            logger.warning("%s (%s)", message, code)
        subject, message = THE_REST, f"there are over {SUBJECTS} of these; their reporter's log names all"
        known = register.own.get(_key(code, subject))
    problem = Problem(code, subject, message, process_name(), known.since if known else now, now)
    if not known:
        logger.warning("%s (%s)", message, code)
    if not known or known.message != message:
        register.own[problem.key] = problem
        register.unwritten.add(problem.key)
    await _settle(log, register, at_once=not known)


async def clear(log: Log, code: str, subject: str = "") -> None:
    """Ends the problem, whichever process reported it."""
    register, subject = _register(log), _printable(subject)
    if subject in register.unnamed[code]:
        register.unnamed[code].remove(subject)
        if not register.unnamed[code]:
            await clear(log, code, THE_REST)
    key = _key(code, subject)
    if time.monotonic() - register.tried_at >= POLL_SECONDS:
        await _settle(log, register, at_once=False)
    if key in register.standing():
        logger.info("no longer a problem: %s", f"{code} {subject}".strip())
        register.own.pop(key, None)
        register.unwritten.add(key)
        await _settle(log, register, at_once=True)


async def open_problems(log: Log) -> list[Problem]:
    """Every process's, oldest first. It raises if the log does not answer, as no answer is not "none"."""
    register = _register(log)
    async with register.turn:
        await _read(log, register)
    _export(register)
    return sorted(register.standing().values(), key=lambda one: (one.since, one.key))


async def keep_problems(log: Log) -> None:
    """Until cancelled: renew this process's problems, and bring the others' into its log and metrics."""
    register = _register(log)
    told: set[str] = set()
    while True:
        await _settle(log, register, at_once=False)
        standing = register.standing()
        for key in sorted(standing.keys() - told - register.own.keys()):
            one = standing[key]
            logger.warning("%s (%s, reported by %s)", one.message, one.code, one.reporter)
        told = set(standing)
        await asyncio.sleep(POLL_SECONDS)


def process_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def _register(log: Log) -> _Register:
    return _registers.get(log) or _registers.setdefault(log, _Register())


def _key(code: str, subject: str) -> str:
    return f"{_PREFIX}{code}/{subject}"


def _printable(text: str) -> str:
    """A path from the operating system may hold lone surrogates, which JSON cannot."""
    return text.encode(errors="backslashreplace").decode()


async def _settle(log: Log, register: _Register, *, at_once: bool) -> None:
    """Bring the log and the register into step, unless that was tried a moment ago."""
    _export(register)
    if time.monotonic() - register.tried_at < POLL_SECONDS and (register.failed or not at_once):
        return
    register.tried_at = time.monotonic()
    try:
        async with asyncio.timeout(PATIENCE_SECONDS), register.turn:
            await _read(log, register)
            await _write(log, register)
        register.failed = False
    except (PassingFault, SettingsError, OSError) as fault:
        if register.unwritten and not register.failed:
            logger.warning("other processes cannot be told of problems yet: %s", str(fault) or "no answer")
        register.failed, register.tried_at = True, time.monotonic()
    _export(register)


async def _read(log: Log, register: _Register) -> None:
    notes = await read_notes(log)
    register.stored = {}
    for key, note in notes.items():
        if note and key.startswith(_PREFIX):
            with suppress(ValidationError):
                problem = _PROBLEM.validate_python(note)
                register.stored[key] = problem
                if time.time() - problem.confirmed_at > LAPSE_SECONDS:
                    register.unwritten.add(key)
    for key in register.own.keys() - register.stored.keys() - register.unwritten:
        if key in notes:
            # Another process has cleared it.
            del register.own[key]
        else:
            register.unwritten.add(key)


async def _write(log: Log, register: _Register) -> None:
    now, own = time.time(), dict(register.own)
    notes: dict[str, Note | None] = dict.fromkeys(register.unwritten)
    renewed = {}
    for key, problem in own.items():
        stored = register.stored.get(key, problem)
        if key in notes or now - stored.confirmed_at > RENEW_SECONDS:
            renewed[key] = replace(problem, since=min(problem.since, stored.since), confirmed_at=now)
            notes[key] = asdict(renewed[key])
    if notes:
        await write_notes(log, notes)
        register.stored = {key: one for key, one in register.stored.items() if key not in notes} | renewed
        # A key that was reported or cleared during the write is still to be written.
        register.unwritten -= {key for key in notes if register.own.get(key) is own.get(key)}


def _export(register: _Register) -> None:
    metrics.PROBLEMS.clear()
    for code, count in Counter(one.code for one in register.standing().values()).items():
        metrics.PROBLEMS.labels(code).set(count)
