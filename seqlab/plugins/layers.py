"""What is done to a user's module, cell or mixer, once it is built."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from seqlab.settings import InputError


class OwnLinear(nn.Linear):
    """Compiled twins replace only torch's exact classes. They check no shapes, so a user's layers must not get one."""


class OwnGRU(nn.GRU):
    """Likewise."""


_UNCOMPILED: dict[type, type] = {nn.Linear: OwnLinear, nn.GRU: OwnGRU}


def keep_uncompiled(own: nn.Module) -> None:
    for module in own.modules():
        module.__class__ = _UNCOMPILED.get(type(module), type(module))


def check_trainable(own: nn.Module) -> None:
    known = set(own.modules())
    for module in own.modules():
        for name, value in vars(module).items():
            items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ()
            if any(isinstance(item, nn.Module) and item not in known for item in items):
                raise InputError(
                    f"self.{name} holds layers in a plain {type(value).__name__}, where training cannot find them. "
                    "Use nn.ModuleList or nn.ModuleDict."
                )
    for name, parameter in own.named_parameters():
        if not parameter.requires_grad:
            raise InputError(f"The parameter {name} is frozen. Keep what is not trained with self.register_buffer.")


def make_buffers(own: nn.Module) -> None:
    """So that a plain `self.mask = ...` follows the parameters to the GPU, or to float64."""
    for module in own.modules():
        for name, value in list(vars(module).items()):
            if isinstance(value, Tensor):
                delattr(module, name)
                module.register_buffer(name, value.detach(), persistent=False)


def making_tensors_like(x: Tensor) -> AbstractContextManager[Any]:
    """`torch.ones(T, T)` is float32 and on the CPU, but training may be on a GPU and the probes are in float64."""
    if x.dtype == torch.float64:
        return _InFloat64()
    return nullcontext() if x.is_cpu else x.device


class _InFloat64(TorchFunctionMode):
    """Unlike torch's default dtype, this holds for one thread only."""

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        return result.double() if isinstance(result, Tensor) and result.dtype == torch.float32 else result
