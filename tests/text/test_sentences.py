from itertools import pairwise

import pytest

from chunkmill.text.sentences import ends_sentence, sentence_starts


@pytest.mark.parametrize(
    "marked",
    [
        "One here. |Two here! |Three? |Four.",
        "Dr. Lee paid $3.5 million in the U. S. market.",
        "Warren E. Smith met J. A. Jones, e.g. Monday. |They left.",
        "We sell in the U.S. |The rest is exported by Acme Inc. Europe.",
        "See Fig. 3 and No. 5. |He said no. |She agreed.",
        'He said "Stop." |Then he left. |"Why?" she asked.',
        "It grew in 1999. |2000 was worse.",
        "1. First item.\n|2. Second item.",
        "Wait . . . there is more... and more.",
        "Ducks swim.[12] |Geese fly.",
        "**Bold claim.** |Plain proof.",
        "revenue rose in 2008 . |costs fell sharply. |nobody asked why",
        "Open example.com/a?b=c now.",
        "山很高。|水很深！|你去吗？|去。",
        "「行きます。」と言った。|「本当？」|彼は笑った。",
        "هل أنت بخير؟ |نعم أنا بخير. |شكرا.",
        "यह घर है। |वह पेड़ है।|ठीक है॥",
        "Ends with space. ",
        "",
    ],
)
def test_sentences_start_at_the_marks(marked):
    text = marked.replace("|", "")
    starts = [0, *sentence_starts(text), len(text)]
    assert "|".join(text[start:end] for start, end in pairwise(starts)) == marked


@pytest.mark.parametrize("text", ["Done.", 'He said "go!"\n', "(So it was.)", "終わり。", "ठीक है।", "لماذا؟"])
def test_a_stop_ends_a_sentence(text):
    assert ends_sentence(text)


@pytest.mark.parametrize("text", ["", "A Heading", "as follows:", "we thank Mr.", "3.5"])
def test_other_endings_do_not(text):
    assert not ends_sentence(text)
