"""What shows a phrase to be a company or a person, when no list has it."""

import re

from chunkmill.enrichment.english import words
from chunkmill.enrichment.names.cast import Kind, Name
from chunkmill.enrichment.names.phrases import Phrase

_BEFORE_COMPANY = re.compile(
    r"\b(?:(?:CEO|[Cc]hairman|[Pp]resident|manager|founder|shares|stock|acquisition|purchase"
    r"|subsidiary|owners?"
    r"|ownership|shareholders|directors?|%) of|(?:stake|interest|investment|position|holdings?) in"
    r"|acquired?|acquiring|bought|buy|purchased?|own(?:ed|s)?|runs?|ran|manages|managed|joined|founded"
    r"|merged? with|subsidiary,|company,|company called)$"
)
_AFTER_COMPANY = re.compile(
    r"(?:shares|stock|common|preferred|bonds|shareholders|subsidiar\w+|acquisition|earned|earns"
    r"|employs|operates"
    r"|sells|manufactures)\b|, (?:a|an|our|the) (?:[\w%-]+ ){0,4}"
    r"(?:company|subsidiary|manufacturer|maker|retailer|insurer|producer|distributor|business"
    r"|operation|bank|firm)\b"
)
_OWNED_BY_COMPANY = re.compile(
    r"(?:[\w-]+ ){0,2}(?:earnings|sales|revenues?|profits?|shares|stock|business"
    r"(?:es)?|operations?|CEO|float|volume"
    r"|management|managers|customers|employees|shareholders|assets|debt|market|costs|products|stores?"
    r"|board)\b"
)
_BEFORE_PERSON = re.compile(
    r"\b(?:(?:run|led|managed|founded|headed|written) by|friend,?|partner,?|named|says|said)$"
)
_AFTER_PERSON = re.compile(
    r", (?:who|whom|whose|(?:its|our|the|then) (?:\w+ )?(?:CEO|manager|chairman|president|founder)|CEO|age)\b"
    r"|(?:said|says|wrote|told|and (?:his|her))\b"
)
_LEGAL_FORM = re.compile(
    r"(?:,? (?:& |and )?(?:Inc|Corp|Corporation|Co|Cos|Company|Companies|Ltd|LLC|PLC|plc|AG)\.?)+$"
)


def company(phrase: Phrase) -> Name:
    """Without its legal form, so that one company has one name."""
    printed = phrase.printed
    return Name(Kind.COMPANY, _LEGAL_FORM.sub("", printed) or printed)


def _has_company_word(phrase: Phrase) -> Name | None:
    keys = phrase.keys
    if len(keys) < 2 or all(
        key in words("company_words") or key in words("common_words") for key in keys[:-1]
    ):
        return None
    if keys[-1] in words("company_words") or (keys[0] in words("company_words") and keys[1] == "of"):
        return company(phrase)
    return None


def _has_given_name(phrase: Phrase) -> Name | None:
    if _is_shaped_like_a_person(phrase) and (phrase.keys[0] in words("given_names") or _has_initial(phrase)):
        return Name(Kind.PERSON, phrase.printed)
    return None


def _has_honorific(phrase: Phrase) -> Name | None:
    if phrase.before(12).rpartition(" ")[2].lower().rstrip(".") in words("honorifics") and len(phrase) <= 3:
        return Name(Kind.PERSON, phrase.printed)
    return None


def _acts_like_a_person(phrase: Phrase) -> Name | None:
    if _is_shaped_like_a_person(phrase) and (
        _BEFORE_PERSON.search(phrase.before()) or _AFTER_PERSON.match(phrase.after())
    ):
        return Name(Kind.PERSON, phrase.printed)
    return None


def _acts_like_a_company(phrase: Phrase) -> Name | None:
    if phrase.key in words("given_names") or all(key in words("common_words") for key in phrase.keys):
        return None
    after = _OWNED_BY_COMPANY if phrase.is_possessive(-1) else _AFTER_COMPANY
    if len(phrase.key) > 1 and (after.match(phrase.after()) or _BEFORE_COMPANY.search(phrase.before())):
        return company(phrase)
    return None


def _is_shaped_like_a_person(phrase: Phrase) -> bool:
    surname = phrase.word(-1)
    return (
        2 <= len(phrase) <= 4
        and not surname.isupper()
        and not {"of", "&"} & set(phrase.keys)
        and phrase.keys[-1] not in words("function_words")
    )


def _has_initial(phrase: Phrase) -> bool:
    return len(phrase) == 3 and len(phrase.keys[1]) == 1 and len(phrase.keys[0]) > 1


BY_SHAPE = (_has_company_word, _has_given_name)
BY_CONTEXT = (_has_honorific, _acts_like_a_person, _acts_like_a_company)
