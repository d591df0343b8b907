"""What the plugin adds to QGIS, and takes away again."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QAction

from plastic_mapper.plugin import engine_process
from plastic_mapper.plugin.dock.dock import Dock
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.icons import plugin_icon
from plastic_mapper.plugin.processing.provider import Provider

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

_SEEN_SETTING = "plastic_mapper/dock_seen"


class Plugin:
    def __init__(self, iface: QgisInterface | None) -> None:
        """`iface` is None in qgis_process."""
        self._iface = iface
        self._provider: Provider | None = None
        self.dock: Dock | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        if self._iface is None:
            return
        self.dock = Dock(self._iface)
        self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        # Shown once, so that a new user finds it; after that QGIS remembers where it was.
        if QgsSettings().value(_SEEN_SETTING, False, bool):
            self.dock.hide()
            self._iface.mainWindow().restoreDockWidget(self.dock)
        QgsSettings().setValue(_SEEN_SETTING, True)

        self._action = QAction(plugin_icon(), tr("Plastic Mapper"), self.dock)
        self._action.setCheckable(True)
        self.dock.setToggleVisibilityAction(self._action)
        self._iface.addToolBarIcon(self._action)
        self._iface.addPluginToRasterMenu(tr("Plastic Mapper"), self._action)

    def unload(self) -> None:
        if self.dock is not None:
            self.dock.shut_down()
        engine_process.stop_all()
        if self.dock is not None and self._iface is not None:
            self._iface.removeToolBarIcon(self._action)
            self._iface.removePluginRasterMenu(tr("Plastic Mapper"), self._action)
            self._iface.removeDockWidget(self.dock)
            sip.delete(self.dock)
            self.dock = None
        if self._provider is not None and not sip.isdeleted(self._provider):
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._provider = None
