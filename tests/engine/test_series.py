import csv
import re
from html.parser import HTMLParser

import numpy as np
import pytest
from flights import misplaced, plain, scattered
from painting import painted
from surveying import SCENE, Rows, edit

from plastic_mapper import engine
from plastic_mapper.engine.analysis.trend import tendency

SITE = '<b>Łeba</b> "plaża" & l\'Île $x_$ {{ 1 }}'
PATCHES = scattered(40)
ITEMS = {"2021-01-01": 40, "2022-01-01": 34, "2023-01-01": 30, "2024-01-01": 31, "2025-01-01": 22}


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """In no order. Each flight also has one fresh item by the same outfall."""
    folder = tmp_path_factory.mktemp("series")
    for year, (date, count) in enumerate(ITEMS.items()):
        outfall = "PE", np.s_[205:211, 12 + 9 * year : 17 + 9 * year]
        scene = plain([*PATCHES[: count - 1], outfall], year, (220, 300))
        cube = misplaced(scene, 0.5 * (4 - year), 0.2 * (year - 4)).geotiff(folder / "cube.tif")
        engine.map_cubes(cube, folder / date, site=SITE, name=f"=<i>{year}", date=date)
    cleanup = "UPDATE items SET outcome = 'collected', outcome_date = '2024-03-02' WHERE fid <= 9"
    edit(folder / "2024-01-01", cleanup)
    return [folder / date for date in sorted(ITEMS, key=ITEMS.get)]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.tags, self.sources = "", set(), []
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f" {data}"


def test_the_trend_agrees_with_a_worked_example(series, tmp_path):
    """The ten slopes of 40, 34, 30, 31, 22 are -9, -6, -5, -4.5, -4, -4, -4, -3, -1.5 and 1.

    One pair of the ten rises. Of the 120 orders of five, 1 has no such pair and 4 have one.
    """
    result = engine.trend(series, out=tmp_path / "series.csv", reporter=(reporter := Rows()))
    assert result["common_m2"] == pytest.approx(165, rel=0.01)
    assert result["items_per_ha_per_year"] == pytest.approx(-4e4 / result["common_m2"], rel=1e-3)
    assert (result["trend"], result["p_value"]) == ("falling", pytest.approx(5 / 120))
    assert (result["site"], result["shrinks_common_ground"]) == (SITE, None)
    with (tmp_path / "series.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert {row["date"]: int(row["items"]) for row in rows} == ITEMS
    assert (rows[3]["survey"], rows[3]["collected"]) == ("'=<i>3", "9")
    assert reporter.tables["cleanup"] == [{"date": "2024-03-02", "items": 9}]
    outfall, *others = reporter.tables["spot"]
    assert (outfall["spot"], outfall["times"], outfall["of"]) == ("E500000 N4599985", 5, 5)
    assert all(each["times"] == 2 for each in others)


@pytest.mark.parametrize(
    ("values", "verdict"),
    [([1], "too_few"), ([9, 5, 1], "too_few"), ([1, 2, 3, 4], "rising"), ([3] * 5, "unclear")],
)
def test_a_trend_is_claimed_only_where_it_can_be_shown(values, verdict):
    assert tendency(np.arange(len(values), dtype=float), np.array(values))[0] == verdict


def test_a_survey_that_shrinks_the_common_ground_is_named(series, mapped):
    strip, _ = mapped(
        plain(PATCHES, 9, (220, 300)).columns(0, 120), name="Strip", date="2022-06-01"
    )
    result = engine.trend([*series, strip])
    assert result["shrinks_common_ground"] == str(strip)
    assert "Strip 2022-06-01 shrinks" in result["cautions"]
    assert result["common_m2"] == pytest.approx(66, rel=0.02)


def test_a_series_needs_dates_and_distinct_surveys(series, mapped):
    for other, cause in (mapped(SCENE)[0], "no flight date"), (series[0], "given twice"):
        with pytest.raises(engine.InputError, match=f"{other.name}: .*{cause}"):
            engine.trend([*series, other])


def test_the_report_is_self_contained_and_agrees_with_the_commands(series, tmp_path):
    engine.report(series, tmp_path / "site.html")
    page, (before, after) = Page(tmp_path / "site.html"), sorted(series)[-2:]
    totals, change = engine.stats(after), engine.compare(before, after, tmp_path / "change")
    assert f"Plastic litter: {SITE}" in page.text and "=<i>4" in page.text
    assert f"22 items, 0 of them confirmed {totals['plastic_m2']:.2f} m² of plastic" in page.text
    assert re.search(rf"New \+1 \S+ No longer detected \u2212{change['gone']} ", page.text)
    assert f"Removed by a crew: {change['removed']}." in page.text
    assert "Density: falling" in page.text
    assert len(page.sources) == 17 and all(each.startswith("data:image/") for each in page.sources)
    assert not page.tags & {"script", "link"}
    with pytest.raises(engine.InputError, match="already exists"):
        engine.report(series, tmp_path / "site.html")


@pytest.mark.parametrize(
    ("scene", "says"),
    [
        (painted([]), "No plastic was found on the assessed ground"),
        (SCENE.but(crs=None, transform=None), "has no scale"),
        (painted([("PE", np.s_[9:15, 5:11])], (600, 30)), "flown on an unknown date"),
    ],
)
def test_any_single_survey_has_a_report(scene, says, mapped, tmp_path):
    engine.report(mapped(scene)[0], tmp_path / "one.html")
    text = Page(tmp_path / "one.html").text
    assert says in text and "Over time" not in text
