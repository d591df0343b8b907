"""The words that the engine and the plugin share."""

POLYMERS = ("PE", "PP", "PET", "PS", "PVC")
UNKNOWN = "unknown"
POLYMER_LABELS = (*POLYMERS, "other", UNKNOWN)

# The EU MSFD size classes, each with the length in metres up to which it runs.
SIZE_CLASSES = {"up_to_2_5cm": 0.025, "2_5_to_50cm": 0.5, "over_50cm": float("inf")}

DEVICES = ("auto", "cpu", "cuda", "mps")

SURVEY_FILE = "survey.gpkg"
