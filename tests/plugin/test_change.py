"""The demo's five surveys, in the dock and in Processing."""

import shutil
from pathlib import Path

import pytest
from helpers import engine, layer_named, run_algorithm, save_as, wait_until
from qgis.core import QgsFeature, QgsGeometry, QgsProject, QgsRenderContext, QgsVectorLayer
from qgis.PyQt.QtCore import QDate, Qt
from qgis.PyQt.QtGui import QDesktopServices


@pytest.fixture(scope="session")
def pristine(tmp_path_factory):
    return Path(engine("demo", "--out", tmp_path_factory.mktemp("demo") / "demo")["survey"]).parent


@pytest.fixture
def demo(pristine, tmp_path):
    return shutil.copytree(pristine, tmp_path / "demo", ignore=shutil.ignore_patterns("beach.tif"))


@pytest.fixture
def page(dock, demo):
    dock.surveys.open(str(demo / "survey"))
    wait_until(lambda: dock.totals.totals)
    dock.turn_to(dock.change)
    return dock.change


def legend_counts(layer):
    renderer, context, counts = layer.renderer().clone(), QgsRenderContext(), {}
    labels = {item.ruleKey(): item.label() for item in renderer.legendSymbolItems()}
    renderer.startRender(context, layer.fields())
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        for key in set(renderer.legendKeysForFeature(feature, context)) & set(labels):
            counts[labels[key]] = counts.get(labels[key], 0) + 1
    renderer.stopRender(context)
    return counts


def test_the_dock_the_command_the_map_and_the_export_agree(page, dock, iface, demo, monkeypatch):
    box = page.comparison
    assert box.other.currentText() == "Autumn 2025-10-13"
    box.run.click()
    wait_until(lambda: box.outputs)
    command = engine("compare", demo / "survey_2025-10-13", demo / "survey", "--out", demo / "c")
    assert f"+{command['new']}<" in box.table.text() and command["removed"] > 0
    assert legend_counts(layer_named("Changes")) == {
        "New": command["new"],
        "Persisting": command["persisting"],
        "No longer detected": command["gone"] - command["removed"],
        "Removed by a crew": command["removed"],
    }
    grid = layer_named("Net change")
    assert sum(legend_counts(grid).values()) == grid.featureCount()

    def is_shown(name):
        return QgsProject.instance().layerTreeRoot().findLayer(layer_named(name)).isVisible()

    for before in True, False:
        box.flip.click()
        assert (is_shown("before_1.tif"), is_shown("after_1.tif")) == (before, not before)
    save_as(monkeypatch, demo / "changes.shp")
    box.export.click()
    wait_until(iface.last_message)
    total = command["new"] + command["persisting"] + command["gone"]
    assert QgsVectorLayer(str(demo / "changes.shp")).featureCount() == total
    dock.turn_to(dock.review)
    assert not is_shown("after_1.tif")
    dock.review.reject.click()
    assert not box.outputs


def test_the_trend_and_the_report_follow_the_ticks(page, demo, monkeypatch):
    box, opened = page.trend, []
    box.run.click()
    wait_until(lambda: box.outputs)
    assert "Density: falling" in box.remarks.text()
    assert "2024-04-15: items 130" in box.chart.toolTip()
    assert layer_named("Where litter keeps returning").featureCount() == box.outputs["SPOTS"] > 0
    for row in 0, 1:
        box.list.item(row).setCheckState(Qt.CheckState.Unchecked)
    box.run.click()
    wait_until(lambda: box.outputs)
    assert "Too few surveys" in box.remarks.text()

    save_as(monkeypatch, demo / "site.html")
    monkeypatch.setattr(QDesktopServices, "openUrl", opened.append)
    page.report.click()
    wait_until(lambda: opened)
    assert "latest of 3 since 2025-04-14" in (demo / "site.html").read_text("utf-8")


def test_a_drawn_shoreline_and_named_zones(page, dock, demo):
    def ranked(kind, wkt):
        layer = QgsVectorLayer(f"{kind}?crs=EPSG:32633&field=title:string", kind, "memory")
        feature = QgsFeature(layer.fields())
        feature.setAttributes(["<b>Łeba</b> & co"])
        feature.setGeometry(QgsGeometry.fromWkt(wkt))
        layer.dataProvider().addFeature(feature)
        box.layer.setLayer(QgsProject.instance().addMapLayer(layer))
        box.outputs = {}
        box.run.click()
        wait_until(lambda: box.outputs)
        return box.outputs

    box, items = dock.totals.zones, dock.totals.totals["ITEMS"]
    shore = ranked("LineString", "LINESTRING (333203 4574000, 333203 4574200)")
    assert shore["ITEMS_PER_100M"] == pytest.approx(100 * items / 24, rel=0.02)
    corners = "333200 4574000, 333300 4574000, 333300 4574100, 333200 4574100, 333200 4574000"
    assert ranked("Polygon", f"POLYGON (({corners}))")["ITEMS_IN_ZONES"] == items
    assert "&lt;b&gt;Łeba&lt;/b&gt; &amp; co" in box.table.text()
    assert legend_counts(layer_named("Zones of Spring 2026-04-13"))["Mostly not assessed"] == 1


def test_a_survey_is_renamed_and_repeated(page, dock, demo, pristine):
    details = dock.totals.details
    details.site.setText("L'Île")
    details.date.setDate(QDate(2026, 4, 20))
    details.save.click()
    wait_until(lambda: dock.surveys.surveys.currentText() == "Spring 2026-04-20")
    dock.turn_to(dock.review)
    dock.review.reject.click()
    page.repeat.click()
    assert dock.mapping.isVisible() and not dock.mapping.run_bar.run.isEnabled()
    dock.mapping.picker.open([shutil.copy(pristine / "beach.tif", demo)])
    wait_until(dock.mapping.picker.layers.currentLayer)
    dock.mapping.run_bar.run.click()
    wait_until(lambda: dock.totals.totals.get("NAME") == "beach")
    assert dock.totals.totals["SITE"] == "L'Île"
    dock.turn_to(dock.review)
    assert dock.review.heading.text().endswith("rejected in an earlier survey")


def test_the_algorithms_take_survey_files(plugin, demo):
    surveys = [str(each) for each in demo.glob("survey*/survey.gpkg")]
    trend = run_algorithm("trend", SURVEYS=surveys, OUTPUT=str(demo / "series.csv"))
    assert trend["TREND"] == "falling"
    assert len(Path(trend["OUTPUT"]).read_text("utf-8").splitlines()) == 6
    zones = run_algorithm("zones", SURVEY=str(demo / "survey"), GRID=10, OUTPUT="TEMPORARY_OUTPUT")
    assert zones["ITEMS_IN_ZONES"] == zones["ITEMS"] > 0
    out = str(demo / "new.gpkg")
    new = run_algorithm("export", SURVEY=str(demo / "comparison"), CHANGE=[0], OUTPUT=out)
    assert legend_counts(QgsVectorLayer(out)) == {"New": new["ITEMS"]}
