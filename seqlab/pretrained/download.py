"""Fetching a model into Hugging Face's usual cache. Only `download` uses the network."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tqdm import tqdm

from seqlab.pretrained.sources import WEIGHTS, Offer
from seqlab.settings import InputError
from seqlab.wording import listed

FILES = ("config.json", "tokenizer_config.json", "tokenizer.json", WEIGHTS)


def cached_folder(offer: Offer) -> Path | None:
    """None unless all its files are there."""
    from huggingface_hub import try_to_load_from_cache

    found = [try_to_load_from_cache(offer.repository, name, revision=offer.revision) for name in FILES]
    return Path(str(found[0])).parent if all(isinstance(file, str) for file in found) else None


def download(offer: Offer, report: Callable[[int], None]) -> Path:
    """`report` is told how many bytes of the current file have arrived, and may raise to end the download."""
    from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            report(int(self.n))

    # The client's default route, Xet, swallows an exception from `report` and carries on. Plain HTTP stops.
    constants.HF_HUB_DISABLE_XET = True
    try:
        # Without a network this fails at once, whereas a download would keep trying for half a minute.
        get_hf_file_metadata(hf_hub_url(offer.repository, FILES[0], revision=offer.revision), token=False)
        files = [
            hf_hub_download(offer.repository, name, revision=offer.revision, token=False, tqdm_class=Progress)
            for name in FILES
        ]
    except Exception as error:  # the client, its HTTP library and the disk each have errors of their own
        raise InputError(_advice(offer, error)) from error
    return Path(files[0]).parent


def _advice(offer: Offer, error: BaseException) -> str:
    cause = str(error.__cause__ or error).strip().partition("\n")[0][:120] or type(error).__name__
    return (
        f"{offer.title} could not be downloaded ({cause}). Check that the computer that runs seqlab is online and has "
        f"{offer.megabytes} of disk free, then try again. Or fetch {listed(FILES)} from "
        f"huggingface.co/{offer.repository} on another computer, put them in one folder here, and load that."
    )
