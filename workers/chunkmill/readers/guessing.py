"""Guesses a legacy encoding. chardet judges, but on little evidence it must be told what is common."""

import codecs
import re

import chardet

WESTERN = "cp1252"
WESTERN_HEAD_START = 0.1
"""Added to its confidence, less as evidence grows: one accent fits many encodings."""
LATIN = [WESTERN, "cp1250", "iso8859-2", "cp1254", "cp1257", "cp1258", "mac-roman", "cp850", "cp437"]
MULTIBYTE = ["cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"]
OTHER_SCRIPTS = [
    "cp1251",
    "koi8-r",
    "koi8-u",
    "cp866",
    "iso8859-5",
    "cp1253",
    "iso8859-7",
    "cp1255",
    "cp1256",
    "cp874",
]
ODD_RUN = re.compile(rb"[\x80-\xff]+")
ODD_WORD = re.compile(rb"[\x80-\xff]\S*+ ?")
# In cp1252: the no-break space, the ellipsis, quotes, the bullet and dashes.
WESTERN_PUNCTUATION = b"\xa0\x85\x91\x92\x93\x94\x95\x96\x97"


def is_mostly_utf8(sample: bytes) -> bool:
    """As when a line was pasted from elsewhere, or the file was cut in the middle of a character."""
    text = sample.decode("utf-8", "replace")
    broken = text.count("\ufffd")
    sound = len(text) - len(text.encode("ascii", "ignore")) - broken
    return sound >= broken


def likely_encodings(sample: bytes) -> list[str]:
    """The likeliest first. ASCII lines, and ASCII words beside another script, are no evidence."""
    runs = [len(run.translate(None, WESTERN_PUNCTUATION)) for run in ODD_RUN.findall(sample)]
    # Latin script has an accented letter here and there, and other scripts have whole words of odd bytes.
    if 2 * sum(run for run in runs if run >= 3) > sum(runs):
        ranked = _ranked(b"".join(ODD_WORD.findall(sample)), OTHER_SCRIPTS + MULTIBYTE, 0)
    else:
        lines = b"\n".join(line for line in sample.splitlines() if not line.isascii())
        ranked = _ranked(lines, LATIN + MULTIBYTE, WESTERN_HEAD_START / max(1, sum(runs)))
    return [*ranked, WESTERN]


def _ranked(sample: bytes, names: list[str], head_start: float) -> list[str]:
    results = chardet.detect_all(
        sample, ignore_threshold=True, compat_names=False, include_encodings=names, no_match_encoding=names[0]
    )
    scores = {
        codecs.lookup(result["encoding"]).name: result["confidence"]
        for result in results
        if result["encoding"]
    }
    scores[WESTERN] = scores.get(WESTERN, 0) + head_start
    return sorted(scores, key=scores.__getitem__, reverse=True)
