"""The real model, in its worker. `transformers` does all the computing; hooks only watch it, or zero a head."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import torch
from torch import Tensor, nn

from seqlab.pretrained.sources import Source
from seqlab.settings import InputError

Place = tuple[int, int]  # of a head: its layer and its index there, both from 0


@dataclass(frozen=True)
class Pass:
    logits: Tensor  # (size, asked, vocabulary)
    weights: list[Tensor]  # for each layer, (size, heads, T, T)
    vectors: list[Tensor]  # for each layer, its queries, keys and values: (3, size, heads, T, d)


@dataclass(frozen=True)
class Network:
    source: Source
    model: Any
    tokenizer: Any

    @property
    def scales(self) -> list[float]:
        """1 / √d in each layer, unless the config says otherwise."""
        return [self._part(self.source.family.attention, layer).scaling for layer in range(self.source.layers)]

    @torch.no_grad()
    def run(self, ids: Tensor, asked: slice, off: Collection[Place] = ()) -> Pass:
        """`ids` is (size, T). Logits are for the positions in `asked`."""
        family, heads = self.source.family, self.source.heads
        projected: list[list[Tensor]] = [[] for _ in range(self.source.layers)]
        with ExitStack() as hooks:
            for layer, outputs in enumerate(projected):
                for name in family.projections:
                    projection = self._part(f"{family.attention}.{name}", layer)
                    hooks.enter_context(projection.register_forward_hook(partial(_keep, outputs)))
                if silent := [index for at, index in off if at == layer]:
                    joining = self._part(family.joining, layer)
                    hooks.enter_context(joining.register_forward_pre_hook(partial(_silence, silent, heads)))
            found = self.model.base_model(
                ids, **self._segments(ids), output_attentions=True, use_cache=False, return_dict=True
            )
        logits = self.model.get_submodule(family.readout)(found.last_hidden_state[:, asked])
        if not logits.isfinite().all():
            raise InputError(f"{self.source.title} gives numbers that are not finite, so its weights are damaged.")
        # (size, T, 3 × heads × d) -> (3, size, heads, T, d)
        vectors = [torch.cat(parts, -1).unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4) for parts in projected]
        return Pass(logits, list(found.attentions), vectors)

    def _segments(self, ids: Tensor) -> dict[str, Tensor]:
        """BERT was trained with an embedding that marks the second text of a pair: all after the first [SEP]."""
        if self.source.family.causal:
            return {}
        ends = (ids == self.tokenizer.sep_token_id).long()
        return {"token_type_ids": (ends.cumsum(1) - ends).clamp(max=self.model.config.type_vocab_size - 1)}

    def _part(self, path: str, layer: int) -> Any:
        return self.model.get_submodule(path.format(layer))


def _keep(outputs: list[Tensor], module: nn.Module, inputs: object, output: Tensor) -> None:
    outputs.append(output)


def _silence(silent: list[int], heads: int, module: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    mixed = inputs[0].unflatten(-1, (heads, -1)).clone()  # (size, T, heads, d)
    mixed[:, :, silent] = 0
    return mixed.flatten(2)


@lru_cache(maxsize=1)
def network(source: Source) -> Network:
    """Loads it on first use, so a worker that replaces a dead one needs no other instructions."""
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    safely = {"local_files_only": True, "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.folder, **safely)
        model, report = getattr(transformers, source.family.class_name).from_pretrained(
            source.folder,
            use_safetensors=True,
            attn_implementation="eager",  # the fused kinds never form the weights
            dtype=torch.float32,
            output_loading_info=True,
            **safely,
        )
    except Exception as error:  # whatever is wrong with the files
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(f"{source.title} cannot be loaded ({cause}). Check that its files belong together.") from None

    # `transformers` would fill a gap with random numbers, and the page would show nonsense.
    if missing := sorted(report["missing_keys"]):
        raise InputError(
            f"{source.title} lacks some weights, such as {missing[0]}. "
            f"Choose a model that can still predict words: one saved as {source.family.class_name}."
        )
    marks = ["bos"] if source.family.causal else ["cls", "sep", "mask"]
    if len(tokenizer) > model.config.vocab_size or any(getattr(tokenizer, f"{m}_token_id") is None for m in marks):
        raise InputError(f"The tokenizer in that folder does not belong to {source.title}. Put its own there.")
    return Network(source, model.eval(), tokenizer)
