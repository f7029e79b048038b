"""Builds Word files from a little XML. Strings that start with `<` are XML, and others are plain text."""

from io import BytesIO
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from tests.support.chunking import blocks_of

MAIN = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = (
    f'xmlns:w="{MAIN}" xmlns:r="{RELATIONSHIPS}" xmlns:v="urn:schemas-microsoft-com:vml" '
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
BOLD = "<w:b/>"
PROSE = "The supplier shall deliver the goods to the address in the order within ten days of its date."


def val(name, value):
    return "" if value is None else f'<w:{name} w:val="{value}"/>'


def run(text, look=""):
    pieces = "<w:tab/>".join(f'<w:t xml:space="preserve">{escape(piece)}</w:t>' for piece in text.split("\t"))
    return f"<w:r>{look and f'<w:rPr>{look}</w:rPr>'}{pieces}</w:r>"


def properties(style=None, num=None, level=None, outline=None, more=""):
    numbering = val("ilvl", level) + val("numId", num)
    inside = val("pStyle", style) + (numbering and f"<w:numPr>{numbering}</w:numPr>")
    return f"<w:pPr>{inside}{val('outlineLvl', outline)}{more}</w:pPr>"


def p(*content, look="", **options):
    runs = "".join(piece if piece.startswith("<") else run(piece, look) for piece in content)
    return f"<w:p>{properties(**options)}{runs}</w:p>"


def field_mark(kind, inside=""):
    return f'<w:r><w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar></w:r>'


def field_start(code):
    return f"{field_mark('begin')}<w:r><w:instrText>{code}</w:instrText></w:r>{field_mark('separate')}"


def cell(content, more=""):
    return f"<w:tc><w:tcPr>{more}</w:tcPr>{content if content.startswith('<') else p(content)}</w:tc>"


def row(*cells, more=""):
    inside = "".join(each if each.startswith("<w:tc>") else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{more}</w:trPr>{inside}</w:tr>"


def table(*rows):
    return f"<w:tbl><w:tblPr/>{''.join(rows)}</w:tbl>"


def style(identifier, name=None, based_on=None, look="", **options):
    head = val("name", name or identifier) + val("basedOn", based_on)
    inside = f"{head}{properties(**options)}<w:rPr>{look}</w:rPr>"
    return f'<w:style w:type="paragraph" w:styleId="{identifier}">{inside}</w:style>'


def level(index, pattern, format="decimal", start=1, more=""):
    inside = val("start", start) + val("numFmt", format) + more + val("lvlText", pattern)
    return f'<w:lvl w:ilvl="{index}">{inside}</w:lvl>'


def template(identifier, *levels):
    """A list's levels, and the list of the same id that uses them."""
    levels = f'<w:abstractNum w:abstractNumId="{identifier}">{"".join(levels)}</w:abstractNum>'
    return levels + instance(identifier, identifier)


def instance(identifier, of, overrides=None):
    inside = "".join(
        f'<w:lvlOverride w:ilvl="{at}">{xml}</w:lvlOverride>' for at, xml in (overrides or {}).items()
    )
    return f'<w:num w:numId="{identifier}">{val("abstractNumId", of)}{inside}</w:num>'


HEADING_STYLES = "".join(style(f"H{n}", f"heading {n}", outline=n - 1, look=BOLD) for n in (1, 2, 3))


def relationships(**targets):
    entries = "".join(
        f'<Relationship Id="{kind}" Type="{RELATIONSHIPS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    namespace = "http://schemas.openxmlformats.org/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{entries}</Relationships>'


def parts(*body, styles=HEADING_STYLES, **others):
    """`others` may be numbering, footnotes and endnotes."""
    related = {kind: xml for kind, xml in {"styles": styles, **others}.items() if xml}
    return {
        "[Content_Types].xml": "<Types/>",
        "_rels/.rels": relationships(officeDocument="word/document.xml"),
        "word/_rels/document.xml.rels": relationships(**{kind: f"{kind}.xml" for kind in related}),
        "word/document.xml": f"<w:document {NAMESPACES}><w:body>{''.join(body)}</w:body></w:document>",
        **{f"word/{kind}.xml": f"<w:{kind} {NAMESPACES}>{xml}</w:{kind}>" for kind, xml in related.items()},
    }


def zipped(members, method=ZIP_DEFLATED):
    with ZipFile(buffer := BytesIO(), "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def docx(*body, **options):
    return zipped(parts(*body, **options))


def bodies(data, **options):
    return [block.body for block in blocks_of(data, "a.docx", **options)]


def headings(data):
    return [(block.level, block.title) for block in blocks_of(data, "a.docx") if block.level]


def contract(clauses=30):
    """Numbered clauses of uneven length in a template's own styles, then a schedule with a table."""
    styles = style("Clause", num=1, outline=0, look=BOLD) + style("Sub", num=1, level=1, outline=1)
    styles += style("Sched", num=2, look=BOLD)
    numbering = template(1, level(0, "%1."), level(1, "%1.%2")) + template(2, level(0, "Schedule %1"))
    body = []
    for number in range(clauses):
        body.append(p(f"Topic {number}", style="Clause"))
        body += [
            p(f"{PROSE} " * (1 + at % 4) + f"See {number}/{at}.", style="Sub") for at in range(2 + number % 7)
        ]
    body += [p("Prices", style="Sched"), table(row("Item", "Price"), row("Bolt", "2"))]
    return docx(*body, styles=styles, numbering=numbering)
