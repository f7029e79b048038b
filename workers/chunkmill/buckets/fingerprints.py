"""What tells the watcher, without reading a file, that its chunks may have changed."""

from hashlib import blake2b

import orjson

from chunkmill.buckets.contract import Entry
from chunkmill.profiles import Choice


def fingerprint(entry: Entry, meta: Entry | None, choice: Choice) -> str:
    """The path plays no part, so a moved folder can be recognised. Nor does the profile: reprocessing a
    whole bucket under new rules is the operator's decision."""
    facts = (entry.size, entry.stamp, meta and (meta.size, meta.stamp), choice.encoding, choice.attributes)
    return blake2b(orjson.dumps(facts, option=orjson.OPT_SORT_KEYS), digest_size=12).hexdigest()
