"""A survey's totals, by polymer and by size."""

from __future__ import annotations

import html

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLabel

from plastic_mapper.plugin.i18n import number, term, tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.stats import total_labels
from plastic_mapper.terms import POLYMER_COLOURS, POLYMER_LABELS, SIZE_CLASSES


class StatisticsTable(QLabel):
    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def show_totals(self, totals: Parameters) -> None:
        rows = [
            _row(html.escape(label), "", f"<b>{number(totals[key])}</b>")
            for key, label in total_labels().items()
        ]
        for title, groups in _breakdowns().items():
            present = {key: label for key, label in groups.items() if totals[f"ITEMS_{key}"]}
            if list(present) == ["REMAINING"]:  # no crew has been out yet
                continue
            if present:
                headings = (
                    f"<b>{html.escape(text)}</b>" for text in (title, tr("Items"), tr("m²"))
                )
                rows.append(_row(*headings, style="padding-top: 8px"))
            rows += [
                _row(label, number(totals[f"ITEMS_{key}"]), number(totals[f"PLASTIC_M2_{key}"]))
                for key, label in present.items()
            ]
        self.setText(f'<table width="100%" cellspacing="0">{"".join(rows)}</table>')


def _breakdowns() -> dict[str, dict[str, str]]:
    swatch = '<span style="color: rgb{colour}">●</span> {name}'
    polymers = {
        key.upper(): swatch.format(colour=POLYMER_COLOURS[key], name=term(key))
        for key in POLYMER_LABELS
    }
    sizes = tr("up to 2.5 cm"), tr("2.5 to 50 cm"), tr("over 50 cm")
    return {
        tr("Polymer"): polymers,
        tr("Length"): {key.upper(): label for key, label in zip(SIZE_CLASSES, sizes)},
        tr("Review"): {
            "CONFIRMED": term("confirmed"),
            "UNREVIEWED": term("unreviewed"),
            "NEEDS_LOOK": tr("of these, needing a look"),
        },
        tr("Cleanup"): {
            "COLLECTED": term("collected"),
            "REMAINING": tr("remaining"),
            "NOT_FOUND": tr("of these, not found"),
            "INACCESSIBLE": tr("of these, inaccessible"),
        },
    }


def _row(label: str, *figures: str, style: str = "") -> str:
    cells = "".join(f'<td align="right" style="{style}">{text}</td>' for text in figures)
    return f'<tr><td style="{style}">{label}</td>{cells}</tr>'
