"""Pairings of a model and a task that can be trained but cannot work, and why. They make good lessons."""

from dataclasses import dataclass

from seqlab.config import RunConfig, values_of
from seqlab.models import MODELS
from seqlab.settings import call_with
from seqlab.tasks import TASKS
from seqlab.training.examples import held_out


def reads_ahead(config: RunConfig) -> bool:
    """Whether a position's output may depend on later inputs."""
    return MODELS[config.model].two_way or bool(values_of(config).get("bidirectional"))


def attends(config: RunConfig) -> bool:
    """Whether it has attention weights to show."""
    entry = MODELS[config.model]
    if entry.hides_weights:
        return False
    return entry.family == "attention" or entry.also_attends or bool(values_of(config).get("attention"))


def recurs(config: RunConfig) -> bool:
    return MODELS[config.model].family == "recurrent"


def has_cell_states(config: RunConfig) -> bool:
    """Whether it reads every position, one way, into a cell's state, and answers from that state alone."""
    return MODELS[config.model].cell_states and not reads_ahead(config)


def handicap(config: RunConfig) -> str:
    """Why no amount of training will solve the task, or '' if nothing rules it out."""
    if TASKS[config.task].looks_ahead and not reads_ahead(config):
        return "It reads one way, and each answer lies ahead, so it cannot beat chance."
    own = MODELS[config.model].handicap
    return call_with(own, values_of(config), _Demands(config)) if own else ""


@dataclass(frozen=True)
class _Demands:
    """Properties, so that examples are made only for a model that asks about them."""

    config: RunConfig

    @property
    def needs_order(self) -> bool:
        return TASKS[self.config.task].needs_order and self.config.length > 1

    @property
    def answers(self) -> int:
        return int(held_out(self.config).scored[0].sum())

    @property
    def farthest(self) -> int:
        return int(held_out(self.config).distance.max())


def remark(config: RunConfig) -> str:
    """Something to know about the examples of this run, or ''."""
    remark = TASKS[config.task].remark
    return call_with(remark, values_of(config)) if remark else ""
