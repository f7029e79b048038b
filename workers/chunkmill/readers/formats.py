"""The formats that we read. A new one is its reader and one entry in `FORMATS`, or a converter.

The tests of content stand here and not beside the readers, so that a reader and its libraries are imported
only when a file needs them.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.metadata import EntryPoint, entry_points

from pydantic import BaseModel

from chunkmill.model.errors import SettingsError
from chunkmill.readers.probe import CONTAINERS, MEDIA, OLE, OTHER, PDF, ZIP, Probe


@dataclass(frozen=True, slots=True)
class Format:
    """With neither `matches` nor `resembles`, a format is known by its extensions alone."""

    title: str
    reader: str
    """`module:function`. It takes the content, the `Document` and the `Limits`, and yields block batches."""
    extensions: str
    """In lower case, with spaces between. Of two formats with one extension, the later has it."""
    matches: Callable[[Probe], bool] | None = None
    """The file is certainly of this format. The format that the name claims is asked first."""
    resembles: Callable[[Probe], bool] | None = None
    """Weaker evidence, for text that no format matches and that is of no kind that we refuse."""
    is_binary: bool = False
    """Its reader is given the file. The others are given the decoded text, in pieces."""
    is_verbatim: bool = False
    """Its blocks hold nothing but the text that the reader was given."""
    declares_charset: bool = False
    """A file may name its own encoding in a tag."""
    takes_ocr: bool = False
    """With OCR on, its reader is given a recogniser as the argument `recognise`."""
    options: type[BaseModel] | None = None
    """What a profile may set for it. Its reader then takes an instance as the argument `options`."""
    converter: str | None = None
    """`module:function` of the converter that stands in for a reader."""
    supplier: str | None = None
    """The name and version of the package that has the converter, unless that is chunkmill."""


IMAGE = "image"
"""No name or content claims this format, because an image is a document only with OCR on."""
CODE = "code"
"""Only a route chooses this format, since source code and data may hold secrets."""
XML_PROLOGUE = r"\s*+(?:(?:<\?xml[^>]*+>|<!--(?:[^-]|-(?!->))*-->)\s*+){0,8}"
_HTML_PAGE = re.compile(XML_PROLOGUE + r"<(?:!doctype\s+html|html|head|body)[\s>]", re.I)
_HTML_TAG = re.compile(
    r"</[a-z][a-z0-9]*>|<(?:p|br|hr|h[1-6]|div|pre|table|li|img|meta|script|style|title|!--)[\s/>]", re.I
)
_MARKDOWN_OPENING = re.compile(r"\s*+#{1,6} \S.*\n\n|---\n[\w-]+:.*\n(?:.*\n){0,50}?---\n")
# Apart, each pattern opens with a fixed character that the search can skip to.
_MARKDOWN_LINE = re.compile(r"\n(?:\n#{1,6} \S|#{2,6} \S|```|\|? ?:?-++:? ?\| ?:?-)")
_MARKDOWN_LINK = re.compile(r"\]\((?:https?://|#|\./)")
_MARKDOWN_HEADING = re.compile(r"#{1,6} \S")


def _is_markdown(file: Probe) -> bool:
    """Any text may be Markdown, so the name is believed unless the file is plainly another document."""
    if file.claim != "markdown" or not file.text or file.text.startswith(("{\\rtf", "%!PS")):
        return False
    return not _HTML_PAGE.match(file.text) or _resembles_markdown(file)


def _resembles_markdown(file: Probe) -> bool:
    text = "\n".join(map(str.rstrip, file.text.split("\n")))
    needed = 2 if file.claim in ("markdown", "text", "html") else 1
    signs = len(_MARKDOWN_LINE.findall(text) + _MARKDOWN_LINK.findall(text)) + bool(
        _MARKDOWN_HEADING.match(text)
    )
    return signs >= needed or bool(_MARKDOWN_OPENING.match(text))


def _resembles_text(file: Probe) -> bool:
    return file.claim != MEDIA and not _resembles_html(file)


def _is_html(file: Probe) -> bool:
    is_fragment = file.claim == "html" and file.text.lstrip().startswith("<") and _HTML_TAG.search(file.text)
    return bool(is_fragment or _HTML_PAGE.match(file.text))


def _resembles_html(file: Probe) -> bool:
    tag = _HTML_TAG.search(file.text) if file.claim == "html" else _HTML_TAG.match(file.text.lstrip())
    return bool(tag) and file.claim != MEDIA


def _is_docx(file: Probe) -> bool:
    """An OLE file of no known kind is encrypted or damaged, and the reader says which."""
    if file.container:
        return file.container == "docx"
    if file.head.startswith(OLE):
        return file.claim != OTHER and not (file.claim in FORMATS and FORMATS[file.claim].converter)
    return file.claim == "docx" and file.head.startswith(ZIP)


def _is_pdf(file: Probe) -> bool:
    if file.claim == "pdf" and not file.head.startswith((*ZIP, OLE)) and PDF in file.head[:1024]:
        return True
    return file.head.lstrip().startswith(PDF)


FORMATS = {
    "markdown": Format(
        "Markdown",
        "chunkmill.readers.markdown:read_markdown",
        "md markdown mdown mkd mkdn mdwn mdtxt mdtext mdx rmd qmd",
        matches=_is_markdown,
        resembles=_resembles_markdown,
        is_verbatim=True,
    ),
    "text": Format(
        "plain text",
        "chunkmill.readers.plain:read_plain",
        "txt text asc",
        resembles=_resembles_text,
        is_verbatim=True,
    ),
    "html": Format(
        "HTML",
        "chunkmill.readers.html:read_html",
        "html htm xhtml xht shtml",
        matches=_is_html,
        resembles=_resembles_html,
        declares_charset=True,
    ),
    "docx": Format(
        "Word (.docx)",
        "chunkmill.readers.docx:read_docx",
        "docx docm dotx dotm dot",
        matches=_is_docx,
        is_binary=True,
    ),
    "pdf": Format(
        "PDF", "chunkmill.readers.pdf:read_pdf", "pdf", matches=_is_pdf, is_binary=True, takes_ocr=True
    ),
    IMAGE: Format(
        "images (with OCR)", "chunkmill.readers.ocr.images:read_image", "", is_binary=True, takes_ocr=True
    ),
    CODE: Format("code", "chunkmill.readers.code:read_code", ""),
}


def check_format(name: str | None, where: str) -> None:
    known = sorted(FORMATS.keys() - {IMAGE})
    if name is not None and name not in known:
        raise SettingsError(f"{where}: there is no format `{name}`; choose from {', '.join(known)}")


def _add_converter(point: EntryPoint) -> None:
    """Its name is the format's name and extension. Nothing is imported until a file needs it."""
    name, package = point.name.lower().lstrip("."), point.dist
    supplier = f"{package.name} {package.version}" if package and package.name != "chunkmill" else None
    known = FORMATS.pop(name, None) or Format(
        f".{name}",
        "",
        name,
        matches=lambda file: file.container == name,
        is_binary=name in CONTAINERS,
    )
    FORMATS[name] = replace(known, converter=f"{point.module}:{point.attr}", supplier=supplier)


def _precedence(point: EntryPoint) -> tuple[bool, str, str]:
    """The last wins: another package's converter replaces ours."""
    package = point.dist.name if point.dist else ""
    return package != "chunkmill", package, point.name


for _point in sorted(entry_points(group="chunkmill.converters"), key=_precedence):
    _add_converter(_point)
