"""A tiny random GPT-2 and BERT, saved as a user's folders would be. Nothing is downloaded."""

import socket
from concurrent.futures import ThreadPoolExecutor
from string import ascii_uppercase

import pytest
import torch

from seqlab.pretrained.sources import check_folder
from seqlab.runs.pretrained import Pretrained
from seqlab.runs.workers import Workers

WORDS = "the keys are on table cat sat planet"


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """For each family: its folder, and the model as `transformers` made it."""
    transformers = pytest.importorskip("transformers")
    from tokenizers import ByteLevelBPETokenizer

    gpt2, bert = tmp_path_factory.mktemp("gpt2"), tmp_path_factory.mktemp("bert")
    pieces = ByteLevelBPETokenizer()
    text = f"the {WORDS} {' '.join(ascii_uppercase)} | -"
    pieces.train_from_iterator([text], min_frequency=1, special_tokens=["<|endoftext|>"], show_progress=False)
    pieces.save_model(str(gpt2))
    vocabulary = f"[PAD] [UNK] [CLS] [SEP] [MASK] {WORDS} ##arium . [ ] sep".split()
    (bert / "vocab.txt").write_text("\n".join(vocabulary), encoding="utf-8")

    # Large first weights make the heads differ; the usual ones would give even attention everywhere.
    shared = {"initializer_range": 0.4, "attn_implementation": "eager", "num_hidden_layers": 2, "hidden_size": 24}
    shared |= {"num_attention_heads": 3, "max_position_embeddings": 80}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        config = transformers.GPT2Config(vocab_size=pieces.get_vocab_size(), bos_token_id=0, eos_token_id=0, **shared)
        models = {"gpt2": (gpt2, transformers.GPT2LMHeadModel(config).eval())}
        config = transformers.BertConfig(vocab_size=len(vocabulary), intermediate_size=16, **shared)
        models["bert"] = bert, transformers.BertForMaskedLM(config).eval()
    for folder, model in models.values():
        model.save_pretrained(folder)
    return models


@pytest.fixture
def sources(saved):
    return {name: check_folder(folder) for name, (folder, _) in saved.items()}


@pytest.fixture
def host(counting):
    """The server's, with its model in a thread."""
    counting.pretrained = Pretrained(lambda: Workers(1, ThreadPoolExecutor))
    yield counting.pretrained
    if counting.pretrained.model:
        counting.pretrained.model.close()


@pytest.fixture(autouse=True)
def _offline(monkeypatch, tmp_path):
    """With an empty cache. Any attempt to leave this machine fails the test."""
    attempts = []

    def refuse(*arguments, resolve=socket.getaddrinfo, **options):
        if arguments[0] == "127.0.0.1":
            return resolve(*arguments, **options)
        attempts.append(arguments)
        raise OSError("no network")

    monkeypatch.setattr(pytest.importorskip("huggingface_hub.constants"), "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_XET", False)  # as for most users
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    yield
    assert not attempts
