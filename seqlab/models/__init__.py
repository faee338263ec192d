"""The models, and the registry that menus, the CLI and tests read."""

from seqlab.models.base import AttentionTrace, CellTrace, Model, SequenceModel, Shape, Trace
from seqlab.models.entries.attention import ENCODER, ENCODER_DECODER, LONGFORMER, REFORMER, TRANSFORMER
from seqlab.models.entries.recurrent import GRU, HYBRID, LSTM, MAMBA, MINGRU, RNN, SEQ2SEQ

__all__ = ["MODELS", "AttentionTrace", "CellTrace", "Model", "SequenceModel", "Shape", "Trace"]

MODELS: dict[str, Model] = {
    "rnn": RNN,
    "lstm": LSTM,
    "gru": GRU,
    "mingru": MINGRU,
    "seq2seq": SEQ2SEQ,
    "transformer": TRANSFORMER,
    "encoder": ENCODER,
    "encoder-decoder": ENCODER_DECODER,
    "longformer": LONGFORMER,
    "reformer": REFORMER,
    "mamba": MAMBA,
    "hybrid": HYBRID,
}
