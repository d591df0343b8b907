"""The page on which the model is improved, and on which one is chosen."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QPushButton, QVBoxLayout, QWidget

from plastic_mapper.plugin.dock.run_bar import RunBar
from plastic_mapper.plugin.dock.tables import Table, heading_row, table_row
from plastic_mapper.plugin.dock.widgets import (
    TickList,
    group,
    narrow_combo_box,
    show_file,
    text_label,
)
from plastic_mapper.plugin.i18n import number, tr
from plastic_mapper.plugin.jobs import Job
from plastic_mapper.plugin.model_files import (
    card_of,
    choose_model,
    chosen_model,
    model_files,
    models_folder,
)
from plastic_mapper.plugin.naming import free_path
from plastic_mapper.plugin.processing.algorithm import Parameters
from plastic_mapper.plugin.survey_layers import project_surveys, survey_record, survey_title

_REVIEWED = "status IN ('confirmed', 'rejected') OR outcome IN ('collected', 'not_plastic')"


class ModelPage(QWidget):
    model_chosen = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self._folders: list[Path] = []
        self._files: list[Path] = []
        self.surveys, self.run_bar = TickList(), RunBar(tr("Improve the model"))
        self.models, self.card, self.scores = narrow_combo_box(), text_label(), Table()
        self.use, self.curves = QPushButton(), QPushButton(tr("Show the learning curves"))
        advice = text_label(
            tr(
                "If the model keeps making the same mistake, review about 50 items, right ones and "
                "wrong ones, and let it learn from them. That takes a few minutes."
            )
        )
        layout = QVBoxLayout(self)
        layout.addWidget(group(tr("Learn from"), advice, self.surveys, self.run_bar))
        layout.addWidget(
            group(tr("Models"), self.models, self.card, self.scores, self.use, self.curves)
        )
        layout.addStretch()

        self.surveys.itemChanged.connect(self._ticked)
        self.run_bar.run.clicked.connect(self._start)
        self.models.activated.connect(self._show_card)
        self.use.clicked.connect(self._use)
        self.curves.clicked.connect(lambda: show_file(self._curves_file))

    def showEvent(self, event: object) -> None:
        surveys, rows = project_surveys(QgsProject.instance()), []
        for folder, items in surveys.items():
            reviewed = sum(1 for _ in items.getFeatures(_REVIEWED))
            text = tr("{survey} (reviewed: {count})")
            rows.append(
                (
                    text.format(survey=survey_title(survey_record(folder)), count=reviewed),
                    reviewed > 0,
                )
            )
        self._folders = list(surveys)
        self.surveys.set_rows(rows)
        self._ticked()
        self._list_models(self._shown if self._files else Path(chosen_model()))

    @property
    def _shown(self) -> Path:
        return self._files[self.models.currentIndex()]

    @property
    def _curves_file(self) -> Path:
        return self._shown.with_name(f"{self._shown.stem}_curves.png")

    def _ticked(self) -> None:
        self.run_bar.run.setEnabled(bool(self.surveys.ticked()))

    def _start(self) -> None:
        folders = [self._folders[row] for row in self.surveys.ticked()]
        # The same name as long as it is not finished, so that a cancelled run goes on.
        file = free_path(models_folder(), survey_title(survey_record(folders[0])), ".safetensors")
        job = Job("improve", {"SURVEYS": list(map(str, folders)), "OUTPUT": str(file)})
        job.succeeded.connect(self._improved)
        job.failed.connect(self.run_bar.say)
        self.run_bar.follow(job, tr("Reading the reviewed items…"), tr("Comparing old and new…"))
        job.start()

    def _improved(self, outputs: Parameters) -> None:
        self._list_models(Path(outputs["OUTPUT"]))

    def _list_models(self, shown: Path) -> None:
        self._files = model_files()
        self.models.clear()
        self.models.addItems([tr("The shipped model"), *(each.stem for each in self._files[1:])])
        self.models.setCurrentIndex(self._files.index(shown) if shown in self._files else 0)
        self._show_card()

    def _show_card(self) -> None:
        card = card_of(self._shown)
        scores = card.get("scores", {})
        self.card.setText(_description(card))
        self.scores.setVisible("recommended" in scores)
        if "recommended" in scores:
            self.scores.show_rows(_comparison(scores))
        is_in_use = self._shown == Path(chosen_model() or self._files[0])
        self.use.setText(
            tr("In use for new surveys") if is_in_use else tr("Use it for new surveys")
        )
        self.use.setEnabled(bool(card) and not is_in_use)
        self.curves.setVisible(self._curves_file.is_file())

    def _use(self) -> None:
        choose_model(self._shown)
        self._show_card()
        self.model_chosen.emit()


def _description(card: Parameters) -> str:
    if not card:
        return tr("This is not a Plastic Mapper model, or it is damaged.")
    if "flights" not in card["training"]:
        return tr(
            "Trained on simulated scenes from laboratory spectra. It names PE, PP, PET, PS and "
            "PVC. No labelled real flight has been scored."
        )
    lines = [tr("Learnt from: {flights}.").format(flights=", ".join(card["training"]["flights"]))]
    if card["scores"].get("recommended"):
        lines.append(tr("Recommended for this site: it makes fewer mistakes than the old model."))
    elif "recommended" in card["scores"]:
        lines.append(tr("Not recommended: it is no better than the old model."))
    return "\n".join(lines)


def _comparison(scores: Parameters) -> list[str]:
    labels = {
        "false": tr("False, of {count} rejected").format(count=scores["rejected_items"]),
        "missed": tr("Missed, of {count} confirmed").format(count=scores["plastic_items"]),
        "simulated_dice": tr("Simulated test (1 is best)"),
    }
    return [heading_row(tr("On unseen ground"), tr("Old"), tr("New"))] + [
        table_row(label, *(number(scores[f"{age}_{key}"]) for age in ("old", "new")))
        for key, label in labels.items()
    ]
