"""Trains one network and writes its weights: `train.py head|body EXAMPLES STEPS OUT.npz`."""

import sys
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from networks import BodyModel, Conv, HeadModel
from sensepipe_plugins.track.networks import CELL_CENTRES, OFFSET_UNIT
from sensepipe_plugins.track.patches import channels


def head_loss(network: HeadModel, patches: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Whether each patch is on a head and, if so, the offset to its middle."""
    answers, is_head = network(patches), targets[:, 0]
    misses = (answers[:, 1:] - targets[:, 1:] / OFFSET_UNIT).abs().sum(1)
    mistakes = functional.binary_cross_entropy_with_logits(answers[:, 0], is_head)
    return torch.stack([3 * mistakes, (misses * is_head).mean()])


def body_loss(network: BodyModel, patches: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """Which cell each part is in, if it is seen, and its offset from there."""
    cells, unseen = network(patches)
    wanted = targets[:, None, :, 1:] - torch.from_numpy(CELL_CENTRES).float()[:, None]
    squares = wanted[..., :2].square().sum(3)
    seen = targets[:, None, :, 0] * (squares.amin(1, keepdim=True) < 0.15**2)
    shares = (-squares / (2 * 0.05**2)).softmax(1) * seen
    scores = torch.cat([cells[..., 0], unseen[:, None]], 1)
    mistakes = functional.cross_entropy(scores, torch.cat([shares, 1 - seen], 1))
    nearby = (-squares / (2 * 0.09**2)).softmax(1) * seen
    misses = (cells[..., 1:] - wanted / OFFSET_UNIT).abs().sum(3)
    return torch.stack([mistakes, 0.7 * (misses * nearby).sum(1).mean()])


def mirror(patches: np.ndarray, targets: np.ndarray) -> None:
    """Turn the first half of a batch into its mirror image."""
    half = len(patches) // 2
    patches[:half] = patches[:half, :, ::-1]
    targets[:half, ..., 1] *= -1
    if targets.ndim == 3:
        targets[:half] = targets[:half, [1, 0, 2]]


def export(network: torch.nn.Module, path: Path) -> None:
    """Writes the weights as `track/networks.py` reads them."""
    arrays = {}
    for name, layer in network.named_children():
        weight, bias = layer.folded() if isinstance(layer, Conv) else (layer.weight.T, layer.bias)
        arrays[name] = torch.vstack([weight, bias]).detach().numpy().astype(np.float16)
    np.savez(path, **arrays)


def main(kind: str, folder: Path, steps: int, out: Path) -> None:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    files = [np.load(path) for path in sorted(folder.glob("*.npz"))]
    patches = np.concatenate([file[f"{kind}_patches"] for file in files])
    targets = np.concatenate([file[f"{kind}_targets"] for file in files]).astype(np.float32)
    network, loss_of, batch = {
        "head": (HeadModel(), head_loss, 192),
        "body": (BodyModel(), body_loss, 32),
    }[kind]
    network.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, steps, pct_start=0.1)
    recent = []
    for step in range(1, steps + 1):
        chosen = rng.integers(len(patches), size=batch)
        codes, wanted = patches[chosen], targets[chosen]
        mirror(codes, wanted)
        inputs = torch.from_numpy(channels(codes)).permute(0, 3, 1, 2)
        losses = loss_of(network, inputs, torch.from_numpy(wanted))
        optimiser.zero_grad()
        losses.sum().backward()
        optimiser.step()
        schedule.step()
        recent.append(losses.detach())
        if step % 500 == 0 or step == steps:
            print(kind, step, torch.stack(recent).mean(0).numpy().round(4), flush=True)
            recent = []
            export(network, out)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
