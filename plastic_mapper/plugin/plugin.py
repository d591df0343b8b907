"""What the plugin adds to QGIS, and takes away again."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from qgis.core import QgsApplication, QgsSettings
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QAction

from plastic_mapper.plugin import processes
from plastic_mapper.plugin.i18n import tr
from plastic_mapper.plugin.icons import plugin_icon
from plastic_mapper.plugin.processing.provider import Provider

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from plastic_mapper.plugin.dock.dock import Dock

_OPEN_SETTING = "plastic_mapper/dock_open"


class Plugin:
    def __init__(self, iface: QgisInterface | None) -> None:
        """`iface` is None in qgis_process."""
        self._iface = iface
        self._provider: Provider | None = None
        self._action: QAction | None = None
        self._dock: Dock | None = None

    def initProcessing(self) -> None:
        if self._provider is None:
            self._provider = Provider()
            QgsApplication.processingRegistry().addProvider(self._provider)

    def initGui(self) -> None:
        self.initProcessing()
        if self._iface is None:
            return
        self._action = QAction(plugin_icon(), tr("Plastic Mapper"), checkable=True)
        self._action.triggered.connect(self._toggle)
        self._iface.addToolBarIcon(self._action)
        self._iface.addPluginToRasterMenu(tr("Plastic Mapper"), self._action)
        # Open at first, so that a new user finds it, and after that as it was left.
        if QgsSettings().value(_OPEN_SETTING, True, bool):
            self._opener = QTimer(self._action, singleShot=True, interval=0)
            self._opener.timeout.connect(lambda: self.dock.show())
            self._opener.start()

    @property
    def dock(self) -> Dock:
        """Built when it is first wanted, so that QGIS starts no slower for it."""
        if self._dock is None:
            from plastic_mapper.plugin.dock.dock import Dock

            iface, action = cast("QgisInterface", self._iface), cast(QAction, self._action)
            self._dock = Dock(iface)
            self._dock.visibilityChanged.connect(action.setChecked)
            iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self._dock)
            iface.mainWindow().restoreDockWidget(self._dock)
            self._dock.openedStateChanged.connect(self._remember)
        return self._dock

    def unload(self) -> None:
        if self._dock is not None:
            self._dock.blockSignals(True)
            self._dock.shut_down()
        processes.stop_all()
        if self._iface is not None and self._action is not None:
            self._iface.removeToolBarIcon(self._action)
            self._iface.removePluginRasterMenu(tr("Plastic Mapper"), self._action)
            sip.delete(self._action)
            if self._dock is not None:
                self._iface.removeDockWidget(self._dock)
                sip.delete(self._dock)
        if self._provider is not None and not sip.isdeleted(self._provider):
            QgsApplication.processingRegistry().removeProvider(self._provider)
        self._provider = self._action = self._dock = None

    def _toggle(self, is_open: bool) -> None:
        self.dock.setUserVisible(is_open)
        self._remember(is_open)

    def _remember(self, is_open: bool) -> None:
        """Not when the whole window goes, which closes the dock too."""
        if self._iface is not None and self._iface.mainWindow().isVisible():
            QgsSettings().setValue(_OPEN_SETTING, is_open)
