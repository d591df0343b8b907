"""The QGIS styles that a survey carries, so that it looks right without the plugin."""

from collections.abc import Sequence
from string import Template

from plastic_mapper.paths import shipped
from plastic_mapper.terms import OUTCOMES, POLYMER_COLOURS, POLYMER_LABELS, STATUSES, UNKNOWN


def style_of(layer: str) -> str:
    """The layer's style as QML."""
    qml = _read(f"{layer}.qml")
    if layer != "items":
        return qml
    symbol = Template(_read("item_symbol.xml"))
    # An empty value is QGIS's category for all other values.
    values = {name: "" if name == UNKNOWN else name for name in POLYMER_LABELS}
    return Template(qml).substitute(
        categories="".join(
            f'<category value="{value}" label="{name}" symbol="{name}" render="true"/>'
            for name, value in values.items()
        ),
        symbols="".join(
            symbol.substitute(name=name, colour=",".join(map(str, POLYMER_COLOURS[name])))
            for name in values
        ),
        polymer_choices=_choices(POLYMER_LABELS),
        status_choices=_choices(STATUSES),
        outcome_choices=_choices(("", *OUTCOMES)),
    )


def _choices(values: Sequence[str]) -> str:
    options = "".join(
        f'<Option type="Map"><Option name="{value.replace("_", " ") or "-"}" type="QString"'
        f' value="{value}"/></Option>'
        for value in values
    )
    return (
        '<editWidget type="ValueMap"><config><Option type="Map">'
        f'<Option name="map" type="List">{options}</Option></Option></config></editWidget>'
    )


def _read(name: str) -> str:
    return shipped(f"resources/styles/{name}").read_text(encoding="utf-8")
