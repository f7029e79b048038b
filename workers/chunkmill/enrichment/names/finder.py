"""The second step: name the remaining phrases by the names around them and by their context."""

import re
from collections.abc import Iterable
from itertools import pairwise

from chunkmill.enrichment.english import words
from chunkmill.enrichment.names.cast import Cast, Kind, Name
from chunkmill.enrichment.names.phrases import name_key, phrase_at
from chunkmill.enrichment.names.reading import Mention, MentionReader
from chunkmill.enrichment.names.rules import (
    BY_CONTEXT,
    company,
    is_distinctive,
    is_shaped_like_a_person,
    person,
)
from chunkmill.enrichment.names.tagger import Tagger
from chunkmill.enrichment.options import EnrichmentOptions

_OPENS_ALIAS = re.compile(r"[.,]?\s\([“\"]?")
_JOINS_LIST = re.compile(r"(?:,|,?\s+(?:and|or))\s+(?:[Tt]he\s+)?")


class NameFinder:
    def __init__(self, options: EnrichmentOptions) -> None:
        self._reader = MentionReader(options)
        self._tagger = Tagger(options.model) if options.model else None

    def cast(self, texts: Iterable[str]) -> Cast:
        cast = Cast()
        for text in texts:
            self._resolve(self._read(text, cast), cast)
        return cast

    def find(self, text: str, wider: Cast | None) -> list[Name]:
        """One name for each mention, in order."""
        cast = Cast(wider)
        mentions = self._read(text, cast)
        self._resolve(mentions, cast)
        if self._tagger:
            mentions = self._with_tags(text, mentions, cast, self._tagger)
        return [mention.name for mention in mentions if mention.name]

    def _read(self, text: str, cast: Cast) -> list[Mention]:
        cast.learn_words(text)
        return self._reader.read(text, cast)

    def _resolve(self, mentions: list[Mention], cast: Cast) -> None:
        _introduce_all(mentions, Kind.COMPANY, cast)
        # A company that bears its founder's name is still one where nothing shows it.
        for mention in mentions:
            if mention.name and mention.name.kind is Kind.PERSON and len(mention.phrase) > 1:
                mention.name = cast.company(mention.phrase.key) or mention.name
        _introduce_all(mentions, Kind.PERSON, cast)
        for mention in mentions:
            mention.name = mention.name and _without_lost_possessive(mention.name, cast)
        _learn_aliases(mentions, cast)
        # Longer phrases first, so that a full name is known before its short form is judged.
        for mention in sorted(mentions, key=lambda mention: -len(mention.phrase)):
            if not mention.name:
                self._name(mention, _bearer(mention, cast) or _by_context(mention, cast), cast)
        _learn_aliases(mentions, cast)
        for mention in mentions:
            mention.name = mention.name or _bearer(mention, cast)
        for order in (mentions, mentions[::-1]):
            for neighbour, mention in pairwise(order):
                if neighbour.name and not mention.name:
                    self._name(mention, _like_neighbour(mention, neighbour, neighbour.name.kind, cast), cast)

    def _name(self, mention: Mention, name: Name | None, cast: Cast) -> None:
        if name:
            mention.name = self._reader.respelled(name)
            _introduce(cast, mention.name)

    def _with_tags(self, text: str, mentions: list[Mention], cast: Cast, tagger: Tagger) -> list[Mention]:
        """The model adds the names that the rules did not see."""
        named = [mention for mention in mentions if mention.name]
        taken = {at for mention in named for at in range(mention.phrase.start, mention.phrase.end)}
        for start, end, kind in sorted(tagger.tags(text), key=lambda tag: tag.start - tag.end):
            mention = Mention(phrase_at(text, start, end), None)
            if taken.isdisjoint(range(start, end)) and self._reader.may_be_name(mention.phrase):
                spelled = company if kind is Kind.COMPANY else person
                self._name(mention, _bearer(mention, cast) or spelled(mention.phrase), cast)
                named.append(mention)
        return sorted(named, key=lambda mention: mention.phrase.start)


def _bearer(mention: Mention, cast: Cast) -> Name | None:
    phrase = mention.phrase
    if len(phrase) == 1 and cast.is_ordinary(phrase.key) and not phrase.is_mid_sentence:
        return None
    name = cast.bearer(phrase.key)
    # A possessive may have lost its apostrophe.
    return name or (cast.bearer(phrase.key[:-1]) if phrase.key.endswith("s") else None)


def _without_lost_possessive(name: Name, cast: Cast) -> Name:
    """`Ada Millers` is Ada Miller, where the document has her too."""
    owner = cast.bearer(name_key(name.text)[:-1]) if name.text.endswith("s") else None
    return owner if owner and owner.text == name.text[:-1] else name


def _by_context(mention: Mention, cast: Cast) -> Name | None:
    return next((name for rule in BY_CONTEXT if (name := rule(mention.phrase, cast))), None)


def _like_neighbour(mention: Mention, neighbour: Mention, kind: Kind, cast: Cast) -> Name | None:
    """The members of a list are of one kind."""
    phrase = mention.phrase
    first, second = sorted((phrase, neighbour.phrase), key=lambda member: member.start)
    if not _JOINS_LIST.fullmatch(phrase.text, first.end, second.start) or not phrase.is_mid_sentence:
        return None
    if kind is Kind.PERSON:
        is_person = is_shaped_like_a_person(phrase) and not any(map(cast.is_ordinary, phrase.keys))
        return person(phrase) if is_person else None
    return company(phrase) if is_distinctive(phrase, cast) else None


def _learn_aliases(mentions: list[Mention], cast: Cast) -> None:
    """`Harbor Freight Lines (HFL)` is one company, and so is `Harbor Navigation Society (Harnav)`."""
    for full, short in pairwise(mentions):
        text, alias = full.phrase.text, short.phrase
        if (
            _OPENS_ALIAS.fullmatch(text, full.phrase.end, alias.start)
            and text.startswith((")", "”)", '")'), alias.end)
            and alias.key[0] == full.phrase.key[0]
        ):
            if full.name and not short.name:
                short.name = full.name
                cast.add(alias.key, full.name)
            elif short.name and not full.name:
                full.name = short.name


def _introduce_all(mentions: list[Mention], kind: Kind, cast: Cast) -> None:
    for name in dict.fromkeys(mention.name for mention in mentions):
        if name and name.kind is kind:
            _introduce(cast, name)


def _introduce(cast: Cast, name: Name) -> None:
    keys = name_key(name.text).split()
    forms = {" ".join(keys), next((key for key in keys if len(key) > 1), "")}
    if name.kind is Kind.PERSON:
        forms.add(keys[-1])
    else:
        forms.add(" ".join(keys[:2]))
        if len(keys) > 2:
            forms.add("".join(key[0] for key in keys if key not in words("function_words")))
    for form in forms - words("common_words") - words("places"):
        if len(form) > 1:
            cast.add(form, name)
