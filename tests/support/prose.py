"""Made-up text of a chosen size, the same on every run."""

from random import Random

WORDS = "river stone wind harbour field light winter road market letter garden window morning bridge".split()  # noqa: SIM905


def sentences(count, seed=0):
    """One paragraph, of about 13 tokens a sentence."""
    chance = Random(seed)
    return " ".join(f"The {' '.join(chance.choices(WORDS, k=chance.randint(8, 14)))}." for _ in range(count))


def paragraphs(count, seed=0):
    chance = Random(seed)
    return "\n\n".join(sentences(chance.randint(1, 6), chance.random()) for _ in range(count))


def table(rows):
    return "| item | price |\n| --- | --- |\n" + "".join(
        f"| part {row} | {row}.50 |\n" for row in range(rows)
    )
