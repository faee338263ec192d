"""The series task against indexing in plain Python."""

import math
import random
from statistics import fmean, pstdev

import numpy as np
import pytest

from seqlab.config import RunConfig, baseline_of, build_model
from seqlab.probes.writing import forecasts
from seqlab.settings import InputError
from seqlab.tasks import series
from seqlab.training.examples import baselines_of, held_out, training_batch

GAPS = {0, 1, 30, 31, 32, 79, 80, 91, 99}
SPLIT, LENGTH = 80, 5


def noise(gaps=GAPS):
    rng = random.Random(0)
    return [math.nan if time in gaps else rng.gauss(50, 7) for time in range(100)]


def config_of(values, horizon=1, length=LENGTH):
    data = series.series_data(np.array(values), "test", "value")
    return RunConfig("series", "gru", length, width=8, batch_size=2048, options={"horizon": horizon}, data=data)


def present(values):
    return [value for value in values if not math.isnan(value)]


def latest(values, time):
    """The last value known at that time; before there is one, the first."""
    return (present(values[: max(time + 1, 0)]) or present(values)[:1])[-1]


def example(values, time, horizon):
    scale, last = pstdev(present(values[:SPLIT])), latest(values, time - horizon)
    read = range(time - horizon - LENGTH + 1, time - horizon + 1)
    steps = [((latest(values, at) - last) / scale, at < 0 or math.isnan(values[at])) for at in read]
    return [*(number for step in steps for number in step), (values[time] - last) / scale]


@pytest.mark.parametrize("horizon", [1, 4])
def test_examples_are_split_by_time_and_no_gap_is_an_answer(horizon):
    values = noise()
    config = config_of(values, horizon)
    for batch, times in ((training_batch(config, 1), range(2 + horizon, SPLIT)), (held_out(config), range(SPLIT, 100))):
        assert batch.scored[:, -1].all() and not batch.scored[:, :-1].any()
        found = np.unique(np.column_stack([batch.inputs.reshape(len(batch), -1), batch.targets[:, -1]]), axis=0)
        expected = [example(values, time, horizon) for time in times if time not in GAPS]
        np.testing.assert_allclose(found[found[:, -1].argsort()], sorted(expected, key=lambda row: row[-1]), atol=1e-5)
    assert len(held_out(config)) == 17  # each time once


def test_nothing_in_training_depends_on_the_held_out_values():
    values = noise()
    first, second = config_of(values), config_of(values[:SPLIT] + [1000 * value for value in values[SPLIT:]])
    assert first.data.facts["scale"] == second.data.facts["scale"] == pytest.approx(pstdev(present(values[:SPLIT])))
    assert np.array_equal(training_batch(first, 1).inputs, training_batch(second, 1).inputs)
    assert np.array_equal(training_batch(first, 1).targets, training_batch(second, 1).targets)


@pytest.mark.parametrize(("time", "horizon"), [(81, 1), (92, 1), (84, 4), (94, 3)])
def test_no_forecast_depends_on_a_later_value_even_across_a_gap(time, horizon):
    values, cut = noise(), time - horizon + 1
    found = []
    for config in (config_of(values, horizon), config_of(values[:cut] + [v + 99 for v in values[cut:]], horizon)):
        simple = series.baseline_forecasts(config.data, np.array([time]), LENGTH, horizon)
        found.append([*simple.values(), forecasts(config, build_model(config), np.array([time]))])
    assert np.array_equal(*found)


@pytest.mark.parametrize("horizon", [1, 3])
def test_the_three_baselines(horizon):
    rng = random.Random(1)
    pattern = [rng.gauss(0, 5) for _ in range(23)]  # only one multiple of 23 is short enough to be tried
    values = [math.nan if time in (50, 90) else pattern[time % 23] + rng.gauss(0, 0.5) for time in range(100)]
    config, variance = config_of(values, horizon), pstdev(present(values[:SPLIT])) ** 2
    training, testing = ([t for t in part if t not in (50, 90)] for part in (range(horizon, SPLIT), range(SPLIT, 100)))

    def repeating(lag):
        return fmean((values[time] - latest(values, time - lag)) ** 2 for time in testing) / variance

    def design(times):
        rows = np.array([example(values, time, horizon) for time in times])
        return np.column_stack([rows[:, :-3:2], np.ones(len(rows))]), rows[:, -1]

    (inputs, answers), (asked, due) = design(training), design(testing)
    linear = fmean((asked @ np.linalg.solve(inputs.T @ inputs, inputs.T @ answers) - due) ** 2)
    expected = {"last value": repeating(horizon), "seasonal": repeating(23), "linear": linear}
    assert baselines_of(config) == pytest.approx(expected, rel=1e-4)
    assert baseline_of(config) == pytest.approx(expected["last value"], rel=1e-4)


def test_a_straight_line_has_no_season():
    assert list(baselines_of(config_of(range(100)))) == ["last value", "linear"]


def wave(period, count):
    return np.sin(2 * np.pi * np.arange(count) / period)


def test_the_season_is_a_real_one_or_none():
    noise = np.random.default_rng(0).normal(size=3650)
    weather = np.convolve(noise, 0.5 ** np.arange(20))[:3650]
    week = np.where(noise[:280] > 1.5, np.nan, np.resize([0, 0, 0, 1, 3, 8, 6], 280) + noise[280:560])
    for values, horizon, lag in (
        (2 * wave(365.25, 3650) + weather, 1, 365),
        (wave(12, 144) + np.arange(144) / 5 + noise[:144] / 5, 1, 12),
        (week, 1, 7),
        (week, 10, 14),
        (noise, 1, 0),
        (weather, 1, 0),
        (noise.cumsum(), 1, 0),
    ):
        assert series.season_of(config_of(values).data, horizon) == lag


def test_a_right_answer_is_the_true_value_in_the_series_own_units():
    values, times = noise(), np.array([81, 85, 93])
    data = config_of(values).data
    changes = series.windows(data, times, LENGTH, 2).targets[:, -1]
    assert series.in_own_units(data, changes, times, 2) == pytest.approx([values[time] for time in times])


def test_a_change_that_equals_the_unscored_mark_is_still_scored():
    batch = held_out(config_of([4, 6] * 40 + [-94] * 20))
    assert batch.scored[:, -1].all() and batch.targets[:, -1].min() == pytest.approx(-100)


def test_a_horizon_that_leaves_too_little_is_refused():
    with pytest.raises(InputError, match="horizon 75 leaves fewer than 10"):
        held_out(config_of(noise(), 75))
