"""What a head is worth: the score on held-out examples with its output replaced by zeros."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from seqlab.models import AttentionTrace, SequenceModel
from seqlab.models.attention import Attention
from seqlab.models.mamba import Mamba
from seqlab.tasks import TEST_SIZE, Batch
from seqlab.training.scoring import main_score, score

TOKENS_IN_A_TEST = 16_384  # counted once for each attention layer
FEWEST_EXAMPLES = 2
SWITCHABLE = Attention, Mamba  # the layers whose heads can be switched off


def examples_to_score(tokens: int, layers: int) -> int:
    """Fewer for long examples and deep models, so that a test stays quick."""
    return max(FEWEST_EXAMPLES, min(TEST_SIZE, TOKENS_IN_A_TEST // (tokens * layers)))


def score_without(model: SequenceModel, heads: Iterable[tuple[AttentionTrace, int]], batch: Batch) -> float:
    """Accuracy, or squared error."""
    with silenced(model, heads):
        return main_score(score(model, batch)[0])


@contextmanager
def silenced(model: SequenceModel, heads: Iterable[tuple[AttentionTrace, int]]) -> Iterator[None]:
    """`heads` come from a trace of this model; all are switched on again afterwards."""
    modules = {module for module in model.modules() if isinstance(module, SWITCHABLE)}
    try:
        for layer, head in heads:
            assert isinstance(layer.module, SWITCHABLE)
            layer.module.silenced.add(head)
        yield
    finally:
        for module in modules:
            module.silenced.clear()
