"""A profile's rows change only together with its algorithm version.

After raising a version, write its rows with: INTONA_WRITE_PINS=PROFILE pytest tests/api/test_pinned_rows.py
"""

import json
import os
from pathlib import Path

import pytest

from tests.classes import RECORDINGS, REFERENCES, csv_sheet, numbers
from tests.store.test_released import restricted

PINS = Path(__file__).with_name("pinned")


def approximately(value):
    """Another processor rounds the last digits differently."""
    if isinstance(value, dict):
        return {key: approximately(each) for key, each in value.items()}
    if isinstance(value, list):
        return [approximately(each) for each in value]
    return pytest.approx(value, rel=1e-5, abs=1e-6) if isinstance(value, float) else value


@pytest.mark.parametrize("profile", ["speech", "classic"])
def test_every_pairing_of_the_examples_gives_its_pinned_row(api, profile):
    sheet = csv_sheet((model.stem, attempt.name) for model in REFERENCES for attempt in RECORDINGS)
    paired = api.run(
        "/v1/batches", sheet=sheet, references=REFERENCES, recordings=RECORDINGS, profile=profile
    )
    set_id = api.submit("/v1/reference-sets", references=REFERENCES)["id"]
    recognized = api.run("/v1/batches", reference_set=set_id, recordings=RECORDINGS, profile=profile)
    rows = numbers(api.rows(paired) + api.rows(recognized))

    pin = PINS / f"{paired['algorithm_version']}.jsonl"
    if os.environ.get("INTONA_WRITE_PINS") == profile:
        pin.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    pinned = [json.loads(line) for line in pin.read_text().splitlines()]
    assert restricted(rows, pinned) == approximately(pinned)
