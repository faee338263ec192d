"""Saved runs know the minGRU's weights by names, and in an order, that are not the backbone's."""

from typing import Any

from torch import Tensor, nn

from seqlab.models.base import Shape
from seqlab.models.mingru import MinGRU
from seqlab.models.transformer import Backbone, Design


class MinGRUBackbone(Backbone):
    """Computes as any backbone does. Its layers are registered twice, and torch lists each under its first name."""

    def __init__(self, shape: Shape, gate_init: str, forget_bias: float) -> None:
        super().__init__(shape, Design(positions="none"), [lambda: MinGRU(shape, gate_init, forget_bias)])
        stack, readout = self.stack, self.readout
        del self.stack, self.readout
        self.blocks = nn.ModuleList(map(_as_saved, stack.blocks))
        self.readout, stack.norm = nn.Sequential(stack.norm, readout), nn.Identity()
        self.stack = stack
        self.register_state_dict_post_hook(_drop_second_names)
        self.register_load_state_dict_post_hook(_miss_no_second_names)


def _as_saved(block: Any) -> nn.ModuleDict:
    saved = nn.ModuleDict()
    saved["norm"] = block.around_attention.before
    saved["gate_and_candidate"] = block.attention.gate_and_candidate
    saved["feed_forward"] = nn.Sequential(block.around_feed_forward.before, block.feed_forward)
    return saved


def _drop_second_names(module: nn.Module, weights: dict[str, Tensor], prefix: str, metadata: object) -> None:
    for name in [name for name in weights if name.startswith(f"{prefix}stack.")]:
        del weights[name]


def _miss_no_second_names(module: nn.Module, report: Any) -> None:
    second = tuple(name for name, _ in module.get_submodule("stack").named_parameters("stack"))
    report.missing_keys[:] = [name for name in report.missing_keys if not name.endswith(second)]
