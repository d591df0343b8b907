"""The page on which items are confirmed and rejected, one key at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from qgis.core import NULL, Qgis, QgsFeature, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QHideEvent, QKeySequence, QShowEvent
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QLineEdit,
    QPushButton,
    QShortcut,
    QVBoxLayout,
    QWidget,
)

from plastic_mapper.plugin.current_survey import CurrentSurvey
from plastic_mapper.plugin.dock.item_views import ItemViews
from plastic_mapper.plugin.dock.orthophoto import OrthophotoBar
from plastic_mapper.plugin.dock.spectrum_plot import SpectrumPlot
from plastic_mapper.plugin.dock.widgets import (
    icon_button,
    push_message,
    remembered_choice,
    row,
    text_label,
)
from plastic_mapper.plugin.i18n import number, term, tr
from plastic_mapper.plugin.review.decisions import Decisions, NotSavedError
from plastic_mapper.plugin.review.outline_tools import OutlineTools
from plastic_mapper.plugin.review.queue import Order, Queue
from plastic_mapper.plugin.review.spectra import SpectrumTable
from plastic_mapper.plugin.survey_layers import orthophoto_of, picture_layers
from plastic_mapper.terms import POLYMER_LABELS, UNKNOWN


class _Review:
    """What is held only while the page is open on a survey."""

    def __init__(self, survey: CurrentSurvey, items: QgsVectorLayer, order: Order) -> None:
        self.items, self.queue = items, Queue(items, order)
        self.spectra = SpectrumTable(survey.folder)


class ReviewPage(QWidget):
    def __init__(self, iface: QgisInterface, survey: CurrentSurvey) -> None:
        super().__init__()
        self._iface, self._survey = iface, survey
        self._review: _Review | None = None
        self._decisions: Decisions | None = None
        self._shortcuts: list[QShortcut] = []
        self.shown: int | None = None
        self._tools = OutlineTools(iface, self)

        orders = tr("Most doubtful first"), tr("Largest first")
        self.order = remembered_choice(orders, "plastic_mapper/review_order")
        self.left, self.heading = text_label(), text_label()
        self.views, self.plot = ItemViews(iface.mapCanvas()), SpectrumPlot()
        self.polymer, self.note = QComboBox(), QLineEdit(placeholderText=tr("Note"))
        self.polymer.addItems([term(each) for each in POLYMER_LABELS])
        self.confirm = self._key_button(tr("Confirm"), "Y", lambda: self._decide("confirmed"))
        self.reject = self._key_button(tr("Reject"), "N", lambda: self._decide("rejected"))
        self.skip = self._key_button(tr("Skip"), "K", self._skip)
        self.undo = self._key_button(tr("Undo"), "U", self._undo)
        self.draw = icon_button("mActionCapturePolygon", tr("Draw an item"), checkable=True)
        self.draw.setToolTip(tr("Click its corners on the map, and right-click to finish"))
        self.reshape = icon_button("mActionVertexTool", tr("Edit outlines"), checkable=True)
        self.orthophoto = OrthophotoBar(iface, survey)
        self._lay_out()

        survey.changed.connect(self._survey_changed)
        self.order.activated.connect(self._reopen)
        self.polymer.activated.connect(lambda index: self._enter("polymer", POLYMER_LABELS[index]))
        self.note.editingFinished.connect(self._save_note)
        self.note.returnPressed.connect(self.setFocus)
        self.orthophoto.changed.connect(self._reopen)
        self.draw.clicked.connect(lambda on: self._use_tool(self.draw, self._tools.draw, on))
        self.reshape.clicked.connect(
            lambda on: self._use_tool(self.reshape, self._tools.reshape, on)
        )
        self._tools.edited.connect(self._save_outlines)
        self._tools.ended.connect(self._tool_ended)

    def leave_the_map(self) -> None:
        self._close()
        self.views.leave_the_map()
        for shortcut in self._shortcuts:
            shortcut.setParent(None)

    def showEvent(self, event: QShowEvent) -> None:
        if not event.spontaneous():
            self._reopen()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._close()

    def _lay_out(self) -> None:
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        layout = QVBoxLayout(self)
        layout.addLayout(row(self.order, self.left))
        for widget in self.heading, self.views, self.plot:
            layout.addWidget(widget)
        details = row(self.polymer, self.note)
        details.setStretch(0, 0)
        layout.addLayout(details)
        layout.addLayout(row(self.confirm, self.reject))
        layout.addLayout(row(self.skip, self.undo))
        layout.addLayout(row(self.draw, self.reshape))
        layout.addWidget(self.orthophoto)
        layout.addStretch()

    def _key_button(self, text: str, key: str, action: Callable[[], None]) -> QPushButton:
        """Its key works here and on the map, but not where it could be pressed by mistake."""
        button = QPushButton(f"{text}  ({key})")
        button.clicked.connect(action)
        for widget in self, self._iface.mapCanvas():
            shortcut = QShortcut(QKeySequence(key), widget, enabled=False, autoRepeat=False)
            shortcut.setContext(Qt.ShortcutContext.WidgetWithChildrenShortcut)
            shortcut.activated.connect(button.click)
            self._shortcuts.append(shortcut)
        return button

    def _survey_changed(self) -> None:
        self._close()
        self.shown = None
        self._decisions = Decisions(self._survey.items) if self._survey.items else None
        self._reopen()

    def _reopen(self) -> None:
        self._close()
        items = self._survey.items
        if items is None or not self.isVisible():
            return
        self._review = _Review(self._survey, items, Order(self.order.currentIndex()))
        self.views.set_pictures(picture_layers(self._survey.folder))
        self.views.set_orthophoto(orthophoto_of(items))
        items.selectionChanged.connect(self._selection_changed)
        for shortcut in self._shortcuts:
            shortcut.setEnabled(True)
        self._show(self._review.queue.first())
        self._selection_changed()
        self.setFocus()

    def _close(self) -> None:
        if self._review is None:
            return
        self._save_note()
        self._tools.stop()
        self._review.items.selectionChanged.disconnect(self._selection_changed)
        self._review = None
        self.views.clear()
        self.views.set_pictures([])
        for shortcut in self._shortcuts:
            shortcut.setEnabled(False)

    def _show(self, fid: int | None, *, move_map: bool = True) -> None:
        if self._review is None or self._decisions is None:
            return
        self._save_note()
        items = self._review.items
        item = QgsFeature() if fid is None else items.getFeature(fid)
        self.shown = fid if item.isValid() else None
        is_writable, selected = self._survey.is_writable, items.selectedFeatureCount()
        left = tr("{count} to review").format(count=number(len(self._review.queue)))
        self.left.setText(left if is_writable else tr("Read-only survey"))
        self.heading.setText(_heading(item, selected))
        for widget in self.views, self.plot:
            widget.setVisible(item.isValid())
        for widget in self.polymer, self.note, self.confirm, self.reject:
            widget.setEnabled(is_writable and item.isValid())
        self.skip.setEnabled(item.isValid())
        self.undo.setEnabled(self._decisions.can_undo)
        for widget in self.draw, self.reshape:
            widget.setEnabled(is_writable)
        self.note.setText((item.isValid() and item["note"]) or "")
        self.note.setReadOnly(selected > 1)
        self.views.show_item(item.geometry(), items, move_map=move_map)
        if item.isValid():
            polymer = item["polymer"] if item["polymer"] in POLYMER_LABELS else UNKNOWN
            self.polymer.setCurrentIndex(POLYMER_LABELS.index(polymer))
            self.plot.show_spectra(self._review.spectra.of(item["item_id"]), polymer)

    def _selection_changed(self) -> None:
        selected = self._review.items.selectedFeatureIds() if self._review else []
        self._show(selected[0] if selected else self.shown, move_map=False)

    def _chosen(self) -> list[int]:
        selected = self._review.items.selectedFeatureIds() if self._review else []
        return selected or ([] if self.shown is None else [self.shown])

    def _enter(self, column: str, value: object) -> None:
        with self._saving() as decisions:
            decisions.enter(self._chosen(), column, value, self.shown)
        self._show(self.shown, move_map=False)

    def _save_note(self) -> None:
        if self.note.isModified() and self.shown is not None:
            self.note.setModified(False)
            with self._saving() as decisions:
                decisions.enter([self.shown], "note", self.note.text() or NULL, self.shown)

    def _decide(self, status: str) -> None:
        self._save_note()
        with self._saving() as decisions:
            chosen = self._chosen()
            decisions.enter(chosen, "status", status, self.shown)
            self._move_on(lambda queue: queue.drop(set(chosen)))

    def _skip(self) -> None:
        if self._decisions is not None and (shown := self.shown) is not None:
            self._decisions.skip(shown)
            self._move_on(lambda queue: queue.put_last(shown))

    def _move_on(self, update: Callable[[Queue], None]) -> None:
        if self._review is not None:
            self._review.items.removeSelection()
            update(self._review.queue)
            if self._review.queue.first() is None:  # a new mapping may have added some
                self._review.queue = Queue(self._review.items, Order(self.order.currentIndex()))
            self._show(self._review.queue.first())

    def _undo(self) -> None:
        self._save_note()
        with self._saving() as decisions:
            step = decisions.undo()
            if self._review is not None:
                self._review.items.removeSelection()
                self._review.queue.put_first([step.shown, *step.values])
            self._show(step.shown)

    def _use_tool(
        self, button: QPushButton, start: Callable[[QgsVectorLayer], None], is_on: bool
    ) -> None:
        self._tools.stop()
        if is_on and self._review is not None:
            start(self._review.items)
            button.setChecked(True)

    def _tool_ended(self) -> None:
        self.draw.setChecked(False)
        self.reshape.setChecked(False)

    def _save_outlines(self) -> None:
        with self._saving() as decisions:
            step = decisions.save_edits(self.shown)
            self._show(next(iter([*step.drawn, *step.outlines]), self.shown), move_map=False)

    @contextmanager
    def _saving(self) -> Iterator[Decisions]:
        """What follows a failure is not done, so the item stays on show."""
        try:
            yield self._decisions  # type: ignore[misc]
        except NotSavedError as error:
            push_message(self._iface, str(error), Qgis.MessageLevel.Critical)


def _heading(item: QgsFeature, selected: int) -> str:
    if selected > 1:
        return tr("{count} items are selected. A decision is for all.").format(count=selected)
    if not item.isValid():
        return tr("Nothing is left to review. Select an item on the map to see it again.")
    facts = [item["item_id"]]
    if item["length_m"]:
        facts.append(tr("{length} m").format(length=number(item["length_m"])))
    if item["confidence"]:
        facts.append(tr("{percent}% sure").format(percent=round(100 * item["confidence"])))
    facts += [term(item[key]) for key in ("status", "outcome") if item[key]]
    if item["rejected_before"]:
        facts.append(tr("rejected in an earlier survey"))
    return " · ".join(filter(None, facts))
