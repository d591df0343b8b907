"""Times whole commands, from start to finished survey, on cubes simulated into build/bench."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

FOLDER = Path(__file__).resolve().parent.parent / "build" / "bench"
COMMAND = str(Path(sys.executable).with_name("plastic-mapper"))
# Columns, rows and items. The flight has the 29 million pixels of the drone paper's mean one.
CUBES = {
    "small.bil": (512, 512, 30),
    "tenth.bil": (2048, 1416, 300),
    "flight.bil": (2048, 14160, 3000),
    "wide.bil": (30000, 484, 1500),
    "tenth.tif": (2048, 1416, 300),
}
BASELINE = """
import time, torch
from plastic_mapper.engine.networks.unet import AttentionResUNet
network, tile = AttentionResUNet(60, 2).eval(), torch.randn(1, 60, 128, 128).permute(0, 2, 3, 1)
with torch.inference_mode():
    network(tile)
    started = time.perf_counter()
    for _ in range(30):
        network(tile)
print(30 * 128**2 / 1e6 / (time.perf_counter() - started))
"""


def timed(*command: object) -> tuple[float, float, str]:
    """Seconds, peak memory in MB, and the last line printed."""
    started = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - started, megabytes, output.strip().rpartition("\n")[-1]


def report(case: str, *command: object, megapixels: float | None = None) -> str:
    """The better of two runs, so that the cube is in the file cache."""
    runs = []
    for _ in range(2):
        if "--out" in command:
            shutil.rmtree(str(command[command.index("--out") + 1]), ignore_errors=True)
        runs.append(timed(*command))
    seconds, megabytes, output = min(runs)
    rate = f"{megapixels / seconds:.1f}" if megapixels else ""
    print(f"| {case} | {seconds:.2f} | {rate} | {megabytes:.0f} |", flush=True)
    return output


def main(scratch: Path) -> None:
    print("| Case | Seconds | Mpx/s | Peak MB |\n| --- | --- | --- | --- |")
    report("`import torch`", sys.executable, "-c", "import torch")
    report("`--help`", COMMAND, "--help")
    for name, (columns, rows, items) in CUBES.items():
        cube, survey = FOLDER / name, scratch / name
        if not cube.exists():
            size = f"--columns={columns}", f"--rows={rows}", f"--items={items}"
            timed(COMMAND, "simulate", "--out", cube, "--seed=99", "--overwrite", *size)
        command = COMMAND, "map", cube, "--out", survey, "--json"
        case = f"`map`, {columns} x {rows} `{cube.suffix}`, {items} items"
        found = json.loads(report(case, *command, megapixels=columns * rows / 1e6))["items"]
        if abs(found - items) > 0.02 * items:
            print(f"Found {found} of {items} items.", file=sys.stderr)
    report("`check`, the flight", COMMAND, "check", FOLDER / "flight.bil")
    report("`stats`, the flight", COMMAND, "stats", scratch / "flight.bil")
    shapefile = "--out", scratch / "items.shp", "--overwrite"
    report("`export`, the flight", COMMAND, "export", scratch / "flight.bil", *shapefile)
    baseline = float(timed(sys.executable, "-c", BASELINE)[2])
    print(f"| The paper's U-Net alone, float32, 128-pixel tiles | | {baseline:.3f} | |")


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
