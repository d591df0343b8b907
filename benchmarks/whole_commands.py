"""Times whole commands, from start to finished survey: `python -m benchmarks.whole_commands`.

Names from `inputs.CASES` as arguments choose among the cubes besides the flight.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psutil

COMMAND = str(Path(sys.executable).with_name("plastic-mapper"))
RUNS = 2


def apart(function, *arguments):
    """In a process of its own, whose memory and threads are gone when the timing starts."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def prepare(name, scratch):
    """A case's title, its cube, and the megapixels and gigabytes of that."""
    import rasterio

    from benchmarks import inputs

    title, path = "The flight, 16-bit BIL", inputs.flight()
    if name:
        (title, write), path = inputs.CASES[name], scratch / name
        write(path)
        os.sync()
    with rasterio.open(path) as cube:
        return title, path, cube.width * cube.height / 1e6, path.stat().st_size / 1e9


def case_names():
    from benchmarks import inputs

    return list(inputs.CASES)


def plain_read(path):
    """Seconds that rasterio takes over all bands, in full-width strips."""
    import rasterio

    times = []
    for _ in range(2):
        started = time.perf_counter()
        with rasterio.Env(GDAL_CACHEMAX=64 * 2**20), rasterio.open(path) as cube:
            rows = max(cube.block_shapes[0][0], 2**17 // cube.width)
            for top in range(0, cube.height, rows):
                cube.read(window=((top, min(top + rows, cube.height)), (0, cube.width)))
        times.append(time.perf_counter() - started)
    return min(times)


def baseline(model_file):
    from benchmarks import network

    network.papers_model().save(model_file)
    return network.baseline()


def timed(*command, fresh=None, runs=RUNS):
    """The best run's seconds, the peak memory in MB, and the last line that it printed.

    Watching the memory slows a run by 2%, so only the first is watched.
    """
    times = []
    for _ in range(runs):
        if fresh:
            shutil.rmtree(fresh, ignore_errors=True)
        with TemporaryFile() as output, ThreadPoolExecutor(1) as watcher:
            started = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), stdout=output)
            if not times:
                peak = watcher.submit(peak_megabytes, psutil.Process(process.pid))
            if process.wait():
                sys.exit(f"{command} failed")
            times.append(time.perf_counter() - started)
            output.seek(0)
            last_line = output.read().strip().rpartition(b"\n")[-1]
    return min(times), peak.result(), last_line


def peak_megabytes(process):
    """Resident memory, less the file cache where the system tells that apart."""
    peak = 0
    with suppress(psutil.NoSuchProcess):
        while True:
            memory = process.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
            time.sleep(0.01)
    return peak / 2**20


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))


def main(scratch, names):
    papers_model = scratch / "paper.safetensors"
    base = apart(baseline, papers_model)
    print(f"The baseline is {base:.3f} Mpx/s.")

    def time_map(title, cube, megapixels, gigabytes, *options, runs=RUNS):
        read, survey = apart(plain_read, cube), scratch / cube.stem
        command = COMMAND, "map", cube, "--out", survey, "--json", *options
        seconds, megabytes, result = timed(*command, fresh=survey, runs=runs)
        rate, items = megapixels / seconds, json.loads(result)["items"]
        sizes = f"{megapixels:.1f}", f"{gigabytes:.1f}", f"{items:,}"
        speeds = f"{seconds:.2f}", f"{rate:.2f}", f"{rate / base:.1f}", f"{read:.2f}"
        row(title, *sizes, *speeds, f"{megabytes:.0f}")

    header("`map`", "Mpx", "GB", "Items", "Seconds", "Mpx/s", "x baseline", "Plain read, s", "MB")
    title, flight, *size = apart(prepare, None, scratch)
    time_map("The flight with `--exact`", flight, *size, "--exact", runs=1)
    time_map(title, flight, *size)
    for name in names or apart(case_names):
        title, cube, *size = apart(prepare, name, scratch)
        if name == "tenth.bil":
            time_map(f"{title}, the paper's U-Net", cube, *size, "--model", papers_model, runs=1)
        time_map(title, cube, *size)
        cube.unlink()

    commands = {
        "`import torch`": (sys.executable, "-c", "import torch"),
        "`--help`": (COMMAND, "--help"),
        "`check`, the flight": (COMMAND, "check", flight),
        "`stats`, the flight": (COMMAND, "stats", scratch / "flight"),
    }
    if (scratch / "heap").exists():
        commands["`stats`, 10,000 items"] = COMMAND, "stats", scratch / "heap"
    if (scratch / "dump").exists():
        commands["`stats`, the dump"] = COMMAND, "stats", scratch / "dump"
        for ending in ".shp", ".shp.zip", ".gpkg", ".geojson", ".gpx", ".kmz", ".csv":
            out = "--out", scratch / f"items{ending}", "--overwrite"
            commands[f"`export`, the dump as `{ending}`"] = (
                COMMAND,
                "export",
                scratch / "dump",
                *out,
            )
    header("Command", "Seconds", "MB")
    for title, command in commands.items():
        seconds, megabytes, _ = timed(*command)
        row(title, f"{seconds:.2f}", f"{megabytes:.0f}")


if __name__ == "__main__":
    Path("build").mkdir(exist_ok=True)
    with TemporaryDirectory(dir="build") as temporary:
        main(Path(temporary), sys.argv[1:])
