"""The two networks, for training. `track/networks.py` runs the same layers natively."""

import torch
from torch import nn

from sensepipe_plugins.track.limbs import PARTS


class Conv(nn.Sequential):
    """A convolution with batch normalisation, which is folded in for export."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        convolution = nn.Conv2d(inputs, outputs, size, stride, padding=int(size > 1), bias=False)
        super().__init__(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def folded(self) -> tuple[torch.Tensor, torch.Tensor]:
        """One matrix and a bias, for windows laid out by row, column and channel."""
        convolution, norm, _ = self
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        weight = (convolution.weight * gain[:, None, None, None]).permute(2, 3, 1, 0)
        return weight.flatten(0, 2), norm.bias - gain * norm.running_mean


def channels_last(features: torch.Tensor) -> torch.Tensor:
    """From NCHW to NHWC, as the tracker's networks lay features out."""
    return features.permute(0, 2, 3, 1)


class HeadModel(nn.Module):
    """Whether a patch is centred on a head, and the offset to that head's middle."""

    def __init__(self) -> None:
        super().__init__()
        self.halve1, self.halve2 = Conv(3, 16, 4, 2), Conv(16, 24, 3, 2)
        self.halve3, self.mix = Conv(24, 48, 3, 2), Conv(48, 48)
        self.hidden, self.answer = nn.Linear(48 * 16, 96), nn.Linear(96, 4)

    def forward(self, patches: torch.Tensor) -> torch.Tensor:
        features = self.mix(self.halve3(self.halve2(self.halve1(patches))))
        return self.answer(self.hidden(channels_last(features).flatten(1)).relu())


class BodyModel(nn.Module):
    """For each part: a score and an offset in each of 20 by 16 cells, and a score for "unseen"."""

    def __init__(self) -> None:
        super().__init__()
        self.halve1, self.halve2, self.fine = Conv(3, 16, 4, 2), Conv(16, 32, 3, 2), Conv(32, 32)
        self.halve3, self.coarse, self.halve4 = Conv(32, 64, 3, 2), Conv(64, 64), Conv(64, 48, 3, 2)
        self.whole, self.spread = nn.Linear(5 * 4 * 48, 160), nn.Linear(160, 10 * 8 * 16)
        self.blend, self.rise = Conv(64 + 16, 64), nn.Linear(64, 2 * 2 * 32)
        self.refine, self.cells = Conv(32, 48), nn.Linear(48, 4 * len(PARTS))
        self.unseen = nn.Linear(160, len(PARTS))

    def forward(self, patches: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        fine = self.fine(self.halve2(self.halve1(patches)))
        coarse = self.coarse(self.halve3(fine))
        # Seeing the whole patch at once is what tells whose hand is whose, and left from right.
        whole = self.whole(channels_last(self.halve4(coarse)).flatten(1)).relu()
        context = self.spread(whole).view(-1, 10, 8, 16).permute(0, 3, 1, 2)
        blended = channels_last(coarse + self.blend(torch.cat([coarse, context], 1)))
        # A sub-pixel convolution: each coarse cell gives the features of its four fine ones.
        risen = self.rise(blended).view(-1, 10, 8, 2, 64).transpose(2, 3).reshape(-1, 20, 16, 32)
        cells = self.cells(channels_last(self.refine(fine + risen.permute(0, 3, 1, 2))))
        return cells.view(-1, 20 * 16, 4, len(PARTS)), self.unseen(whole)
