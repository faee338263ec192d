"""A race is shown at one step: in slow motion, paused, and from runs that were stored."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import seqlab
from seqlab.experiments import playhead, stopwatch
from seqlab.runs.filmed import advance_in_stages
from seqlab.training import advance, initial_state
from seqlab.training.state import flat_weights
from tests.servers import race_of, small
from tests.waiting import settle, wait_until


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(playhead, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def shown(race):
    return [run.state.step for run in race.runs.values()]


def trained_in_slow_motion(server, **values):
    race = race_of(server, models="gru,rnn", **values)
    settle(race)
    race.train(slowly=True)
    wait_until(lambda: race.lineup.is_trained)
    return race


def test_stages_end_on_the_same_weights_as_one_slice(tiny):
    config = tiny(steps=35)
    stages = advance_in_stages(config, initial_state(config), 60, 35)
    assert [state.step for state, _ in stages] == [10, 20, 30, 35]
    assert np.array_equal(stages[-1][0].weights, advance(config, initial_state(config), 60)[0].weights)


def test_the_default_race_takes_six_seconds_in_28_frames(clock):
    head = playhead.Playhead()
    head.play(0, slowly_until=600)
    clock.now += 100  # waiting for the workers uses up none of it
    assert head.limit(trained=0) == 0
    limits = set()
    for _ in range(120):
        limits.add(head.limit(trained=600))
        clock.now += 0.05
    assert len(limits) == 28 and max(limits) == np.inf


def test_slow_motion_shows_every_evaluation_of_all_models_together(counting, clock):
    race = trained_in_slow_motion(counting, steps=40)
    seen = []
    while not race.finished:
        assert race.training
        seen.append(shown(race))
        clock.now += playhead.LONGEST_FRAME_SECONDS
    assert [*seen, shown(race)] == [[step, step] for step in (10, 20, 30, 40)] and not race.training


def test_a_pause_holds_the_step_on_the_screen_with_its_true_weights(counting, clock):
    race = trained_in_slow_motion(counting, steps=40)
    race.pause(at=30)
    clock.now += 100
    assert shown(race) == shown(race.copy()) == [30, 30] and not race.training and not race.finished
    for run in race.runs.values():
        assert np.array_equal(run.state.weights, flat_weights(seqlab.train(replace(run.config, steps=30)).model))
    race.step()
    assert shown(race) == [40, 40] and race.finished and counting.scheduler.cpu.steps == 80


def test_a_new_length_is_never_slowed(counting, clock):
    race = trained_in_slow_motion(counting, steps=40)
    race.change(small("gru,rnn", steps=40, length=4))
    assert [run.state.step for run in settle(race)] == [40, 40]


def test_a_model_that_joins_a_paused_race_catches_up_with_it(counting, clock):
    race = trained_in_slow_motion(counting, steps=40)
    race.pause(at=20)
    race.change(small("gru,rnn,lstm", steps=40))
    assert [run.state.step for run in settle(race)] == [20, 20, 20]


def test_a_stored_race_replays_from_its_snapshots_and_trains_again_for_slow_motion(counting, clock):
    first = race_of(counting, steps=40)
    first.train()
    settle(first)
    stored = race_of(counting, steps=40)
    stored.train()
    assert stored.finished and stored.lineup.stops() == [0, 20, 40]
    (early,), (exact,) = stored.lineup.at(20).values(), first.lineup.at(20).values()
    assert np.array_equal(early.state.weights, exact.state.weights) and early.log.losses == exact.log.losses
    watched = race_of(counting, steps=40)
    watched.train(slowly=True)
    wait_until(lambda: watched.lineup.is_trained)
    assert watched.lineup.stops(seconds_ahead=60) == [0, 10, 20, 30, 40]


def test_the_time_left_follows_the_clock_on_a_busy_machine(counting, monkeypatch):
    race = race_of(counting, steps=1000)
    race.train()
    wait_until(lambda: race.lineup.stops()[-1:] >= [10])
    with counting.scheduler._lock:
        (hold,) = race.holds.values()
        step, later = hold.run.state.step, race._stopwatch._since + 100
        monkeypatch.setattr(stopwatch, "time", SimpleNamespace(monotonic=lambda: later))
        assert race.seconds_left == pytest.approx(100 * (1000 - step) / step)
        race.close()
