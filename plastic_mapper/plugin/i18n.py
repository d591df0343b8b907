"""Translation and local number formats."""

from __future__ import annotations

from qgis.PyQt.QtCore import QCoreApplication, QLocale

from plastic_mapper.terms import decimals_for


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
