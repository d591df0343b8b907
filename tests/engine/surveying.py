"""A small survey of four items, and what people do to one."""

import numpy as np
import shapely
from painting import painted, read_layer

from plastic_mapper import engine
from plastic_mapper.engine.surveys import geopackage

PATCHES = [
    ("PE", np.s_[5:10, 5:10]),
    ("PP", np.s_[20:26, 30:50]),
    ("PET", np.s_[40:46, 10:16]),
    ("PVC", np.s_[50:56, 70:76]),
]
SCENE = painted(PATCHES)


def edit(survey, statement, *values):
    with geopackage.transaction(survey / "survey.gpkg", write=True) as connection:
        for value in values:
            if isinstance(value, shapely.Geometry):
                values = geopackage.encode(
                    connection, "items", np.array([shapely.MultiPolygon([value])])
                )
        connection.execute(statement, values)


def map_again(survey, scene, **options):
    cube = scene.geotiff(survey.parent / "again.tif")
    return engine.map_cubes(cube, survey, overwrite=True, **options)


def by_id(survey):
    items = read_layer(survey)
    return {id: {key: items[key][row] for key in items} for row, id in enumerate(items["item_id"])}


class Warnings(engine.Reporter):
    def __init__(self):
        self.heard = []

    def warning(self, message):
        self.heard.append(message)


class Rows(engine.Reporter):
    def __init__(self):
        self.tables = {}

    def row(self, table, facts):
        self.tables.setdefault(table, []).append(facts)
