"""Translation and local number formats."""

from __future__ import annotations

import math

from qgis.PyQt.QtCore import QCoreApplication, QLocale


def tr(text: str) -> str:
    return QCoreApplication.translate("PlasticMapper", text)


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
    }.get(word, word)


def number(value: float | None) -> str:
    """A count in full, a measure to three figures, and a dash for what is not known."""
    if not isinstance(value, (int, float)):
        return "\u2013"
    decimals = 0
    if isinstance(value, float) and value > 0:
        decimals = max(2 - math.floor(math.log10(value)), 0)
    return QLocale().toString(float(value), "f", decimals)
