"""Finds names in two steps: those that speak for themselves, then the short forms of those."""

from collections.abc import Iterable, Iterator

from chunkmill.enrichment.english import words
from chunkmill.enrichment.names.cast import Cast, Kind, Name
from chunkmill.enrichment.names.phrases import Phrase, listed_key, name_key, phrases
from chunkmill.enrichment.names.rules import BY_CONTEXT, BY_SHAPE
from chunkmill.enrichment.names.tagger import Tagger
from chunkmill.enrichment.options import EnrichmentOptions


class NameFinder:
    def __init__(self, options: EnrichmentOptions) -> None:
        self._known = {
            listed_key(form): Name(kind, name)
            for kind, names in ((Kind.PERSON, options.people), (Kind.COMPANY, options.companies))
            for name, forms in names.items()
            for form in (name, *forms)
        }
        self._tagger = Tagger(options.model) if options.model else None
        self._not_names = words("places") | words("not_names") | set(map(name_key, options.not_names))
        self._openers = words("function_words") | words("honorifics") | words("titles")
        self._ignored = (self._openers | self._not_names).difference(self._known)

    def cast(self, texts: Iterable[str]) -> Cast:
        cast = Cast()
        for text in texts:
            for phrase, name in self._read(text):
                if name := name or _by_context(phrase):
                    _introduce(cast, name)
        return cast

    def find(self, text: str, cast: Cast) -> list[Name]:
        """One name for each mention, in order."""
        read = list(self._read(text))
        nearby = Cast()
        for _, name in read:
            if name:
                _introduce(nearby, name)
        found = []
        for phrase, name in read:
            name = name or nearby.first(phrase.key) or cast.only(phrase.key) or _by_context(phrase)
            if name:
                found.append(name)
        return found

    def _read(self, text: str) -> Iterator[tuple[Phrase, Name | None]]:
        for phrase in phrases(text, self._ignored):
            yield from self._judge(phrase)

    def _judge(self, phrase: Phrase) -> Iterator[tuple[Phrase, Name | None]]:
        while phrase and phrase.keys[0] in self._openers and not self._listed(phrase):
            phrase = phrase[1:]
        if not phrase or (phrase.key in self._not_names and phrase.key not in self._known):
            return
        if name := self._listed(phrase):
            yield phrase, name
            return
        for index in range(1, len(phrase)):
            if phrase.is_possessive(index - 1) or (phrase.keys[index] == "of" and index > 1):
                yield from self._judge(phrase[:index])
                yield from self._judge(phrase[index:])
                return
        if phrase.keys[-1] in words("not_name_endings"):
            return
        for rule in BY_SHAPE:
            if name := rule(phrase):
                yield phrase, self._known.get(listed_key(name.text), name)
                return
        for start in range(len(phrase)):
            for end in range(len(phrase), start, -1):
                if name := self._listed(phrase[start:end]):
                    yield phrase[start:end], name
                    yield from self._judge(phrase[end:])
                    return
            if start and phrase.keys[start] in words("given_names") and start < len(phrase) - 1:
                yield from self._judge(phrase[start:])
                return
        yield phrase, None

    def _listed(self, phrase: Phrase) -> Name | None:
        key = listed_key(phrase.text[phrase.start : phrase.end])
        return self._known.get(key) or self._known.get(key.removesuffix("s"))


def _by_context(phrase: Phrase) -> Name | None:
    return next((name for rule in BY_CONTEXT if (name := rule(phrase))), None)


def _introduce(cast: Cast, name: Name) -> None:
    keys = name_key(name.text).split()
    forms = {" ".join(keys), keys[0], keys[-1] if name.kind is Kind.PERSON else " ".join(keys[:2])}
    for form in forms - words("common_words") - words("places"):
        if len(form) > 1:
            cast.add(form, name)
