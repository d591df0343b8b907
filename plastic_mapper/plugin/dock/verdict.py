"""What the engine's check says of the chosen cubes."""

from __future__ import annotations

from qgis.core import QgsApplication
from qgis.gui import QgsFileWidget, QgsMessageViewer
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QGridLayout, QLabel, QToolButton, QWidget

from plastic_mapper.plugin.dock.widgets import first_few, text_label
from plastic_mapper.plugin.i18n import engine_text, tr
from plastic_mapper.plugin.processing.algorithm import Parameters


class VerdictPanel(QWidget):
    wavelengths_changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._report = ""
        self._icon = QLabel()
        self.headline, self.reasons = text_label(), text_label()
        self.details = QToolButton()
        self.details.setText(tr("Report…"))
        self.details.setToolTip(tr("The whole check, to copy and send to the contractor"))
        self.details.setAutoRaise(True)
        self.wavelengths = QgsFileWidget()
        self.wavelengths.setDialogTitle(tr("A list of wavelengths, or an ENVI header"))
        self.wavelengths.lineEdit().setPlaceholderText(tr("Wavelengths: 900-1700, or a file"))
        self.wavelengths.hide()

        layout = QGridLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._icon, 0, 0)
        layout.addWidget(self.headline, 0, 1)
        layout.addWidget(self.details, 0, 2)
        layout.addWidget(self.reasons, 1, 0, 1, 3)
        layout.addWidget(self.wavelengths, 2, 0, 1, 3)
        layout.setColumnStretch(1, 1)
        self.details.clicked.connect(self._show_report)
        self.wavelengths.fileChanged.connect(self.wavelengths_changed)

    def forget_wavelengths(self) -> None:
        """They were for another cube."""
        self.wavelengths.blockSignals(True)
        self.wavelengths.setFilePath("")
        self.wavelengths.blockSignals(False)
        self.wavelengths.hide()

    def show_empty(self) -> None:
        hint = tr("Open a SWIR cube, or the folder that the contractor delivered. Then press Run.")
        self._show("/mIconInfo.svg", hint)

    def show_checking(self, name: str) -> None:
        self._show("/mIconLoading.gif", tr("Checking {name}…").format(name=name))

    def show_error(self, message: str) -> None:
        self._show("/mIconCritical.svg", tr("Could not be checked"), message)

    def show_verdict(self, check: Parameters) -> None:
        icon, headline = {
            "fit": ("/mIconSuccess.svg", tr("Fit for mapping")),
            "usable with warnings": ("/mIconWarning.svg", tr("Usable, with warnings")),
            "unfit": ("/mIconCritical.svg", tr("Unfit for mapping")),
        }[check["VERDICT"]]
        reasons = [first_few(engine_text(check["REASONS"]).splitlines())]
        if check["SKIPPED"]:
            reasons.append(tr("Other files skipped: {count}.").format(count=check["SKIPPED"]))
        if check["NEEDS_WAVELENGTHS"]:
            icon, headline = "/mIconWarning.svg", tr("Which wavelengths do the bands have?")
            self.wavelengths.show()
            if not self.wavelengths.filePath():
                reasons = [tr("Type the first and the last, or choose a list or a header.")]
        self._show(icon, headline, "\n".join(reasons).strip(), check["REPORT"])

    def _show(self, icon: str, headline: str, reasons: str = "", report: str = "") -> None:
        self._icon.setPixmap(QgsApplication.getThemeIcon(icon).pixmap(16))
        self.headline.setText(headline)
        self.reasons.setText(reasons)
        self.reasons.setVisible(bool(reasons))
        self._report = report
        self.details.setVisible(bool(report))

    def _show_report(self) -> None:
        viewer = QgsMessageViewer(self, Qt.WindowType.Dialog)
        viewer.setTitle(tr("Delivery check"))
        viewer.setMessageAsPlainText(self._report)
        viewer.resize(720, 420)
        viewer.showMessage(blocking=False)
