import shutil
from pathlib import Path

from helpers import engine, run_algorithm, wait_until
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProject,
)

from plastic_mapper.plugin import model_files
from plastic_mapper.plugin.dock import model_page
from plastic_mapper.plugin.processing.models import ImproveModel


def test_one_button_improves_the_model_and_another_uses_it(dock, tmp_path, monkeypatch):
    options = ImproveModel.options
    monkeypatch.setattr(ImproveModel, "options", lambda *given: {**options(*given), "epochs": 1})
    for module in model_files, model_page:
        monkeypatch.setattr(module, "models_folder", lambda: tmp_path / "models")
    cube = engine(
        "simulate", "--out", tmp_path / "a.tif", "--columns=330", "--rows=220", "--items=30"
    )
    survey = engine("map", cube["cube"], "--out", tmp_path / "<b>North")["survey"]
    dock.surveys.open(survey)
    wait_until(lambda: dock.totals.totals)
    dock.turn_to(dock.model)
    page = dock.model
    assert "No labelled real flight" in page.card.text() and not page.run_bar.run.isEnabled()

    dock.turn_to(dock.review)
    dock.survey.items.selectAll()
    dock.review.confirm.click()
    dock.turn_to(page)
    assert page.surveys.item(0).text() == "<b>North (reviewed: 30)"
    page.run_bar.run.click()
    wait_until(lambda: page.models.count() == 2, seconds=200)
    assert "Not recommended" in page.card.text() and "Missed, of" in page.scores.text()
    assert page.curves.isVisible() and not dock.mapping.advanced.hints()["MODEL"]
    page.use.click()
    assert Path(dock.mapping.advanced.hints()["MODEL"]).parent == tmp_path / "models"


def test_the_researchers_algorithms(plugin, tmp_path):
    size = {"COLUMNS": 220, "ROWS": 140, "ITEMS": 12}
    flights = [
        run_algorithm("simulate", SEED=n, OUTPUT=str(tmp_path / f"{n}.tif"), **size) for n in (1, 2)
    ]
    labelled = {
        "CUBES": [each["OUTPUT"] for each in flights],
        "LABELS": [each["TRUTH"] for each in flights],
        "PATCH": 32,
    }
    model = run_algorithm(
        "train", NETWORK="lda", OUTPUT=str(tmp_path / "lda.safetensors"), **labelled
    )
    assert model["VALIDATION_DICE"] > 0.7
    assert run_algorithm("evaluate", MODEL=model["OUTPUT"], SCENES=1)["DATA"] == "simulated"
    assert (
        run_algorithm("crossval", NETWORKS="lda,samnet", OUTPUT=str(tmp_path / "cv"), **labelled)[
            "METHODS"
        ]
        == 2
    )


def test_every_algorithm_has_help_and_two_chain_in_the_model_designer(plugin, cube):
    provider = QgsApplication.processingRegistry().providerById("plasticmapper")
    assert all(each.shortHelpString() for each in provider.algorithms())
    model, source = QgsProcessingModelAlgorithm("chain"), QgsProcessingModelChildParameterSource
    for name, inputs in (
        ("map", {"CUBES": source.fromStaticValue([cube]), "LOAD": source.fromStaticValue(False)}),
        ("export", {"SURVEY": source.fromChildOutput("map", "OUTPUT")}),
    ):
        child = QgsProcessingModelChildAlgorithm(f"plasticmapper:{name}")
        child.setChildId(name)
        for key, value in inputs.items():
            child.addParameterSources(key, [value])
        model.addChildAlgorithm(child)
    out = str(Path(cube).parent.parent / "chained.csv")
    model.childAlgorithm("export").addParameterSources("OUTPUT", [source.fromStaticValue(out)])
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    outputs, succeeded = model.run({}, context, feedback)
    assert succeeded, feedback.textLog()
    assert outputs["CHILD_RESULTS"]["export"]["ITEMS"] == 12


def test_a_moved_project_brings_its_survey_and_its_cube(dock, iface, cube, tmp_path):
    here, there, project = tmp_path / "here", tmp_path / "there", QgsProject.instance()
    shutil.copytree(Path(cube).parent, here)
    run_algorithm("map", CUBES=[str(here / "beach.bil")], OUTPUT=str(here / "survey"))
    project.write(str(here / "beach.qgz"))
    project.clear()
    here.rename(there)
    project.read(str(there / "beach.qgz"))
    dock.turn_to(dock.totals)
    wait_until(lambda: dock.totals.totals)
    assert (dock.survey.folder, dock.totals.totals["ITEMS"]) == (there / "survey", 12)
    assert all(layer.isValid() for layer in project.mapLayers().values())
    dock.totals.map_again.run_bar.run.click()
    wait_until(lambda: any("mapped again (items: 12)" in each.text() for each in iface.bar.items()))
