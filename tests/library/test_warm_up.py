"""A kernel that compiles during real work stalls a row for seconds, and writes to numba's cache unguarded."""

import subprocess
import sys

from tests.processes import EXAMPLES, FIRST_START_SECONDS

SCRIPT = """
import sys
from pathlib import Path

import numpy as np
import soundfile

import intona
from intona.warmup import warm_up_everything

warm_up_everything()
examples = Path(sys.argv[1])
kernels = {
    f"{name}.{key}": value
    for name, module in list(sys.modules.items())
    if name.startswith("intona.")
    for key, value in vars(module).items()
    if hasattr(value, "overloads")
}
before = {name: len(each.overloads) for name, each in kernels.items()}
assert sum(before.values()) > 30

for profile in "speech", "classic":
    intona.batch(examples / "DTW_audio_list.xlsx", profile=profile, processes=1)
model, rate = soundfile.read(examples / "NS_wav/1.wav")
attempt, own_rate = soundfile.read(examples / "Students_wav/S03_Sent01.wav")
beep = np.sin(np.arange(own_rate // 2) / 5) / 2
for pair in (
    (np.tile(model, 9), np.tile(attempt, 9)),
    (model, np.concatenate((beep, np.zeros(own_rate // 2), attempt))),
    (model[len(model) // 2 :][: rate // 2], attempt[len(attempt) // 2 :][: own_rate // 2]),
):
    intona.compare((pair[0], rate), (pair[1], own_rate))
intona.compare(examples / "NS_wav/1.wav", examples / "NS_wav/1.wav").corrected_audio()
intona.recognize(examples / "Students_wav/S03_Sent01.wav", examples / "NS_wav")
print(*(name for name, each in kernels.items() if len(each.overloads) != before[name]))
"""


def test_real_work_needs_no_kernel_that_warming_up_left_out():
    command = [sys.executable, "-c", SCRIPT, EXAMPLES]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=FIRST_START_SECONDS)
    assert ran.returncode == 0, ran.stderr
    assert ran.stdout.split() == []
