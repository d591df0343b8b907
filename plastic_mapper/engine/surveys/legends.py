"""The legends of the layers that are worked out from surveys. All suit colour-blind readers."""

from typing import NamedTuple

from plastic_mapper.terms import CHANGE_COLOURS

_CLEAR = (255, 255, 255, 0)
_PALE, _ORANGE, _RED, _DARK = (
    (254, 227, 145, 90),
    (254, 153, 41, 120),
    (204, 76, 2, 140),
    (102, 37, 6, 160),
)


class Rule(NamedTuple):
    label: str
    test: str
    """A QGIS expression."""
    colour: tuple[int, ...] | None
    """None for hatching."""


LEGENDS = {
    "change": [
        Rule("New", "change = 'new'", CHANGE_COLOURS["new"]),
        Rule("Persisting", "change = 'persisting'", CHANGE_COLOURS["persisting"]),
        Rule(
            "No longer detected",
            "change = 'gone' AND detail IS NOT 'removed'",
            CHANGE_COLOURS["gone"],
        ),
        Rule("Removed by a crew", "detail = 'removed'", CHANGE_COLOURS["removed"]),
        Rule("Not comparable", "change = 'not_comparable'", CHANGE_COLOURS["not_comparable"]),
    ],
    "grid": [
        Rule("5 or more items fewer", "net <= -5", (33, 102, 172, 170)),
        Rule("Up to 4 fewer", "net < 0 AND net > -5", (146, 197, 222, 130)),
        Rule("As many", "net = 0", _CLEAR),
        Rule("Up to 4 more", "net > 0 AND net < 5", (244, 165, 130, 130)),
        Rule("5 or more items more", "net >= 5", (178, 24, 43, 170)),
    ],
    "zones": [
        Rule("Over 4 times the mean density", "times_mean > 4", _DARK),
        Rule("2 to 4 times", "times_mean > 2 AND times_mean <= 4", _RED),
        Rule("1 to 2 times", "times_mean > 1 AND times_mean <= 2", _ORANGE),
        Rule("Up to the mean", "times_mean > 0 AND times_mean <= 1", _PALE),
        Rule("None found", "times_mean = 0", _CLEAR),
        Rule("Mostly not assessed", "unassessed_percent >= 50", None),
    ],
    "spots": [
        Rule("New litter every time", 'times = "of"', (178, 24, 43)),
        Rule("Most times", 'times < "of" AND 2 * times > "of"', (254, 153, 41)),
        Rule("Twice or more", '2 * times <= "of"', (254, 227, 145)),
    ],
}
