"""The engine's state: one button while it is missing, and a status line once it is there."""

from __future__ import annotations

from qgis.gui import QgsCollapsibleGroupBoxBasic, QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFormLayout, QPushButton, QVBoxLayout, QWidget

from plastic_mapper.paths import shipped
from plastic_mapper.plugin.dock.run_bar import RunBar
from plastic_mapper.plugin.dock.widgets import file_box, narrow_combo_box, show_file, text_label
from plastic_mapper.plugin.i18n import engine_text, tr
from plastic_mapper.plugin.jobs import Job
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.setup.builds import Build, builds_on_offer
from plastic_mapper.plugin.setup.environment import (
    PYTHON_SETTING,
    REQUIREMENTS,
    engine_folder,
    find_python,
    is_outdated,
)

_WHEELS_SETTING = "plastic_mapper/wheels"


class EnginePanel(QWidget):
    changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._builds = builds_on_offer()
        self._doctor: Job | None = None
        self.is_ready = False
        self.status, self.build, self.run_bar = text_label(), narrow_combo_box(), RunBar()
        self.build.addItems([each.label for each in self._builds])
        # A checkout has no list of requirements: make sets up its engine.
        self.run_bar.run.setEnabled(shipped(REQUIREMENTS).is_file())
        self.log = QPushButton(tr("Show the log"))
        self.wheels = file_box(tr("From the internet"), _WHEELS_SETTING)
        self.wheels.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.python = file_box(tr("Automatic"), PYTHON_SETTING)

        self.box = QgsCollapsibleGroupBoxBasic(tr("Engine"))
        form = QFormLayout(self.box)
        for widget in self.build, self.run_bar, self.log:
            form.addRow(widget)
        form.addRow(tr("Wheels"), self.wheels)
        form.addRow(tr("Own Python"), self.python)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.status)
        layout.addWidget(self.box)

        self.run_bar.run.clicked.connect(self._set_up)
        self.log.clicked.connect(lambda: show_file(engine_folder() / "setup.log"))
        self.python.fileChanged.connect(self._look)
        self._look()

    def abandon_jobs(self) -> None:
        if self._doctor is not None:
            self._doctor.abandon()

    def _look(self) -> None:
        self.abandon_jobs()
        self.is_ready = find_python() is not None
        self.box.setCollapsed(self.is_ready)
        self.log.setEnabled((engine_folder() / "setup.log").is_file())
        self.run_bar.run.setText(
            tr("Repair or upgrade") if self.is_ready else tr("Set up the engine")
        )
        if self.is_ready:
            self.status.setText(tr("Starting the engine…"))
            self._doctor = Job("doctor", {})
            self._doctor.succeeded.connect(self._examined)
            self._doctor.failed.connect(self._found_broken)
            self._doctor.start()
        elif is_outdated():
            self.status.setText(tr("This version of the plugin needs newer libraries."))
            self.run_bar.run.setText(tr("Update the engine"))
        else:
            self.status.setText(
                tr(
                    "Plastic Mapper needs its engine. Setting it up takes one download and a few "
                    "minutes, and no administrator."
                )
            )
        self.changed.emit()

    def _examined(self, outputs: Parameters) -> None:
        text = tr("The engine runs on the {device}.").format(device=outputs["DEVICE"])
        if outputs["UNUSED_GPU"]:
            text += " " + tr("The GPU is not used: {why}.").format(why=engine_text(outputs["WHY"]))
        self.status.setText(text)

    def _found_broken(self, message: str) -> None:
        self.status.setText(message)
        self.box.setCollapsed(False)

    def _set_up(self) -> None:
        is_small = bool(self._builds) and self._builds[self.build.currentIndex()] is Build.CPU
        job = Job("setup", {"SMALL": is_small, "WHEELS": self.wheels.filePath()})
        job.succeeded.connect(self._installed)
        job.failed.connect(self.run_bar.say)
        self.run_bar.follow(job, tr("Fetching the installer…"))
        self.log.setEnabled(True)
        job.start()

    def _installed(self) -> None:
        self.python.setFilePath("")
        self._look()
