"""Train the network in `analysis/sounds.py`, on the readings that `bench.training_speech` made.

    python -m bench.train_sounds FOLDER WEIGHTS_FILE

Two readings of a text are aligned, and each frame learns to pick its partner out of a batch (InfoNCE).
Needs PyTorch.
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import safetensors.numpy
import torch
from torch import nn
from tqdm import trange

from bench.training_views import Reading, view
from intona.alignment.features import extract_features
from intona.alignment.matching import align
from intona.alignment.sounds import BANDS, FIRST_OFFSETS, SECOND_OFFSETS
from intona.audio.signals import SpeechSignal
from intona.tracking.speech import track_speech

STEPS, STEPS_PER_VIEW = 18_000, 750
BATCH_FRAMES = 896  # on each side
HIDDEN, OUTPUTS = 128, 24
TEMPERATURE = 0.12
GAP = np.zeros((3, BANDS), np.float32), np.full(3, np.nan, np.float32)  # between the views of a batch

View = tuple[np.ndarray, np.ndarray]


def in_context(frames: torch.Tensor, offsets: tuple[int, ...]) -> torch.Tensor:
    return torch.cat([frames.roll(-offset, 0) for offset in offsets], dim=1)


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Linear(BANDS * len(FIRST_OFFSETS), HIDDEN)
        self.second = nn.Linear(HIDDEN * len(SECOND_OFFSETS), HIDDEN)
        self.last = nn.Linear(HIDDEN, OUTPUTS)

    def forward(self, bands: torch.Tensor, spoken: torch.Tensor) -> torch.Tensor:
        noisy = bands + 0.3 * self.training * torch.randn_like(bands)
        hidden = self.first(in_context(noisy * spoken[:, None], FIRST_OFFSETS)).relu() * spoken[:, None]
        thinned = nn.functional.dropout(hidden, 0.1, self.training)
        hidden = hidden + self.second(in_context(thinned, SECOND_OFFSETS)).relu()
        return nn.functional.normalize(self.last(hidden).float()[spoken])


def readings(path: Path) -> Iterator[Reading]:
    first = None
    for samples in np.load(path).values():
        signal = SpeechSignal(samples / np.abs(samples).max(), 0.0)
        contour = track_speech(signal.samples)
        features = extract_features(signal, contour)
        if features.salience.any():
            first = first or features
            theirs, ours = align(first, features).path.T
            places = np.bincount(ours, theirs) / np.bincount(ours)
            median_hz = float(np.nanmedian(contour.f0_hz))
            yield Reading(signal.samples, median_hz, features.frames, features.salience > 0, places)


def embedded(network: Network, views: list[View], *, limit: int | None) -> tuple[torch.Tensor, torch.Tensor]:
    bands, places = (torch.from_numpy(np.concatenate(each)[:limit]) for each in zip(*views, strict=True))
    spoken = ~places.isnan()
    with torch.autocast("cpu", torch.bfloat16):
        return network(bands, spoken), places[spoken]


def batch_loss(network: Network, texts: list[list[View]]) -> torch.Tensor:
    sides: tuple[list[View], list[View]] = [], []
    while min(sum(len(bands) for bands, _ in side) for side in sides) < BATCH_FRAMES:
        for side, (bands, places) in zip(sides, random.sample(random.choice(texts), 2), strict=True):
            side += [GAP, (bands, places + 1000 * len(side))]  # far from every place in another text
    (ours, here), (theirs, there) = (embedded(network, side, limit=BATCH_FRAMES) for side in sides)
    partners = (1 - (here[:, None] - there).abs_() / 2).clamp_(min=0)
    odds = (ours / TEMPERATURE @ theirs.T).exp()

    def one_way(ours, theirs, partners, total_odds):
        shares = partners.sum(1)
        agreement = (ours * (partners @ theirs)).sum(1) / TEMPERATURE
        return ((shares * total_odds.log() - agreement) / shares.clamp(min=1)).mean()

    return (one_way(ours, theirs, partners, odds.sum(1)) + one_way(theirs, ours, partners.T, odds.sum(0))) / 2


def main(folder: Path, weights_file: Path) -> None:
    random.seed(0)
    torch.manual_seed(0)
    texts = [each for path in sorted(folder.glob("*.npz")) if len(each := list(readings(path))) > 1]
    network = Network()
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=STEPS, pct_start=0.1)
    for step in trange(STEPS):
        if step % STEPS_PER_VIEW == 0:
            views = [[view(reading) for reading in text] for text in texts]
        optimizer.zero_grad()
        batch_loss(network, views).backward()
        optimizer.step()
        schedule.step()

    weights = {name: np.ascontiguousarray(values.numpy().T) for name, values in network.state_dict().items()}
    sounds, _ = embedded(network.eval(), [part for text in views for part in (GAP, text[-1])], limit=None)
    weights["centre"] = sounds.detach().mean(0).numpy()
    safetensors.numpy.save_file(weights, weights_file)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
