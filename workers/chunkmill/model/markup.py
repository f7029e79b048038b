"""The markup that says nothing to a reader, and a chunk's content without it.

The result depends on the content alone, so that `content_hash` can key an embedding cache. The format is
therefore not known here, and each pattern is narrow enough to leave plain text and code as they are.
"""

import re

# Without a key on its first line, `---` is a separator and the next one underlines a heading.
YAML_FRONT_MATTER = re.compile(
    r"""---[ \t]*\n(?=(?:[ \t]*+(?:#.*)?\n)*["']?[\w$@][\w$@ .:/-]{0,80}?["']?:\s)"""
    r"(?s:(.*?\n))(?:---|\.\.\.)[ \t]*\n"
)
TOML_FRONT_MATTER = re.compile(r"\+\+\+[ \t]*\n(?s:(.*?\n))\+\+\+[ \t]*\n")
# An opener ends the search for a closer, which keeps the time linear in a text full of unclosed ones.
COMMENT = r"<!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->|\{/\*(?:[^*{]++|\{(?!/\*)|\*(?!/\}))*+\*/\}"
IMPORT = r"""import (?:(?:[\w$*, ]|\{[\w$,\s]*+\}){1,200}? from )?["'][^"'\n]++["'];?[ \t]*+(?=\n|\Z)"""

# Every alternative below opens with a plain character, so that the engine can skip ahead to the next one.
_FENCED = r"\n[ \t>]*+(?P<fence>`{3,}+(?![^\n]*`)|~{3,}+)(?s:.*?)(?:\n[ \t>]*+(?P=fence)[`~]*+|\Z)"
_CODE_SPAN = r"`(?P<span>`[^\n]{1,200}?``|[^`\n]++`)"
# `rows[0](x)` and `[Reserved](a)` have no address.
_ADDRESS = r"(?:<[^<>\n]++>|(?=[^\s()]*?[/#.:])(?:[^\s()]++|\([^\s()]*+\))++)"
_TOOLTIP = r"""(?: ++(?:"[^"\n]*+"|'[^'\n]*+'))?"""
_LABEL = r"(?:[^\[\]]++|\[[^\[\]]*+\])*+"
_NOISE = re.compile(
    rf"{_FENCED}|{_CODE_SPAN}|{COMMENT}|\n{IMPORT}"
    rf"|\[(?P<label>{_LABEL})\]\({_ADDRESS}{_TOOLTIP}\)|!\[(?P<alt>{_LABEL})\]\({_ADDRESS}{_TOOLTIP}\)"
    r"|\[\[[^\s\[\]|][^\[\]|\n]*+\|(?P<alias>[^\[\]|\n]++)\]\]"
    rf"|\n\[(?!\^)[^\[\]\n]++\]: ++(?=<?(?:\w++:|\.{{0,2}}/|#)){_ADDRESS}{_TOOLTIP} *+(?=\n|\Z)"
    r"""|<(?P<tag>(?:a|img) (?:[^<>]{0,200}? )??)(?:href|src)=(?:"[^"<>]*+"|'[^'<>]*+') ?"""
)
_ROWS = re.compile(rf"{_FENCED}|\n[ \t]*+\|.*+")
_PADDING = re.compile(r" (?<=  ) *+|-(?<=[|: ]----)-*+(?=:? *+(?:\||\Z))")
# A fence with no language, directly below text and above a blank line: the content began inside the code.
_CLOSER = re.compile(r"(?<=\S)\n[ \t]*+(?:`{3,}+|~{3,}+)(?=\n\n|\Z)")
_ANY_FENCE = re.compile(r"\n[ \t]*+(?:```|~~~)")
_GAPS = re.compile(rf"{_FENCED}|\n(?:[ \t]*+\n)+(?=\n)")


def without_markup(content: str) -> str:
    """Leaves out front matter, comments, imports, link targets and table padding, unless nothing is left."""
    code, text = "", f"\n{content}"
    if content.startswith(("---", "+++")):
        lines = f"{content}\n"
        if found := YAML_FRONT_MATTER.match(lines) or TOML_FRONT_MATTER.match(lines):
            text = f"\n{content[found.end() :]}"
    is_noisy, is_padded = _may_be_noisy(text), "|" in text
    fence = _ANY_FENCE.search(text) if is_noisy or is_padded else None
    if fence and (closer := _CLOSER.match(text, fence.start())):
        code, text = text[: closer.end()], text[closer.end() :]
    if is_noisy:
        text = _NOISE.sub(_words, text)
    if is_padded:
        text = _ROWS.sub(lambda found: found[0] if found["fence"] else _PADDING.sub("", found[0]), text)
    if len(code) + len(text) > len(content):
        return content
    if "\n\n\n" in text:
        text = _GAPS.sub(lambda found: found[0] if found["fence"] else "\n", text)
    return (code + text).lstrip("\n").rstrip() or content


def _may_be_noisy(text: str) -> bool:
    """A search for one character is many times faster than one for several."""
    return (
        ("]" in text and ("](" in text or "[[" in text or "]: " in text))
        or ("<" in text and ("<!--" in text or "href=" in text or "src=" in text))
        or ("{" in text and "{/*" in text)
        or "\nimport " in text
    )


def _words(found: re.Match[str]) -> str:
    match found.lastgroup:
        case "fence" | "span":
            return found[0]
        case "label" | "alt" as group:
            # An image may be the text of a link.
            return _NOISE.sub(_words, label) if "](" in (label := found[group]) else label
        case "alias":
            return found["alias"]
        case "tag":
            return f"<{found['tag']}"
    return ""
