"""The built-in text: short stories from a small grammar, which are the same on every machine.

A story keeps to one hero, friend, thing and place. So spelling needs a few characters of context, grammar a few words,
and the names a sentence or more:

    Mia lived near the river. One morning she found two red keys under the bridge. "Whose keys are these?" asked Mia.
"""

import random

STORIES = 800

GIRLS = ("Mia", "Anna", "Zoe", "Ruth", "Lucy", "Emma", "Nora", "Ivy")
BOYS = ("Tom", "Ben", "Omar", "Jack", "Felix", "Hugo", "Sam", "Paul")
WORDS = {
    "friend": "fox rabbit baker sailor teacher farmer queen wizard doctor goat miller horse",
    "thing": "key book lamp coin letter ring map basket bell drum feather kite candle ladder",
    "colour": "red blue green yellow white black silver golden",
    "place": "river forest village market harbour castle mountain garden lake station",
    "spot": "bridge tree wall gate window table fence tower",
    "beside": "under behind near beside",
    "time": "morning evening night day",
    "mood": "kind quiet clever tired young busy sleepy brave",
    "went": "walked ran hurried rode",
}
COUNTS = ("two", "three", "four", "five", "six", "seven")

# A story takes one sentence from each group, in order. An empty one leaves that part out.
PLOT = (
    (
        "{hero} lived near the {place}.",
        "{hero} liked to play by the {place}.",
        "Once upon a time, {hero} went to the {place}.",
        "It was raining when {hero} came to the {place}.",
    ),
    (
        "One {time} {she} found {some} {colour} {things} {beside} the {spot}.",
        "There {she} saw {some} {colour} {things} {beside} the {spot}.",
        "That {time}, {some} {colour} {things} lay {beside} the {spot}.",
    ),
    (
        '"Whose {things} {are} {these}?" asked {hero}.',
        "The {things} {beside} the {spot} {were} very old.",
        "{She} picked {them} up and put {them} in {her} bag.",
        "",
    ),
    (
        "Then {she} {went} along the road and met the {mood} {friend}.",
        "Soon the {mood} {friend} {went} past.",
        "{hero} {went} to ask the {mood} {friend}.",
    ),
    (
        '"I have lost my {things}," said the {friend}.',
        '"Have you seen {some} {colour} {things}?" asked the {friend}.',
        "The {friend} had been looking for {them} all {time}.",
    ),
    (
        '"Here {they} {are}!" said {hero}.',
        "{hero} gave the {colour} {things} to the {friend}.",
        "{hero} showed the {friend} what {she} had found.",
    ),
    (
        '"Thank you, {hero}," said the {friend}.',
        "The {friend} was so glad that {hero} could keep the {things}.",
        "",
    ),
    (
        "After that, {hero} and the {friend} were friends.",
        "Then {hero} {went} back to the {place}.",
        "At home, {hero} told {her} mother about the {things}.",
    ),
)


def stories() -> str:
    """One on each line. No two are alike, so none of those that are held out has been trained on."""
    rng = random.Random(0)
    return "".join(dict.fromkeys(_story(rng) for _ in range(STORIES)))


def _story(rng: random.Random) -> str:
    def pick(choices: tuple[str, ...] | list[str]) -> str:
        return choices[int(rng.random() * len(choices))]  # only `random` is promised to be the same in every Python

    words = {kind: pick(choices.split()) for kind, choices in WORDS.items()}
    hero = pick(GIRLS + BOYS)
    she, her = ("she", "her") if hero in GIRLS else ("he", "his")
    words |= dict(hero=hero, she=she, She=she.capitalize(), her=her)
    if rng.random() < 0.5:
        words |= dict(some="a", things=words["thing"], they="it", them="it", these="this", are="is", were="was")
    else:
        things = f"{words['thing']}s"
        words |= dict(some=pick(COUNTS), things=things, they="they", them="them", these="these", are="are", were="were")
    return " ".join(filter(None, map(pick, PLOT))).format(**words) + "\n"
