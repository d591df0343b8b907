"""Small tables of figures."""

from __future__ import annotations

import html
from collections.abc import Iterable

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QLabel


class Table(QLabel):
    def __init__(self) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.RichText)
        self.setWordWrap(True)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextBrowserInteraction)

    def show_rows(self, rows: Iterable[str]) -> None:
        self.setText(f'<table width="100%" cellspacing="0">{"".join(rows)}</table>')
        self.show()


def table_row(label: str, *figures: str, style: str = "") -> str:
    """All of it is markup."""
    cells = "".join(f'<td align="right" style="{style}">&nbsp;{text}</td>' for text in figures)
    return f'<tr><td style="{style}">{label}</td>{cells}</tr>'


def heading_row(*titles: str) -> str:
    return table_row(*(f"<b>{html.escape(each)}</b>" for each in titles), style="padding-top: 8px")


def with_dot(text: str, colour: tuple[int, int, int]) -> str:
    return f'<span style="color: rgb{colour}">●</span> {html.escape(text)}'
