"""The years that a text mentions."""

import re

_AFTER_FIRST_DIGIT = r"""
    (?<![\w$£€¥\#=/][12]) (?<![0-9]\.[12]) (?<!\b[0-9]{3}-[12]) (?: (?<=1)[7-9] | (?<=2)0 ) [0-9]{2}
    (?! [\w%] | [.,][0-9] | \ s\b | (?<=0)['’]s\b | -[0-9]{3}\b
      | [\s\xa0-](?: million | billion | dollars | shares | percent | feet | foot | miles | pounds | tons | gp
              | bytes | bits? | characters | tokens | words | lines | rows | items | ms | px | [kKMG]i?B )\b )
    (?: [-–/] ([0-9]{2}) (?! [\w%] | [-/.,][0-9] ) )?
"""
# The engine skips to one given character several times faster than to either of two.
_YEARS = [re.compile(digit + _AFTER_FIRST_DIGIT, re.VERBOSE | re.ASCII) for digit in "12"]
_NUMBERED_THINGS = ("RFC ", "ISO ", "ISO-", "IEEE ", "IEC ", " port ", "No. ", "Box ", "Suite ", "$ ")


def find_years(text: str) -> list[int]:
    """From 1700 to 2099, in order. Amounts and decades are not years, and `1973-74` is two."""
    years = set()
    for match in [match for pattern in _YEARS for match in pattern.finditer(text)]:
        if text.endswith(_NUMBERED_THINGS, 0, match.start()):
            continue
        year = int(match[0][:4])
        years.add(year)
        if match[1]:
            last = year // 100 * 100 + int(match[1])
            # 2003-11 is more likely November than a span of nine years.
            if last == year + 1 or (last > year and int(match[1]) > 12):
                years.add(last)
    return sorted(years)
