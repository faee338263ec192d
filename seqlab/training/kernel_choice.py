"""Which kernels compute a run. Other kernels round differently, so a run keeps those of its first step."""

from dataclasses import replace

from torch import nn

from seqlab import kernels
from seqlab.config import RunConfig, values_of
from seqlab.models import SequenceModel
from seqlab.training.state import State


def apply_kernels(config: RunConfig, state: State, model: SequenceModel) -> State:
    """Switches `model` to the compiled kernels if the run should use them, and records the choice.

    It waits for the compiler: a run that began on other kernels meanwhile would reach other weights.
    """
    if values_of(config)["kernels"] == "stock":
        return replace(state, kernel="stock PyTorch", kernel_notice="")
    if state.device != "cpu":
        cudnn = state.device == "cuda" and any(isinstance(layer, nn.RNNBase) for layer in model.modules())
        return replace(state, kernel="cuDNN" if cudnn else "torch", kernel_notice="")
    if state.step and not state.kernel.startswith("Numba"):
        return replace(state, kernel="torch")
    if failure := kernels.load():
        notice = f"The fast kernels could not be loaded ({failure}), so torch's slower ones are used."
        return replace(state, kernel="torch", kernel_notice=notice)
    return replace(state, kernel=kernels.speed_up(model) or "torch", kernel_notice="")
