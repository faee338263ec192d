"""What a model trained on data writes: a pair's target, or a series' forecasts."""

from itertools import takewhile

from seqlab.config import RunConfig, values_of, vocabulary_of
from seqlab.models import SequenceModel
from seqlab.tasks import Array, Batch, pairs, read_example, series
from seqlab.tasks.characters import decode
from seqlab.training.scoring import answer_logits, predict


def typed_source(config: RunConfig, source: str) -> Batch:
    """An example whose target is not known. It is cut if the sources in training were."""
    data = values_of(config)["data"]
    source = source[: config.length] if pairs.cuts_at(data, config.length) else source
    return pairs.lay_out(data, read_example(source, vocabulary_of(config)).tolist())


def written_targets(config: RunConfig, model: SequenceModel, batch: Batch) -> list[str]:
    """The model fills every slot, so where a target ends is its own decision."""
    return targets_as_text(config, answer_logits(model, batch).argmax(-1).numpy())


def true_targets(config: RunConfig, batch: Batch) -> list[str]:
    return targets_as_text(config, batch.targets[:, batch.first_answer :])


def targets_as_text(config: RunConfig, answers: Array) -> list[str]:
    """Each row of answers, up to its first end mark."""
    names = values_of(config)["data"].facts["answers"]  # the end mark is the class after these
    return [decode(takewhile(lambda answer: answer < len(names), row), names) for row in answers.tolist()]


def sources_as_text(config: RunConfig, batch: Batch) -> list[str]:
    alphabet = vocabulary_of(config).alphabet
    return ["".join(alphabet[token] for token in row if token < len(alphabet)) for row in batch.inputs.tolist()]


def forecasts(config: RunConfig, model: SequenceModel, times: Array) -> Array:
    """For these times, in the series' own units."""
    values = values_of(config)
    changes = predict(model, series.windows(values["data"], times, config.length, values["horizon"]))[:, -1]
    return series.in_own_units(values["data"], changes, times, values["horizon"])
