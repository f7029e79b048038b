"""An equation as one line of text, such as `x=(-b±√(b^2-4ac))/(2a)`."""

from collections.abc import Callable

from chunkmill.readers.docx.parts import Element, local_name

_DROPPED = ("del", "moveFrom")


def equation_text(element: Element) -> str:
    name = local_name(element)
    if name == "t":
        return element.text or ""
    if name in _DROPPED or name.endswith("Pr"):
        return ""
    return FORMS.get(name, _in_a_row)(element)


def _in_a_row(element: Element) -> str:
    """A space ends a script or a denominator, or `x^k y` would read as `x^ky`."""
    pieces: list[str] = []
    open_ended = False
    for child in element:
        if text := equation_text(child):
            pieces.append(f" {text}" if open_ended and text[0].isalnum() else text)
            open_ended = local_name(child) != "r" and text[-1].isalnum()
    return "".join(pieces)


def _all(element: Element, name: str) -> list[str]:
    return [equation_text(child) for child in element.iterchildren(f"{{*}}{name}")]


def _operand(element: Element, name: str, sign: str = "") -> str:
    """In brackets unless it is one character or a number; nothing, not even the sign, if it is empty."""
    text = "".join(_all(element, name))
    return text and sign + (text if len(text) == 1 or text.isdigit() else f"({text})")


def _setting(element: Element, name: str, default: str) -> str:
    found = element.find(f"{{*}}{local_name(element)}Pr/{{*}}{name}")
    return default if found is None else str(next(iter(found.attrib.values()), default))


def _scripts(element: Element) -> str:
    return _operand(element, "sub", "_") + _operand(element, "sup", "^")


def _base(element: Element) -> str:
    return "".join(_all(element, "e"))


def _fraction(element: Element) -> str:
    bar = "¦" if _setting(element, "type", "bar") == "noBar" else "/"
    return _operand(element, "num") + bar + _operand(element, "den")


def _delimited(element: Element) -> str:
    inside = _setting(element, "sepChr", "|")[:1].join(_all(element, "e"))
    return _setting(element, "begChr", "(") + inside + _setting(element, "endChr", ")")


FORMS: dict[str, Callable[[Element], str]] = {
    "f": _fraction,
    "d": _delimited,
    **dict.fromkeys(("sSub", "sSup", "sSubSup"), lambda element: _base(element) + _scripts(element)),
    "sPre": lambda element: f"{_scripts(element)} {_base(element)}",
    "rad": lambda element: f"{_operand(element, 'deg', '^')}√{_operand(element, 'e')}",
    "nary": lambda element: f"{_setting(element, 'chr', '∫')}{_scripts(element)} {_base(element)}",
    "func": lambda element: f"{''.join(_all(element, 'fName'))} {_base(element)}",
    "limLow": lambda element: _base(element) + _operand(element, "lim", "_"),
    "limUpp": lambda element: _base(element) + _operand(element, "lim", "^"),
    "acc": lambda element: _base(element) + _setting(element, "chr", "\u0302"),
    "eqArr": lambda element: "; ".join(_all(element, "e")),
    "m": lambda element: f"[{'; '.join(_all(element, 'mr'))}]",
    "mr": lambda element: ", ".join(_all(element, "e")),
    "oMathPara": lambda element: "\n".join(_all(element, "oMath")),
}
