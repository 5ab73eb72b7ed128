"""The two networks, for training. `track/networks.py` runs the same layers in numpy."""

import torch
from torch import nn


class Conv(nn.Sequential):
    """A convolution with batch normalisation, which is folded in for export."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        convolution = nn.Conv2d(inputs, outputs, size, stride, padding=1, bias=False)
        super().__init__(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))

    def folded(self) -> tuple[torch.Tensor, torch.Tensor]:
        """One matrix and a bias, for windows laid out by row, column and channel."""
        convolution, norm, _ = self
        gain = norm.weight / (norm.running_var + norm.eps).sqrt()
        weight = (convolution.weight * gain[:, None, None, None]).permute(2, 3, 1, 0)
        return weight.flatten(0, 2), norm.bias - gain * norm.running_mean


def channels_last(features: torch.Tensor) -> torch.Tensor:
    """From NCHW to NHWC, as the numpy networks lay features out."""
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
    """For each part: a score and an offset in each of 16 by 16 cells, and a score for "unseen"."""

    def __init__(self) -> None:
        super().__init__()
        self.halve1, self.halve2, self.fine = Conv(3, 16, 4, 2), Conv(16, 32, 3, 2), Conv(32, 32)
        self.halve3, self.coarse, self.halve4 = Conv(32, 64, 3, 2), Conv(64, 48), Conv(48, 48, 3, 2)
        self.whole, self.spread = nn.Linear(48 * 16, 128), nn.Linear(128, 8 * 8 * 16)
        self.rise, self.refine = Conv(48 + 16, 32), Conv(32, 32)
        self.cells, self.unseen = nn.Linear(32, 3 * 4), nn.Linear(128, 3)

    def forward(self, patches: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        fine = self.fine(self.halve2(self.halve1(patches)))
        coarse = self.coarse(self.halve3(fine))
        # Seeing the whole patch at once is what tells whose hand is whose, and left from right.
        whole = self.whole(channels_last(self.halve4(coarse)).flatten(1)).relu()
        context = self.spread(whole).view(-1, 8, 8, 16).permute(0, 3, 1, 2)
        risen = nn.functional.interpolate(
            self.rise(torch.cat([coarse, context], 1)), scale_factor=2
        )
        cells = self.cells(channels_last(self.refine(fine + risen)))
        return cells.view(-1, 256, 3, 4), self.unseen(whole)
