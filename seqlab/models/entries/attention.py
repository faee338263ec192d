"""The entries of the Transformers."""

from seqlab.models.base import Demands, Model
from seqlab.models.encoder_decoder import EncoderDecoder
from seqlab.models.entries import arithmetic
from seqlab.models.entries.settings import DESIGN_SETTINGS, HASH_SETTINGS, WINDOW_SETTINGS
from seqlab.models.longformer import longformer
from seqlab.models.reformer import reformer
from seqlab.models.transformer import causal, encoder
from seqlab.wording import counted


def blind_to_order(demands: Demands, positions: str) -> str:
    if positions == "none" and demands.needs_order:
        return "Without positions it sees the tokens as an unordered set, and this task needs their order."
    return ""


def blind_to_order_and_slots(demands: Demands, positions: str) -> str:
    """A decoder can count its own answers. An encoder alone cannot."""
    if positions == "none" and not demands.needs_order and demands.answers > 1:
        return "Without positions it cannot tell the blank slots apart, so it gives them all the same answer."
    return blind_to_order(demands, positions)


def out_of_reach(demands: Demands, window: int, global_tokens: int, layers: int) -> str:
    reach = window * layers
    if global_tokens or reach >= demands.farthest:
        return ""
    sees = f"Without global tokens it sees {counted(reach, 'position')} (window × depth)"
    return f"{sees}, and some answers lie {demands.farthest} away."


TRANSFORMER = Model(
    "Transformer",
    "Each position attends to all earlier ones (the GPT form).",
    "attention",
    causal,
    lr=1e-2,
    layers=2,
    settings=DESIGN_SETTINGS,
    mixing="full attention",
    colour="#e4600e",
    footprint=arithmetic.attention_footprint,
    arithmetic=arithmetic.of_a_backbone(arithmetic.CAUSAL_LAYER),
)
ENCODER = Model(
    "Encoder",
    "Each position attends to all others, in both directions (the BERT form).",
    "attention",
    encoder,
    lr=1e-2,
    layers=2,
    settings=DESIGN_SETTINGS,
    two_way=True,
    mixing="full attention, both ways",
    colour="#dba400",
    dash=(14, 4),
    footprint=arithmetic.attention_footprint,
    handicap=blind_to_order_and_slots,
)
ENCODER_DECODER = Model(
    "Encoder-decoder",
    "The original Transformer: a decoder writes the answer while attending to an encoder.",
    "attention",
    EncoderDecoder,
    lr=1e-2,
    settings=DESIGN_SETTINGS,
    generates=True,
    mixing="full attention, in two parts",
    colour="#d6336c",
    footprint=arithmetic.attention_footprint,
    handicap=blind_to_order,
)
LONGFORMER = Model(
    "Longformer",
    "Attends within a window to both sides, and to a few global tokens.",
    "attention",
    longformer,
    lr=2e-2,
    layers=2,
    settings=(*DESIGN_SETTINGS, *WINDOW_SETTINGS),
    two_way=True,
    mixing="windowed attention",
    colour="#a8703c",
    dash=(5, 5),
    arithmetic=arithmetic.of_a_backbone(arithmetic.of_attention(arithmetic.window_pairs)),
    footprint=arithmetic.window_footprint,
    handicap=out_of_reach,
)
REFORMER = Model(
    "Reformer",
    "Attends to earlier tokens that hash into the same bucket.",
    "attention",
    reformer,
    lr=5e-3,
    layers=2,
    settings=(*DESIGN_SETTINGS, *HASH_SETTINGS),
    mixing="LSH attention",
    attention_note="This Reformer's keys have the length √width, so its scores are √heads times those of the reference "
    "implementation, whose keys have the length 1 and whose scores are not scaled.",
    colour="#e48bb0",
    dash=(2, 6),
    # Three projections, since its keys are its queries.
    arithmetic=arithmetic.of_a_backbone(arithmetic.of_attention(arithmetic.most_hashed_pairs, projections=3)),
    footprint=arithmetic.hashed_footprint,
)
