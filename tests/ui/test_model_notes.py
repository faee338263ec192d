"""Where a model differs from the published one, the view that shows its numbers says so."""

import pytest

from tests.films import film_words
from tests.ui.test_links import open_page

NOTES = ("torch's variant", "mirror", "√heads", "ALiBi slopes differ")


@pytest.mark.parametrize(
    ("page", "link", "expected"),
    [
        ("Memory", "models=gru", ["torch's variant"]),
        ("Memory", "models=seq2seq&view=gates", ["torch's variant"]),
        ("Memory", "models=mingru", ["mirror"]),
        ("Memory", "models=lstm", []),
        ("Attention", "models=reformer&view=query", ["√heads"]),
        ("Attention", "models=transformer:heads=3:positions=alibi&width=12&view=query", ["ALiBi slopes differ"]),
        ("Attention", "models=encoder:heads=3:positions=alibi&width=12&view=positions", ["ALiBi slopes differ"]),
        ("Attention", "models=transformer:positions=alibi&view=query", []),
    ],
)
def test_a_view_has_its_models_notes(page, link, expected):
    app = open_page(page, link)
    words = " ".join(
        [film_words(app), *(caption.value for caption in app.caption), *(html.proto.body for html in app.get("html"))]
    )
    assert [note for note in NOTES if note in words] == expected
