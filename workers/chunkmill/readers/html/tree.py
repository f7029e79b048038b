"""Walks the part of a page that a reader sees."""

import re
from collections.abc import Callable, Iterator

from selectolax.lexbor import LexborNode

TEXT = "-text"
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_BLOCKS = (
    "address article aside blockquote caption center dd details dialog dir div dl dt fieldset figcaption "
    "figure footer form header hgroup hr legend li main menu ol p pre section summary table td th tr ul"
)
BLOCKS = HEADINGS | frozenset(_BLOCKS.split())
"""Elements that start a new line."""

_UNSEEN = (
    "annotation annotation-xml audio canvas datalist embed iframe nav noembed noframes noscript object rp "
    "script select style svg template title video"
)
_UNSEEN_TAGS = frozenset(_UNSEEN.split())
_NAVIGATION_ROLES = frozenset({"navigation", "menu", "menubar", "search", "toolbar"})
_MARGINS = frozenset({"header", "footer", "aside"})
_PERMALINKS = frozenset({"¶", "#", "§", "🔗"})
_is_hidden = re.compile(r"(?i)display\s*:\s*none").search
_is_named_navigation = re.compile(
    r"(?i)(?<![a-z])(?:nav|navbar|navigation|menu|breadcrumbs?|sidebar|footer|pagination|skip)(?![a-z])"
).search


def walk(root: LexborNode, is_leaf: Callable[[LexborNode], bool]) -> Iterator[tuple[LexborNode, bool]]:
    """Each node under `root` with True, and again with False after its children, unless it is a leaf."""
    parents: list[LexborNode] = []
    node = root.first_child
    while node is not None or parents:
        if node is None:
            node = parents.pop()
            yield node, False
        elif node.is_text_node:
            yield node, True
        elif node.is_element_node and not is_furniture(node):
            yield node, True
            if not is_leaf(node):
                parents.append(node)
                node = node.first_child
                continue
        node = node.next


def is_furniture(node: LexborNode) -> bool:
    """Scripts, controls, hidden parts and navigation. A name counts only where most words are links."""
    tag, attributes = node.tag, node.attributes
    if tag in _UNSEEN_TAGS:
        return True
    if tag in _MARGINS and _is_mostly_links(node):
        return True
    if not attributes:
        return False
    if attributes.get("hidden", "until-found") != "until-found" or _is_hidden(attributes.get("style") or ""):
        return True
    if attributes.get("role") in _NAVIGATION_ROLES:
        return True
    if tag == "a" and (attributes.get("href") or "").startswith("#"):
        return node.text(strip=True) in _PERMALINKS or bool(
            _is_named_navigation(attributes.get("class") or "")
        )
    names = f"{attributes.get('id')} {attributes.get('class')}"
    return tag in BLOCKS and bool(_is_named_navigation(names)) and _is_mostly_links(node)


def _is_mostly_links(node: LexborNode) -> bool:
    links = node.css("a[href]")
    if len(links) < 2 or node.css_first("main, article, h1"):
        return False
    return 3 * sum(len(link.text(strip=True)) for link in links) > 2 * len(node.text(strip=True))
