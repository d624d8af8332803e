"""Checks `intona batch --profile classic` on both brokers: python -m bench.classic_class SPEECH_DIR"""

import csv
import subprocess
import sys
from pathlib import Path

import openpyxl

from bench.harness import scratch
from tests.processes import INTONA, environment
from tests.servers import Redis

WORKBOOKS = {"dtw": "01_Standard_DTW_z.xlsx", "ddtw": "02_DDTW_z.xlsx"}
PRECISION = 1e-9


def is_right(folder: Path, out: Path, broker_url: str) -> bool:
    command = [*INTONA, "batch", folder / "DTW_audio_list.xlsx", "--profile", "classic", "--out", out]
    subprocess.run(command, env=environment(broker_url=broker_url), check=True)
    with (folder / "expected_classic.csv").open(newline="") as file:
        expected = list(csv.DictReader(file))
    errors = []
    for method, name in WORKBOOKS.items():
        _, *lines = openpyxl.load_workbook(out / "DTW_Output" / name).worksheets[0].values
        found = {file: distance for _, file, distance, _ in lines}
        errors += [abs(found[row["audio_file"]] / float(row[method]) - 1) for row in expected]
    figures = len(list(out.glob("DTW_Output/Contours/*.png")))
    print(f"{out.name}: {len(errors)} distances, worst relative error {max(errors):.1e}, {figures} figures")
    return max(errors) <= PRECISION and figures == 2 * len(expected)


def main(speech_dir: str) -> int:
    with scratch() as out, Redis(out) as redis:
        brokers = {"filesystem": "", "redis": redis.url}
        verdicts = [is_right(Path(speech_dir, "class"), out / name, url) for name, url in brokers.items()]
    return int(not all(verdicts))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
