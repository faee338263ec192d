"""The recall task for a person: one token at a time, as a recurrent model gets it. The browser plays the tokens."""

from html import escape

import streamlit as st

from seqlab.config import SEED, sample, vocabulary_of
from seqlab.figures.tokens import tile, tiles
from seqlab.tasks import TASKS, answer_names, input_names
from seqlab.ui.binding import bound
from seqlab.ui.lessons.navigation import Place
from seqlab.ui.text import plain

SECONDS_A_TOKEN = 0.6


@st.fragment
def try_it(place: Place) -> None:
    rounds_key = f"lesson-rounds-{place.key}"
    rounds = st.session_state.get(rounds_key, 0)
    assert place.part.plan
    config = place.part.plan.config
    vocabulary, example = vocabulary_of(config), sample(config, 1, (place.seed + rounds) % (int(SEED.high) + 1))
    names = input_names(example, vocabulary)
    right = answer_names(example.targets[0], example.scored[0], vocabulary)[-1]
    this_round = (place.key, place.seed, rounds)
    guessed_in, guess = st.session_state.get("lesson-guessed", (None, None))  # a disabled widget forgets its value
    guess = guess if guessed_in == this_round else None

    def keep(letter: str | None) -> None:
        st.session_state["lesson-guessed"] = (this_round, letter)

    with st.container(border=True, key="lesson-exercise"):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "Another" if rounds else "Try it",
                icon=":material/visibility:",
                on_click=st.session_state.__setitem__,
                args=(rounds_key, rounds + 1),
                key="lesson-try",
            )
            if guess:
                answer = tile(guess, "answer" if guess == right else "wrong")
                verdict = "Right." if guess == right else f"It was {escape(right)}."
                st.html(f'<div class="example">{tiles(names)}{answer}<span class="gap">{verdict}</span></div>')
            else:
                st.html(_one_at_a_time(names, rounds) if rounds else "Each token shows once. Watch closely.")
        st.pills(
            plain(TASKS[config.task].by_hand),
            vocabulary.answers,
            format_func=plain,
            disabled=not rounds or bool(guess),
            **bound("lesson-guess", guess, keep),
        )


def _one_at_a_time(names: list[str], rounds: int) -> str:
    """`rounds` makes each round's markup differ, which restarts the animation."""
    shown = "".join(
        f'<span class="tile" style="animation-delay: {(index + 1) * SECONDS_A_TOKEN:.1f}s">{escape(name)}</span>'
        for index, name in enumerate(names)
    )
    return f'<div class="example one-at-a-time round-{rounds}">{shown}</div>'
