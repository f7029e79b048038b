"""The targets of a text's links."""

import re
from html import unescape

MAX_LINKS = 100
MAX_LENGTH = 2000

# One level of brackets may stand inside an address. No part can match `](`, which keeps the search linear.
_MARKDOWN = re.compile(r"\]\(\s?(?:<([^<>\n]++)>|((?:[^\s()\[\]]++|\([^\s()\[\]]*+\))++)[\s)])")
_DEFINITION = re.compile(
    r"\]: ++<?([#/.][^\s<>]++|[A-Za-z][\w-]*+[./][^\s<>]++)>?(?= *+(?:[\"'(]|$))", re.MULTILINE
)
_HTML = re.compile(r"""href=(?:"([^"<>\n]++)"|'([^'<>\n]++)')""")
_ADDRESS_TAIL = r"""(?:[^\s<>()\[\]"“”‘’`|\\、。，（）「」]++|\([^\s<>()]*+\))++"""
_WEB = re.compile(rf"(https?://{_ADDRESS_TAIL})")
_BARE_WEB = re.compile(rf"(www\.(?<![\w/.]www\.){_ADDRESS_TAIL})")
# `handlers[0](event)` in code has the shape of a link, but its target has none of these.
_ADDRESS_MARK = re.compile(r"[#/.:]")

# Each form with a character that it needs, since a search for one character costs next to nothing.
_FORMS = (("]", _MARKDOWN), ("]", _DEFINITION), ("=", _HTML), ("/", _WEB), ("w", _BARE_WEB))


def find_links(text: str) -> list[str]:
    """Markdown and HTML links and bare web addresses, each once, in order."""
    found = [match for sign, form in _FORMS if sign in text for match in form.finditer(text)]
    links: dict[str, None] = {}
    reached = 0
    for match in sorted(found, key=re.Match.start):
        if match.start() < reached:
            continue
        reached = match.end()
        target = match[match.lastindex or 0]
        if match.re is _HTML:
            target = unescape(target)
        elif match.re is _WEB or match.re is _BARE_WEB:
            target = target.rstrip(".,;:!?*_'")
        if len(target) <= MAX_LENGTH and (match.re is _HTML or _ADDRESS_MARK.search(target)):
            links[target] = None
            if len(links) == MAX_LINKS:
                break
    return list(links)
