import pytest

from governance.wording import listed, number, percent


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (1200, "1,200"), (208_400.4, "208,400"), (0.30, "0.3"), (-0.012345, "−0.0123"), (99.96, "100")],
)
def test_numbers(value, text):
    assert number(value) == text


def test_a_small_share_is_not_shown_as_none():
    assert (percent(0), percent(0.0001), percent(0.1234)) == ("0.0%", "<0.1%", "12.3%")


def test_lists():
    assert [listed(list("abcde"[:size]), most=3) for size in (1, 2, 4, 5)] == [
        "a",
        "a and b",
        "a, b, c and d",
        "a, b, c and 2 more",
    ]
