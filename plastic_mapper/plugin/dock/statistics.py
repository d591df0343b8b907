"""A survey's totals, by polymer and by size."""

from __future__ import annotations

import html

from plastic_mapper.plugin.dock.tables import Table, heading_row, table_row, with_dot
from plastic_mapper.plugin.i18n import number, term, tr
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.processing.stats import total_labels
from plastic_mapper.terms import POLYMER_COLOURS, POLYMER_LABELS, SIZE_CLASSES


class StatisticsTable(Table):
    def show_totals(self, totals: Parameters) -> None:
        rows = [
            table_row(html.escape(label), "", f"<b>{number(totals[key])}</b>")
            for key, label in total_labels().items()
        ]
        for title, groups in _breakdowns().items():
            present = {key: label for key, label in groups.items() if totals[f"ITEMS_{key}"]}
            if list(present) == ["REMAINING"]:  # no crew has been out yet
                continue
            if present:
                rows.append(heading_row(title, tr("Items"), tr("m²")))
            rows += [
                table_row(
                    label, number(totals[f"ITEMS_{key}"]), number(totals[f"PLASTIC_M2_{key}"])
                )
                for key, label in present.items()
            ]
        self.show_rows(rows)


def _breakdowns() -> dict[str, dict[str, str]]:
    polymers = {key.upper(): with_dot(term(key), POLYMER_COLOURS[key]) for key in POLYMER_LABELS}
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
