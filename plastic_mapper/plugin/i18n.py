"""Translation and local number formats."""

from __future__ import annotations

import re
from functools import cache, partial

from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt.QtCore import QLocale

from plastic_mapper.paths import catalogue
from plastic_mapper.terms import decimals_for

# An engine's phrase runs from the start of a line or a clause to the end of its sentence.
_PHRASE = r"(?:^|(?<=[:.] )){}(?=\.?$|\. )"


@cache
def language() -> str:
    """QGIS stores the one that it has started in, however that was chosen."""
    return (QgsSettings().value("locale/userLocale", "", str) or QgsApplication.locale())[:2]


def tr(text: str) -> str:
    return catalogue(language())["plugin"].get(text, text)


def engine_text(message: str) -> str:
    """The engine speaks English. Those of its phrases that are in the catalogue are replaced."""
    for pattern, translation in _phrases(language()):
        message = pattern.sub(partial(_filled, translation), message)
    return message


@cache
def _phrases(code: str) -> list[tuple[re.Pattern[str], str]]:
    """The longest first, as a short one may fit part of it."""
    phrases = sorted(catalogue(code)["engine"].items(), key=lambda pair: -len(pair[0]))
    return [
        (re.compile(_PHRASE.format("(.*?)".join(map(re.escape, english.split("{}")))), re.M), own)
        for english, own in phrases
    ]


def _filled(translation: str, match: re.Match[str]) -> str:
    return translation.format(*match.groups())


def term(word: str) -> str:
    """A value that surveys store in English, as it is shown."""
    return {
        "other": tr("other"),
        "unknown": tr("unknown"),
        "unreviewed": tr("unreviewed"),
        "confirmed": tr("confirmed"),
        "rejected": tr("rejected"),
        "none": tr("no outcome yet"),
        "collected": tr("collected"),
        "not_found": tr("not found"),
        "not_plastic": tr("not plastic"),
        "inaccessible": tr("inaccessible"),
        "new": tr("new"),
        "persisting": tr("persisting"),
        "gone": tr("no longer detected"),
        "not_comparable": tr("not comparable"),
    }.get(word, word)


def number(value: float | None, *, figures: int = 3, signed: bool = False, scale: float = 0) -> str:
    """A dash for what is not known. Figures in a sum get the decimals of its `scale`."""
    if not isinstance(value, (int, float)):
        return "\u2013"
    decimals = decimals_for(scale or value, figures)
    value = round(value, decimals)
    sign = "\u2212" if value < 0 else "+" * (signed and value > 0)
    return sign + QLocale().toString(float(abs(value)), "f", decimals)
