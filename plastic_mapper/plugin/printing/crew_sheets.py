"""A crew pack's PDF: an overview, then a card for each stop. It is printed in short steps."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsFeature,
    QgsFillSymbol,
    QgsGeometry,
    QgsMapLayer,
    QgsPalLayerSettings,
    QgsProject,
    QgsRectangle,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtCore import QFile, QIODevice, QMarginsF, QRectF
from qgis.PyQt.QtGui import QPageSize, QPainter, QPdfWriter

from plastic_mapper.plugin.i18n import number, term, tr
from plastic_mapper.plugin.printing.page import DPI, Page, text_format
from plastic_mapper.plugin.survey_layers import picture_layers, survey_record, survey_title, table
from plastic_mapper.terms import OUTCOMES

_LEFT, _WIDTH = 12, 186
_LOCATOR = QRectF(_LEFT, 20, _WIDTH, 46)
_CARDS_TOP, _CARDS_BOTTOM = 70, 286
_PICTURE, _CARD_HEADING, _ROW, _GAP = 46, 6.5, 5.3, 4
_MAX_LISTED = 30
_MAX_REMARK = 24
_TICK_BOX = "\u2610"


@dataclass(frozen=True)
class _Stop:
    place: QgsFeature
    items: list[QgsFeature]

    @property
    def rows(self) -> list[list[str]]:
        boxes = [_TICK_BOX] * len(OUTCOMES)
        rows = [
            [
                item["item_id"],
                term(item["polymer"]),
                str(round(100 * item["length_m"])),
                *boxes,
                _remark(item),
            ]
            for item in self.items[:_MAX_LISTED]
        ]
        if unlisted := len(self.items[_MAX_LISTED:]):
            rows.append([tr("{count} more").format(count=unlisted), "", "", *boxes, ""])
        elif len(rows) > 1:
            rows.append([tr("all"), "", "", *boxes, ""])
        return rows

    @property
    def height(self) -> float:
        rows = 1 + min(len(self.items), _MAX_LISTED) + (len(self.items) > 1)
        return max(_PICTURE, _CARD_HEADING + _ROW * rows) + _GAP


class CrewSheets:
    """Raises OSError, with a message for the user. `close` removes an unfinished PDF."""

    def __init__(self, survey: Path, folder: Path, orthophoto: QgsMapLayer | None = None) -> None:
        self._code = _code_of(survey, folder)
        self.path = folder / f"{self._code}.pdf"
        if self.path.exists():
            raise OSError(tr("{path} already exists. Delete it first.").format(path=self.path))
        self._title = survey_title(survey_record(survey))
        self._stops, self._items, self._route = (
            QgsVectorLayer(f"{self.path.with_suffix('.gpkg')}|layername={name}", name)
            for name in ("stops", "items", "route")
        )
        self._backdrop = [*([orthophoto.clone()] if orthophoto else []), *picture_layers(survey)]
        for layer in self._backdrop[bool(orthophoto) :]:
            layer.setOpacity(0.6)
        _outline_and_label(self._items)

        stops = self._read_stops()
        self._groups = _paginated(stops)
        self.done, self.pages = 0, 1 + len(self._groups)
        self._laid_out: Page | None = None
        # Its own project and an undistorted plane, whatever the user's project is in.
        self._project, self._crs = QgsProject(), _plane_at(stops[0].place)
        self._to_plane = QgsCoordinateTransform(self._stops.crs(), self._crs, self._project)
        self._file = QFile(str(folder / f".{self._code}.pdf.partial"))
        self._painter = self._start_pdf()

    def advance(self) -> None:
        """Lays out the next page, or else paints it. Both in one go would hold up the window."""
        if self._laid_out is None:
            self._laid_out = self._next_page()
        else:
            self._paint(self._laid_out)
            self._laid_out = None

    def close(self) -> None:
        self._laid_out = None  # a layout must not outlive its project
        if self._painter.isActive():
            self._painter.end()
        if Path(self._file.fileName()) != self.path:
            self._file.remove()

    def _next_page(self) -> Page:
        page = Page(self._project)
        if self.done:
            self._lay_out_stops(page, self._groups[self.done - 1])
        else:
            self._lay_out_overview(page)
        page.text(
            tr("Crew pack {code}").format(code=self._code), QRectF(_LEFT, 10, 90, 9), 15, bold=True
        )
        count = tr("page {page} of {pages}").format(page=self.done + 1, pages=self.pages)
        title = textwrap.shorten(self._title, 60, placeholder="…")
        page.text(f"{title}\n{count}", QRectF(_LEFT + 70, 10, _WIDTH - 70, 9), 8, right=True)
        return page

    def _paint(self, page: Page) -> None:
        if self.done:
            self._pdf.newPage()
        page.paint(self._painter)
        self.done += 1
        if self.done == self.pages:
            self._painter.end()
            is_whole = self._file.flush() and self._file.error() == QFile.FileError.NoError
            if not (is_whole and self._file.rename(str(self.path))):
                raise self._unwritable()

    def _start_pdf(self) -> QPainter:
        if not self._file.open(QIODevice.OpenModeFlag.WriteOnly):
            raise self._unwritable()
        self._pdf = QPdfWriter(self._file)
        self._pdf.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
        self._pdf.setPageMargins(QMarginsF())
        self._pdf.setResolution(DPI)
        self._pdf.setTitle(tr("Crew pack {code}").format(code=self._code))
        return QPainter(self._pdf)

    def _unwritable(self) -> OSError:
        text = tr("{path} cannot be written ({cause}). Check your rights and the free disk space.")
        return OSError(text.format(path=self.path, cause=self._file.errorString()))

    def _read_stops(self) -> list[_Stop]:
        items = defaultdict(list)
        for item in self._items.getFeatures():
            items[item["stop"]].append(item)
        return [_Stop(place, items[place["stop"]]) for place in self._stops.getFeatures()]

    def _lay_out_overview(self, page: Page) -> None:
        stops = [stop for group in self._groups for stop in group]
        route = next(self._route.getFeatures()).geometry()
        route.transform(self._to_plane)
        summary = tr("Stops: {stops}     Items: {items}     Route: {metres} m").format(
            stops=number(len(stops)),
            items=number(self._items.featureCount()),
            metres=number(round(route.length())),
        )
        page.text(summary, QRectF(_LEFT, 21, _WIDTH, 7), 11)
        self._route_map(page, stops, QRectF(_LEFT, 29, _WIDTH, 222))
        advice = tr(
            "Walk the stops in order. A phone is good to about 5 m, so look around each one. Tick "
            "one box for each item, or one for all of a stop. Afterwards enter the ticks in "
            "{file}, or in the GeoPackage with QField. Positions are in WGS 84. The route is a "
            "straight line from stop to stop: it knows nothing of water, cliffs or fences."
        ).format(file=f"{self._code}_results.csv")
        page.text(advice, QRectF(_LEFT, 254, _WIDTH, 22), 9)
        blanks = f"{tr('Crew')}: {'_' * 44}     {tr('Date')}: {'_' * 22}"
        page.text(blanks, QRectF(_LEFT, 279, _WIDTH, 7), 10)

    def _lay_out_stops(self, page: Page, stops: list[_Stop]) -> None:
        self._route_map(page, stops, _LOCATOR)
        left = _LEFT + _PICTURE + 3
        width = _LEFT + _WIDTH - left
        columns = [(tr("Item"), 14.0), (tr("Polymer"), 14), (tr("cm"), 8)]
        columns += [(term(outcome), 17) for outcome in OUTCOMES]
        columns.append((tr("Note"), width - sum(each for _, each in columns) - 1))
        top = float(_CARDS_TOP)
        for stop in stops:
            place, heading = stop.place, QRectF(left, top, width, _CARD_HEADING)
            extent = self._extent([item.geometry() for item in stop.items], margin_m=0.8)
            frame = QRectF(_LEFT, top, _PICTURE, _PICTURE)
            page.scale_bar(page.map([self._items, *self._backdrop], extent, self._crs, frame), 14)
            page.text(tr("Stop {number}").format(number=place["stop"]), heading, 12, bold=True)
            page.text(f"{place['latitude']:.6f}, {place['longitude']:.6f}", heading, 11, right=True)
            page.table(columns, stop.rows, QRectF(left, top + _CARD_HEADING, width, stop.height))
            top += stop.height

    def _route_map(self, page: Page, stops: list[_Stop], frame: QRectF) -> None:
        extent = self._extent([stop.place.geometry() for stop in stops], margin_m=4)
        extent.scale(1.06)
        view = page.map([self._stops, self._route, *self._backdrop], extent, self._crs, frame)
        page.scale_bar(view, 40)
        page.north_arrow(view, 9)

    def _extent(self, geometries: list[QgsGeometry], margin_m: float) -> QgsRectangle:
        together = QgsGeometry.collectGeometry(geometries)
        together.transform(self._to_plane)
        return together.boundingBox().buffered(margin_m)


def _code_of(survey: Path, folder: Path) -> str:
    codes = [pack["pack"] for pack in table(survey, "packs").getFeatures()]
    for code in codes:
        if (folder / f"{code}.gpkg").is_file():
            return code
    text = tr("{folder} holds no crew pack of the survey {survey}. Choose the folder of one.")
    raise OSError(text.format(folder=folder, survey=survey))


def _remark(item: QgsFeature) -> str:
    """The officer's note, on one line."""
    text = " ".join((item["remark"] or "").split())
    return text if len(text) <= _MAX_REMARK else f"{text[: _MAX_REMARK - 1]}…"


def _paginated(stops: list[_Stop]) -> list[list[_Stop]]:
    pages: list[list[_Stop]] = []
    room = 0.0
    for stop in stops:
        if stop.height - _GAP > room:
            pages.append([])
            room = _CARDS_BOTTOM - _CARDS_TOP
        pages[-1].append(stop)
        room -= stop.height
    return pages


def _plane_at(place: QgsFeature) -> QgsCoordinateReferenceSystem:
    """The UTM zone of a place."""
    hemisphere = 32600 if place["latitude"] >= 0 else 32700
    zone = int(place["longitude"] + 180) // 6 % 60 + 1
    return QgsCoordinateReferenceSystem(f"EPSG:{hemisphere + zone}")


def _outline_and_label(items: QgsVectorLayer) -> None:
    """So that each item can be told on a print in grey."""
    outline = {"style": "no", "outline_color": "black", "outline_width": "0.25"}
    items.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(outline)))
    style, labels = text_format(5.5), QgsPalLayerSettings()
    halo = style.buffer()
    halo.setEnabled(True)
    halo.setSize(0.5)
    style.setBuffer(halo)
    labels.setFormat(style)
    labels.fieldName = "item_id"
    labels.placement = QgsPalLayerSettings.Placement.OutsidePolygons
    items.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    items.setLabelsEnabled(True)
