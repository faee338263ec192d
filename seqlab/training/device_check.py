"""Checking a device against the CPU before trusting it with a run."""

import copy
from functools import lru_cache

import torch
from torch import Tensor

from seqlab.config import RunConfig, build_model, sample
from seqlab.models import SequenceModel
from seqlab.tasks import Batch
from seqlab.training.scoring import answer_logits, training_loss

TOLERANCE = 2e-2  # a GPU adds in another order; a wrong kernel is off by far more
NUDGE = 1e-6  # of each weight: about what that other order does to a sum
NOISE = 1e-6  # of the whole gradient. A parameter that changes nothing, such as the keys' bias, gets only rounding

Findings = tuple[Tensor, dict[str, Tensor], Tensor]  # the loss, its gradients and the scored logits


@lru_cache(maxsize=64)
def disagreement(config: RunConfig, device: str) -> str:
    """The first thing that one small batch gives otherwise on the device than on the CPU, or ''.

    A chaotic model turns any rounding into a large difference, on the CPU too. That is not the device's fault.
    """
    batch, model = sample(config, size=2), build_model(config)
    expected = _results(model, batch, "cpu")
    wrong = _difference(_results(copy.deepcopy(model).to(device), batch, device), expected)
    if wrong:
        noise = torch.Generator().manual_seed(0)
        for parameter in model.parameters():
            parameter.detach().mul_(1 + NUDGE * torch.randn(parameter.shape, generator=noise))
        if _difference(_results(model, batch, "cpu"), expected):
            return ""
    return wrong


def _difference(found: Findings, truth: Findings) -> str:
    (loss, gradients, logits), (true_loss, true_gradients, true_logits) = found, truth
    whole = torch.cat([gradient.flatten() for gradient in true_gradients.values()]).norm()
    if not (true_loss + whole + true_logits.norm()).isfinite():
        return ""  # the model itself overflows; training will report that
    if not _close(loss, true_loss):
        return "the loss"
    for name, expected in true_gradients.items():  # one by one, or the large ones would hide the small
        if not _close(gradients[name], expected, NOISE * float(whole)):
            return f"the gradient of {name}"
    # A model may read its own answers, so after a near tie that fell the other way the two are not comparable.
    differs = logits.argmax(dim=-1) != true_logits.argmax(dim=-1)  # (size, positions)
    comparable = differs.cumsum(dim=1) - differs.long() == 0
    return "" if _close(logits[comparable], true_logits[comparable]) else "the answers that are scored"


def _results(model: SequenceModel, batch: Batch, device: str) -> Findings:
    """Training and scoring may take different kernels, so it goes both ways."""
    parameters = dict(model.named_parameters())
    loss = training_loss(model, batch, torch.device(device))
    found = torch.autograd.grad(loss, list(parameters.values()), materialize_grads=True)
    gradients = {name: gradient.cpu() for name, gradient in zip(parameters, found, strict=True)}
    return loss.detach().cpu(), gradients, answer_logits(model, batch)


def _close(found: Tensor, expected: Tensor, noise: float = 0.0) -> bool:
    return bool((found - expected).norm() <= TOLERANCE * expected.norm() + noise)
