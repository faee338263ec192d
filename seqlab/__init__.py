"""Small recurrent networks and Transformers, trained side by side.

The names in `__all__` are the public API. Everything else is internal and may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seqlab.version import __version__ as __version__

if TYPE_CHECKING:
    from seqlab.api.comparing import Results, compare, load
    from seqlab.api.examples import sample
    from seqlab.api.trained import train
    from seqlab.config import RunConfig, build_model
    from seqlab.data import read_data
    from seqlab.models import MODELS
    from seqlab.plugins.models import register_model
    from seqlab.plugins.tasks import register_task
    from seqlab.tasks import TASKS

__all__ = [
    "MODELS",
    "TASKS",
    "Results",
    "RunConfig",
    "build_model",
    "compare",
    "load",
    "read_data",
    "register_model",
    "register_task",
    "sample",
    "train",
]

_HOMES = {
    "MODELS": "models",
    "TASKS": "tasks",
    "RunConfig": "config",
    "build_model": "config",
    "read_data": "data",
    "register_model": "plugins.models",
    "register_task": "plugins.tasks",
    "sample": "api.examples",
    "train": "api.trained",
    "compare": "api.comparing",
    "load": "api.comparing",
    "Results": "api.comparing",
}


def __getattr__(name: str) -> Any:
    """Import on first use: torch takes seconds to load, and workers are started before that wait."""
    if name not in _HOMES:
        raise AttributeError(f"module 'seqlab' has no attribute {name!r}")
    return getattr(import_module(f"seqlab.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
