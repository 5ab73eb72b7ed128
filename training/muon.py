"""The Muon optimiser (Jordan and others, 2024). PyTorch's own takes only matrices."""

import torch


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, with each layer's step made orthogonal."""

    def __init__(self, kernels: list[torch.Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(kernels, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        (group,) = self.param_groups
        for kernel in group["params"]:
            momentum = self.state[kernel].setdefault("momentum", torch.zeros_like(kernel))
            momentum.lerp_(kernel.grad, 0.05)
            direction = orthogonal(kernel.grad.lerp(momentum, 0.95).flatten(1))
            kernel.mul_(1 - group["lr"] * group["weight_decay"])
            kernel.sub_(direction.view(kernel.shape), alpha=group["lr"])


def orthogonal(wide: torch.Tensor) -> torch.Tensor:
    """The matrix with its singular values brought near 1, by five Newton-Schulz steps."""
    wide = wide / (wide.norm() + 1e-7)
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(
            wide, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), wide, beta=3.4445
        )
    return wide
