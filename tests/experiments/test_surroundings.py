"""What a race does beyond its own runs: resting, further seeds, other lengths, and the race before."""

import pytest

import seqlab
from seqlab.experiments.race import Race
from seqlab.experiments.saving import open_into, save_race
from seqlab.experiments.surroundings import shorter_lengths
from seqlab.runs.setups import Setup
from tests.servers import race_of, small
from tests.waiting import settle

EASY = {"task": "recall", "models": "gru", "length": "2", "width": "16", "device": "cpu"}


@pytest.mark.parametrize(
    ("task", "length", "shorter"),
    [("recall", 256, [16, 32, 64, 128]), ("copy", 24, [3, 6, 12]), ("copy", 200, [12, 24, 48, 96]), ("copy", 3, [])],
)
def test_shorter_lengths_halve_along_the_sliders_stops(task, length, shorter):
    assert shorter_lengths(seqlab.RunConfig(task, length=length)) == shorter


def test_a_model_that_stays_solved_rests_unless_the_steps_are_set(counting):
    resting, told = (race_of(counting, setup=Setup.from_query(EASY | more)[0]) for more in ({}, {"steps": "150"}))
    for race in (resting, told):
        race.train()
    (rested,), (trained,) = settle(resting), settle(told)
    assert rested.state.solved and resting.finished and rested.state.step < trained.state.step == 150
    assert min(found.scores["accuracy"] for found in rested.log.evaluations[-3:]) >= 0.99

    opened = Race(counting)
    open_into(opened, save_race(resting))
    assert opened.finished and settle(opened)[0].state.step == rested.state.step


def test_the_race_trains_first_then_its_seeds_then_shorter_lengths(counting):
    race = race_of(counting, length=8, steps=3)
    race.surround(seeds=2, shorter_lengths=True)
    settle(race)
    assert not race.around.holds and not race.started
    counting.scheduler.cpu.calls.clear()
    with counting.scheduler._lock:
        race.train()
    settle(race)
    order = dict.fromkeys((config.length, config.seed) for config, *_ in counting.scheduler.cpu.calls)
    assert list(order) == [(8, 0), (8, 1), (2, 0), (4, 0), (2, 1), (4, 1)]
    assert len(race.results.cells) == 2 and len(race.by_length.scores) == 6 and race.finished


def test_each_length_tried_adds_its_point_until_another_setting_changes(counting):
    race = race_of(counting, length=4, steps=3)
    race.surround(shorter_lengths=True)
    race.train()
    for length in (7, 5):
        settle(race)
        race.change(small(length=length, steps=3))
    settle(race)
    assert race.by_length.grid.lengths == (2, 3, 4, 5, 7) and counting.scheduler.cpu.steps == 5 * 3
    race.change(small(length=5, steps=3, seed=1))
    assert race.by_length.grid.lengths == (2, 5)


def test_pause_holds_the_surroundings_too(counting):
    race = race_of(counting, length=4, steps=3)
    race.surround(seeds=3, shorter_lengths=True)
    with counting.scheduler._lock:
        race.train()
        race.pause()
    settle(race)
    assert counting.scheduler.cpu.steps == 0 and not race.finished
    race.train()
    settle(race)
    assert counting.scheduler.cpu.steps == 6 * 3


def test_a_race_that_had_hardly_begun_never_replaces_a_finished_one(counting):
    race = race_of(counting, steps=40)
    race.train()
    settle(race)
    race.started = False  # so that the next one does not train by itself
    race.change(small(steps=40, length=4))
    race.step()
    assert settle(race)[0].state.step == 10
    race.change(small(steps=40, length=5))
    assert race.previous.config.length == 3
