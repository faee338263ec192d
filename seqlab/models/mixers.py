"""Any module that mixes whole sequences, put in attention's place in the Transformer's backbone."""

from collections.abc import Callable
from inspect import cleandoc
from typing import Any

import torch
from torch import Tensor, nn

from seqlab.models.base import Arithmetic, AttentionTrace, Cache, CellTrace, Forms, Mixer, Model, Record, Shape
from seqlab.models.cells import Step
from seqlab.models.entries.arithmetic import of_a_backbone, with_scores
from seqlab.models.entries.settings import ADDED_POSITIONS, BLOCK_SETTINGS
from seqlab.models.sizing import seeded
from seqlab.models.transformer import Backbone, Design
from seqlab.settings import Setting, call_with

BACKBONE_SETTINGS = (ADDED_POSITIONS, *BLOCK_SETTINGS)


def mixer_model(
    title: str,
    summary: str,
    mixer: Callable[..., nn.Module],
    *,
    gives_weights: bool = False,
    carries_state: bool = False,
    counted: bool = False,
    heads: int = 1,
    settings: tuple[Setting, ...] = (),
    lr: float = 1e-2,
    layers: int = 2,
    **described: Any,
) -> Model:
    """The entry of a Transformer around `mixer(width, ...the settings it names)`. `described` are fields of `Model`.

    The module maps (batch, T, width) to the same; or, if it `gives_weights`, to a dict of that "output" and
    "weights", (batch, heads, T, T). `heads` serves to estimate its memory. One that `carries_state` has the methods
    `empty_state` and `next_state`, and one that is `counted` has `arithmetic`; `OwnMixer` describes them.
    """

    def layer(shape: Shape, values: dict[str, Any]) -> Mixer:
        own = call_with(mixer, values, shape.width)
        return own if isinstance(own, Mixer) else OwnMixer(own)

    def build(shape: Shape, **values: Any) -> Backbone:
        design = Design(**{setting.name: values[setting.name] for setting in BACKBONE_SETTINGS})
        return Backbone(shape, design, [lambda: layer(shape, values)])

    def count(shape: Shape, length: int, values: dict[str, Any]) -> tuple[int, int]:
        with seeded(0):
            built: Any = layer(shape, values)
        products, stages = built.arithmetic(length)
        return products, stages

    if counted:
        described["arithmetic"] = of_a_backbone(
            Arithmetic(
                multiply_adds=lambda shape, length, **values: count(shape, length, values)[0],
                stages=lambda shape, length, **values: count(shape, length, values)[1],
            )
        )
    # Unless it says otherwise, assume that it scores every pair of positions.
    described.setdefault("footprint", lambda shape, length: with_scores(shape, length, heads, keys=length))
    described |= {"hides_weights": not gives_weights, "also_attends": gives_weights and carries_state}
    offered = (*BACKBONE_SETTINGS, *settings)
    return Model(title, summary, "recurrent" if carries_state else "attention", build, lr, layers, offered, **described)


class OwnMixer(Mixer):
    """A plain module as a mixer. It trains by its `forward`, and may have these as well:

    empty_state(batch)     the state before the first position, (batch, ...)
    next_state(x, state)   for x of (batch, width): a dict of the "output", the new state as "hidden", and more to draw
    symbols                a dict of the letters that stand for those values
    arithmetic(length)     the multiply-adds of one sequence, and the stages that must wait for one another
    """

    def __init__(self, own: nn.Module) -> None:
        super().__init__()
        self.own: Any = own
        self.has_state = has_recurrence(type(own))
        self.label = "recurrence" if self.has_state else "attention"

    def forward(self, x: Tensor, start: int = 0, source: Tensor | None = None, cache: Cache | None = None) -> Tensor:
        if cache is None:
            return self.mix(x)[0][:, start:]
        if not self.has_state:  # it keeps its inputs, and mixes them all again
            return self.mix(*cache.extend(self, x))[0][:, cache.seen + start :]
        (state,) = cache.layers[self] if cache.seen else (self.empty_state(x),)
        output, steps = self.recur(x, state)
        cache.layers[self] = (steps[-1]["hidden"],)
        return output[:, start:]

    def trace(
        self, x: Tensor, name: str, source: Tensor | None = None, *, first: int = 0
    ) -> tuple[Tensor, *tuple[Record, ...]]:
        output, weights = self.mix(x)
        records: list[Record] = []
        forms = None
        if self.has_state:
            at_once, empty = output, self.empty_state(x)
            output, steps = self.recur(x, empty)
            forms = None if weights is None else Forms(output, at_once)
            symbols, text = getattr(self.own, "symbols", {}), cleandoc(self.own.next_state.__doc__ or "")
            initial = {"hidden": empty}
            records.append(CellTrace(name, "own", list(range(len(steps))), steps, initial, {}, symbols, text, forms))
        if weights is not None:
            records.append(AttentionTrace.of_weights(name, self, first, weights, forms=forms))
        return output, *records

    def carried_numbers(self, length: int, width: int) -> int:
        return self.empty_state(torch.zeros(1)).numel() if self.has_state else length * width

    def describe_mask(self) -> str:
        return "This layer gives only its weights. A token counts as seen wherever its weight is not zero."

    def mix(self, x: Tensor) -> tuple[Tensor, Tensor | None]:
        """The output, and the weights if it gives any."""
        result = self.own(x)
        return (result["output"], result.get("weights")) if isinstance(result, dict) else (result, None)

    def recur(self, x: Tensor, state: Tensor) -> tuple[Tensor, list[Step]]:
        """The output, one position after another, and each position's values for all units of the state."""
        outputs, steps = [], []
        for token in x.unbind(1):
            values = dict(self.next_state(token, state))
            outputs.append(values.pop("output"))
            steps.append({name: value.expand_as(state) for name, value in values.items()})
            state = steps[-1]["hidden"] = values["hidden"]  # the very tensor, so that its gradient can be asked for
        return torch.stack(outputs, dim=1), steps

    def empty_state(self, x: Tensor) -> Tensor:
        return self.own.empty_state(len(x)).to(x)

    def next_state(self, x: Tensor, state: Tensor) -> Step:
        return dict(self.own.next_state(x, state))

    def arithmetic(self, length: int) -> tuple[int, int]:
        products, stages = self.own.arithmetic(length)
        return products, stages


def has_recurrence(mixer: type[nn.Module]) -> bool:
    return all(callable(getattr(mixer, method, None)) for method in ("empty_state", "next_state"))
