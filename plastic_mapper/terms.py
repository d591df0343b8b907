"""The words that the engine and the plugin share."""

import math

POLYMERS = ("PE", "PP", "PET", "PS", "PVC")
UNKNOWN = "unknown"
POLYMER_LABELS = (*POLYMERS, "other", UNKNOWN)

# The EU MSFD size classes, each with the length in metres up to which it runs.
SIZE_CLASSES = {"up_to_2_5cm": 0.025, "2_5_to_50cm": 0.5, "over_50cm": float("inf")}
SIZE_CLASS_LABELS = dict(zip(SIZE_CLASSES, ("up to 2.5 cm", "2.5 to 50 cm", "over 50 cm")))

MIN_ITEM_PIXELS = 4
MAX_PICTURE_BANDS = 4

NETWORKS = (
    *("unet", "resunet", "attention-unet", "attention-resunet"),
    *("samnet", "samnet3x3", "mlpnet", "plasticnet", "plasticnet-xl", "lda", "svm"),
)
PREPROCESSINGS = (
    *("log-ratio", "none", "level", "first-derivative", "second-derivative", "log-derivative"),
    *("spectral-norm", "hyper-hue", "hyper-hsv"),
)

LANGUAGES = ("es", "it", "nl")

DEVICES = ("auto", "cpu", "cuda", "mps")

SURVEY_FILE = "survey.gpkg"
COMPARISON_FILE = "comparison.gpkg"
COMPARISON_SUMMARY = "comparison.json"

STATUSES = ("unreviewed", "confirmed", "rejected")
OUTCOMES = ("collected", "not_found", "not_plastic", "inaccessible")
# What an item that counts can have.
COUNTED_STATUSES = ("unreviewed", "confirmed")
COUNTED_OUTCOMES = ("none", "collected", "not_found", "inaccessible")

CHANGES = ("new", "persisting", "gone", "not_comparable")

# The export formats that know no other CRS.
WGS84_ENDINGS = (".geojson", ".gpx", ".kmz")

# Where each polymer absorbs within the model's bands, in nanometres.
ABSORPTION_NM = {
    "PE": (1215,),
    "PP": (1195,),
    "PET": (1130, 1660),
    "PS": (1145, 1680),
    "PVC": (1195,),
}

# The Okabe-Ito palette, which colour-blind readers can tell apart.
POLYMER_COLOURS = {
    "PE": (230, 159, 0),
    "PP": (0, 158, 115),
    "PET": (86, 180, 233),
    "PS": (204, 121, 167),
    "PVC": (213, 94, 0),
    "other": (240, 228, 66),
    UNKNOWN: (255, 255, 255),
}
CHANGE_COLOURS = {
    "new": (213, 94, 0),
    "persisting": (240, 228, 66),
    "gone": (86, 180, 233),
    "removed": (0, 158, 115),
    "not_comparable": (150, 150, 150),
}


def decimals_for(value: float, figures: int = 3) -> int:
    """How a number is shown: a count in full, and a measure to so many figures."""
    return max(figures - 1 - math.floor(math.log10(abs(value))), 0) if value % 1 else 0
