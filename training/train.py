"""Trains one network and writes its weights: `train.py head|body STEPS OUT.npz EXAMPLES...`."""

import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, OneCycleLR

from muon import Muon
from networks import BodyModel, Conv, HeadModel
from sensepipe_plugins.track.limbs import PARTS
from sensepipe_plugins.track.networks import CELL_CENTRES, OFFSET_UNIT
from sensepipe_plugins.track.patches import channels

OTHER_SIDE = [
    PARTS.index(part.replace("left", "right") if "left" in part else part.replace("right", "left"))
    for part in PARTS
]
# The farther along an arm, the harder a joint is to find, and the more it is used.
IMPORTANCE = {"hand": 2.0, "wrist": 1.2, "elbow": 1.5, "knee": 1.0, "ankle": 1.0}
PART_WEIGHTS = torch.tensor([IMPORTANCE.get(part.split("_")[-1], 0.5) for part in PARTS])
CENTRES = torch.from_numpy(CELL_CENTRES).float()


def head_loss(network: HeadModel, patches: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Whether each patch is on a head and, if so, the offset to its middle."""
    answers, is_head = network(patches), targets[:, 0]
    misses = (answers[:, 1:] - targets[:, 1:] / OFFSET_UNIT).abs().sum(1)
    mistakes = functional.binary_cross_entropy_with_logits(answers[:, 0], is_head)
    return torch.stack([3 * mistakes, (misses * is_head).mean()])


def body_loss(network: BodyModel, patches: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Which cell each part is in, if it is seen, and its offset from there."""
    cells, unseen = network(patches)
    places = targets[..., 1:].mT  # by patch, axis and part
    squares = (places[:, None, :2] - CENTRES[:, :2, None]).square().sum(2)
    # The cells beyond the nearest nine would count for next to nothing.
    squares, nearest = squares.topk(9, 1, largest=False)
    seen = targets[:, None, :, 0] * (squares[:, :1] < 0.15**2)
    total = torch.cat([cells[:, :, 0], unseen[:, None]], 1).logsumexp(1)
    near = cells.gather(1, nearest[:, :, None].expand(-1, -1, 4, -1))
    shares = (-squares / (2 * 0.05**2)).softmax(1) * seen
    mistakes = total - (shares * near[:, :, 0]).sum(1) - (1 - seen[:, 0]) * unseen
    wanted = (places[:, None] - CENTRES[nearest].mT) / OFFSET_UNIT
    misses = (near[:, :, 1:] - wanted).abs().sum(2) * (-squares / (2 * 0.09**2)).softmax(1) * seen
    return (torch.stack([mistakes, misses.sum(1)]) * PART_WEIGHTS).mean((1, 2))


def mirror(patches: np.ndarray, targets: np.ndarray) -> None:
    """Turn the first half of a batch into its mirror image."""
    half = len(patches) // 2
    patches[:half] = patches[:half, :, ::-1]
    targets[:half, ..., 1] *= -1
    if targets.ndim == 3:
        targets[:half] = targets[:half, OTHER_SIDE]


def export(network: torch.nn.Module, path: Path) -> None:
    """Writes the weights as `track/networks.py` reads them."""
    arrays = {}
    for name, layer in network.named_children():
        weight, bias = layer.folded() if isinstance(layer, Conv) else (layer.weight.T, layer.bias)
        arrays[name] = torch.vstack([weight, bias]).detach().numpy().astype(np.float16)
    np.savez(path, **arrays)


def head_schedules(network: HeadModel, steps: int) -> list[LRScheduler]:
    """AdamW for every layer."""
    adam = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    return [OneCycleLR(adam, 4e-3, steps, pct_start=0.1)]


def body_schedules(network: BodyModel, steps: int) -> list[LRScheduler]:
    """Muon for the convolutions, which then learn in far fewer steps, and AdamW for the rest."""
    kernels = [weight for weight in network.parameters() if weight.ndim == 4]
    others = [weight for weight in network.parameters() if weight.ndim != 4]
    adam = torch.optim.AdamW(others, 3e-3, weight_decay=0.05, fused=True)
    return [
        LambdaLR(optimiser, lambda step: min(step / 100, 1, (steps - step) / (0.8 * steps)))
        for optimiser in (Muon(kernels, lr=0.012, weight_decay=0.03), adam)
    ]


def main(kind: str, steps: int, out: Path, examples: list[str]) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    rng = np.random.default_rng(0)
    files = [np.load(path) for path in examples]
    patches = np.concatenate([file["patches"] for file in files])
    targets = np.concatenate([file["targets"] for file in files]).astype(np.float32)
    model, loss_of, schedules_of, batch = {
        "head": (HeadModel, head_loss, head_schedules, 192),
        "body": (BodyModel, body_loss, body_schedules, 32),
    }[kind]
    network = model().to(memory_format=torch.channels_last)
    schedules = schedules_of(network, steps)
    recent = []
    for step in range(1, steps + 1):
        chosen = rng.integers(len(patches), size=batch)
        codes, wanted = patches[chosen], targets[chosen]
        mirror(codes, wanted)
        inputs = torch.from_numpy(channels(codes)).permute(0, 3, 1, 2)
        losses = loss_of(network, inputs, torch.from_numpy(wanted))
        network.zero_grad()
        losses.sum().backward()
        for schedule in schedules:
            schedule.optimizer.step()
            schedule.step()
        recent.append(losses.detach())
        if step % 500 == 0 or step == steps:
            print(kind, step, torch.stack(recent).mean(0).numpy().round(4), flush=True)
            recent = []
            export(network, out)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])
