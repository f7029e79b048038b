"""The formats that we read. A new one is its reader's folder and one entry in this table."""

from typing import NamedTuple


class Format(NamedTuple):
    title: str
    reader: str
    """`module:function`, imported when the first such file comes."""
    extensions: str
    is_binary: bool = False
    """Its reader is given the file. The others are given its decoded text, in pieces."""
    is_sniffed: bool = False
    """kinds.py tells it by its content. Any other format is known by its extension alone."""


FORMATS = {
    "markdown": Format(
        "Markdown",
        "chunkmill.readers.markdown:read_markdown",
        "md markdown mdown mkd mkdn mdwn mdtxt mdtext mdx rmd qmd",
        is_sniffed=True,
    ),
    "text": Format("plain text", "chunkmill.readers.plain:read_plain", "txt text asc", is_sniffed=True),
    "html": Format("HTML", "chunkmill.readers.html:read_html", "html htm xhtml xht shtml", is_sniffed=True),
    "docx": Format(
        "Word (.docx)",
        "chunkmill.readers.docx:read_docx",
        "docx docm dotx dotm doc dot",
        is_binary=True,
        is_sniffed=True,
    ),
    "pdf": Format("PDF", "chunkmill.readers.pdf:read_pdf", "pdf", is_binary=True, is_sniffed=True),
}
