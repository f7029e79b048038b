import pytest


@pytest.mark.parametrize(
    ("statement", "category"),
    [
        ("We repurchase shares only when they are well below intrinsic value.", "capital_allocation"),
        ("We sell an investment when the facts have changed.", "capital_allocation"),
        ("Our approach to debt is to carry almost none.", "risk_assessment"),
        ("Patience is essential because the crowd is often fearful.", "behavioral_finance"),
        ("We will never underwrite a policy at a loss.", "insurance_underwriting"),
        ("Directors should think like owners at all times.", "governance_philosophy"),
        ("It’s far better to be slow than to be sorry.", "general_business"),
    ],
)
def test_a_principle_is_found_with_its_category_and_place(letters_enricher, statement, category):
    wrapped = statement.replace(" ", "\n", 3).replace("\n", " ", 2)
    text = f"How We Work\nThe year was long. {wrapped} That is all."
    [principle] = letters_enricher.principles(text)
    assert (principle.statement, principle.category) == (statement, category)
    assert text[principle.start : principle.end] == wrapped


@pytest.mark.parametrize(
    "text",
    [
        "We sold the shares only when the bank insisted on it.",
        "Our goal for 1994 is to open three more stores.",
        "Should we buy only when the price is low enough?",
        "We always enjoy the meeting and hope that you come.",
    ],
)
def test_a_report_or_a_question_is_no_principle(letters_enricher, text):
    assert letters_enricher.principles(text) == []


def test_a_page_marker_leaves_the_statement(letters_enricher):
    [principle] = letters_enricher.principles(
        "We issue shares only\n\n[[PAGE_BREAK]]\n\nwhen we get full value."
    )
    assert principle.statement == "We issue shares only when we get full value."
