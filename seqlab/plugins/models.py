"""`seqlab.register_model`: a user's cell or mixer becomes an entry of MODELS."""

from functools import partial

from torch import nn

from seqlab.config import LAYERS, LR
from seqlab.models import MODELS
from seqlab.plugins import registry
from seqlab.plugins.cells import cell_entry
from seqlab.plugins.errors import blaming, place_of_call
from seqlab.plugins.mixers import mixer_entry
from seqlab.settings import InputError, quoted


def register_model(
    name: str,
    cell: type[nn.Module],
    *,
    title: str | None = None,
    lr: float | None = None,
    layers: int | None = None,
    two_way: bool = False,
    tuned_start: bool = False,
) -> None:
    """Add a model made of your own torch module, which is a mixer or a recurrent cell.

    A mixer has `__init__(self, width)` and `forward(self, x)`. It takes attention's place in the Transformer, and maps
    (batch, T, width) to the same, or to a dict of that "output" and "weights", (batch, heads, T, T). It is refused if
    it looks ahead, unless `two_way`. For the Memory page it may also have `empty_state(self, batch)` and
    `next_state(self, x, state)`, and for the Cost page `arithmetic(self, length)`.

    A cell has `__init__(self, inputs, width)` and `step(self, x, h)`, where `x` is (batch, inputs) and `h` is
    (batch, width). `step` returns the new `h`, or a dict that holds it as "hidden" beside other values to be drawn.
    `step(x, h, c)` also carries a second state, "cell". With `tuned_start` it begins ready to remember, as the built-in
    cells do, and has their learning rate.

    By default `lr` is 0.01, and there are two layers of a mixer or one of a cell.
    A mistake raises a ValueError that names the file and line.
    """
    place = place_of_call()
    with blaming(place):
        title = registry.check_name("model", name, title, MODELS)
        if not (isinstance(cell, type) and issubclass(cell, nn.Module)):
            raise InputError(
                "The model must be a subclass of torch.nn.Module (not an instance), "
                f"not {quoted(getattr(cell, '__name__', type(cell).__name__ + ' object'))}."
            )
        for option, value in (("two_way", two_way), ("tuned_start", tuned_start)):
            if not isinstance(value, bool):
                raise InputError(f"{option} must be True or False, not {quoted(value)}.")
        lr, layers = None if lr is None else LR.parse(lr), None if layers is None else LAYERS.parse(layers)
        if callable(getattr(cell, "step", None)):
            if two_way:
                raise InputError("two_way is for a mixer. A cell, which has a step method, reads one way.")
            recipe = partial(cell_entry, cell, title, lr, layers, tuned_start)
        else:
            if tuned_start:
                raise InputError("tuned_start is for a cell. A mixer begins as the built-in Transformer does.")
            recipe = partial(mixer_entry, cell, title, lr, layers, two_way)
        registry.enter("model", name, recipe, place)
