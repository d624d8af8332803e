"""The best scripts that a user could write: python peers.py librosa|praat [--cpu] SHEET...

Each tracks every file once, on all cores, and takes both distances from dtaidistance's C code. With
--cpu it keeps to one process and prints, for each sheet, the CPU seconds of that work alone: no imports,
no compiling and no pool. It runs in an environment of its own, and imports nothing of Intona.
"""

import csv
import multiprocessing
import os
import sys
import time
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from dtaidistance import dtw


def decode_webm(path, rate):
    """Neither librosa 1.x nor Praat reads it."""
    import av

    with av.open(str(path)) as file:
        resampler = av.AudioResampler("flt", "mono", rate)
        return np.concatenate(
            [part.to_ndarray()[0] for frame in file.decode(audio=0) for part in resampler.resample(frame)]
        )


def librosa_pitch(path):
    import librosa

    samples = librosa.load(path)[0] if path.suffix == ".wav" else decode_webm(path, 22_050)
    f0_hz = librosa.pyin(samples, fmin=librosa.note_to_hz("C2"), fmax=librosa.note_to_hz("C7"))[0]
    return f0_hz[~np.isnan(f0_hz)]


def praat_pitch(path):
    import parselmouth

    sound = (
        parselmouth.Sound(str(path))
        if path.suffix == ".wav"
        else parselmouth.Sound(decode_webm(path, 16_000), 16_000)
    )
    f0_hz = sound.to_pitch().selected_array["frequency"]
    return f0_hz[f0_hz > 0]


def distances(pair):
    if min(map(len, pair)) < 2:
        return None
    reference, student = ((f0_hz - f0_hz.mean()) / (f0_hz.std() or 1) for f0_hz in pair)
    slopes = np.gradient(reference), np.gradient(student)
    return dtw.distance_fast(reference, student), dtw.distance_fast(*slopes, inner_dist="euclidean")


def read_pairs(sheet):
    references = {path.stem: path for path in (sheet.parent / "NS_wav").iterdir()}
    with sheet.open(newline="") as file:
        return [
            (references[row["Sent_NO"]], sheet.parent / "Students_wav" / row["Audio_File"])
            for row in csv.DictReader(file)
        ]


def work(pairs, pitch, each):
    files = sorted({path for pair in pairs for path in pair})
    contours = dict(zip(files, each(pitch, files), strict=True))
    found = list(each(distances, [(contours[reference], contours[student]) for reference, student in pairs]))
    assert len(found) == len(pairs)


def main(tracker, *arguments):
    pitch = {"librosa": librosa_pitch, "praat": praat_pitch}[tracker]
    batches = [read_pairs(Path(word)) for word in arguments if word != "--cpu"]
    if "--cpu" in arguments:
        pitch(min(batches[0][0], key=lambda path: path.stat().st_size))
        for pairs in batches:
            start = time.process_time()
            work(pairs, pitch, map)
            print(time.process_time() - start)
        return
    with multiprocessing.get_context("fork").Pool() as pool:
        for pairs in batches:
            work(pairs, pitch, pool.map)


if __name__ == "__main__":
    main(*sys.argv[1:])
