"""Sharing one server: turns, limits, and that nobody's action harms another view."""

import numpy as np
import pytest

import seqlab
from seqlab.experiments.experiment import Experiment
from seqlab.experiments.lab import Lab, untrained
from seqlab.experiments.race import Race
from seqlab.probes.snapshots import gradients
from seqlab.runs import presence
from seqlab.runs import server as servers
from seqlab.runs.grid import Grid
from seqlab.runs.job import Call
from seqlab.runs.setups import Entrant
from seqlab.settings import InputError
from seqlab.training.state import flat_weights
from tests.servers import RecordingWorkers, race_of, small
from tests.waiting import settle, wait_until


@pytest.fixture
def school(counting):
    counting.classroom.open("http://127.0.0.1:1")
    return counting


@pytest.fixture
def workers(school):
    return school.scheduler.cpu


def visitors(school, count):
    return [school.classroom.visitor_for(None) for _ in range(count)]


def state_of(race):
    (run,) = race.runs.values()
    return run.state


def test_visitors_take_turns_however_much_each_asks_and_the_presenter_goes_first(school, workers):
    greedy, modest, presenter = visitors(school, 3)
    presenter.presenter = True
    asked = [("g", greedy)] * 10 + [("m", modest)] * 2 + [("p", presenter)] * 10
    calls = [Call(Lab(school, visitor), str, (name,)) for name, visitor in asked]
    with school.scheduler._lock:
        for call in calls:
            school.scheduler.add(call)
        assert [school.scheduler.place_in_queue(one)[1] for one in (greedy, presenter)] == [3, 3]
    wait_until(lambda: all(call.done for call in calls))
    assert "".join(name for (name,) in workers.calls) == "gpppppppmpppgmgggggggg"


def test_identical_runs_are_computed_once_and_one_pause_or_reset_holds_up_no_one(school, workers):
    pausing, resetting, *others = (race_of(school, steps=200) for _ in range(5))
    with school.scheduler._lock:
        for race in (pausing, resetting, *others):
            race.train()
    assert school.scheduler.wait_until(lambda: state_of(pausing).step >= 5 and not pausing.pause(), 60)
    resetting.reset()
    paused_at = state_of(pausing).step
    wait_until(lambda: all(race.finished for race in others) and not resetting.busy and not pausing.busy)
    assert (state_of(pausing).step, state_of(resetting).step) == (paused_at, 0) and paused_at < 200
    assert workers.steps == 200
    expected = flat_weights(seqlab.train(small(steps=200).config(Entrant("gru"))).model)
    assert all(np.array_equal(state_of(race).weights, expected) for race in others)


def test_an_earlier_result_is_labelled_and_can_be_rerun(school, workers):
    first, second = race_of(school), race_of(school)
    for race in (first, second):
        race.train()
        settle(race)
    assert (first.reused, second.reused, workers.steps) == (False, True, 20)
    second.rerun()
    settle(second)
    assert not second.reused and second.finished and workers.steps == 40


@pytest.mark.parametrize("in_class", [True, False])
def test_the_race_of_a_closed_tab_waits_for_its_return(counting, monkeypatch, in_class):
    monkeypatch.setattr(presence, "GRACE_SECONDS", 0.01)
    if in_class:
        counting.classroom.open("http://127.0.0.1:1")
    leaving, staying = race_of(counting), race_of(counting, seed=1)
    leaving.seen_by("tab", lambda: False)
    wait_until(lambda: leaving.away)
    leaving.train()
    staying.train()
    settle(staying)
    assert state_of(leaving).step == 0
    leaving.seen_by("another tab", lambda: True)
    wait_until(lambda: leaving.finished)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"length": 257}, "length may be at most 256"),
        ({"steps": 5001}, "steps may be at most 5,000"),
        ({"width": 256, "layers": 16}, "too large"),
        ({"length": 256, "batch_size": 128, "width": 128}, "may use 256"),
    ],
)
def test_a_students_oversized_request_changes_nothing(school, values, words):
    race = race_of(school)
    with pytest.raises(InputError, match=words):
        race.change(small(**values))
    assert race.setup == small()
    with pytest.raises(InputError, match=words):
        Lab(school, race.visitor).run(Grid(small(**values)))


def test_the_presenter_has_no_limits_and_may_take_timings(school):
    student, presenter = visitors(school, 2)
    presenter.presenter = True
    assert race_of(school, presenter, steps=9000).runs
    assert Lab(school, presenter).alone(abs, -1) == 1
    with pytest.raises(InputError, match="only the presenter"):
        Lab(school, student).alone(abs, -1)
    secret = school.classroom.open("http://127.0.0.1:1")
    assert school.classroom.is_presenters_secret(secret) and not school.classroom.is_presenters_secret("sécret")


def test_a_race_is_one_browsers_and_opened_links_never_push_out_a_trained_one(school, monkeypatch):
    monkeypatch.setattr(servers, "MOST_VIEWS", 6)
    calm, restless = visitors(school, 2)
    kept, trained = race_of(school, calm), race_of(school, restless)
    trained.train()
    tabs = [Race(school, restless) for _ in range(20)]
    for race in (kept, trained, *tabs):
        school.add(race.id, race)
    assert school.find(Race, calm, kept.id) is kept and school.find(Race, restless, kept.id) is None
    assert school.find(Race, restless, trained.id) is trained
    assert [tab for tab in tabs if school.find(Race, restless, tab.id)] == tabs[-4:]


def test_beyond_the_memory_limit_the_presenters_race_goes_last(school, monkeypatch):
    races = [race_of(school, seed=seed) for seed in range(3)]
    races[0].visitor.presenter = True
    for race in races:
        race.train()
        settle(race)
        school.add(race.id, race)
    monkeypatch.setattr(servers, "MOST_BYTES", 1.5 * sum({id(run.state): run.bytes_kept for run in race.kept}.values()))
    school.add("new", Race(school))
    assert [bool(school.find(Race, race.visitor, race.id)) for race in races] == [True, False, False]


def test_stopping_a_shared_sweep_keeps_the_stoppers_points_and_the_others_runs(school, workers):
    grid = Grid(small(steps=30), lengths=(2, 3, 4, 5, 6))
    stopping, going = (Experiment(school, visitor, lambda lab: lab.follow(grid)) for visitor in visitors(school, 2))
    assert school.scheduler.wait_until(lambda: stopping.finished and not stopping.close(), 60)
    wait_until(lambda: not stopping.running and not going.running)
    assert going.complete and not stopping.complete and 0 < len(stopping.found[-1].cells) < 5
    assert workers.steps == 5 * 30


def test_a_refused_timing_leaves_the_students_sweep_running(school):
    (student,) = visitors(school, 1)
    with school.scheduler._lock:
        sweep = school.add("sweep", Experiment(school, student, lambda lab: lab.follow(Grid(small()))))
        timing = school.add("timing", Experiment(school, student, lambda lab: [lab.alone(abs, -1)]))
        wait_until(lambda: not timing.running)
    wait_until(lambda: not sweep.running)
    assert "only the presenter" in timing.problem and sweep.complete


def test_visitors_share_a_probe(school, workers):
    subjects = untrained(Grid(small()).configs)
    first, second = (Lab(school, visitor).ask(gradients, subjects) for visitor in visitors(school, 2))
    assert first == second and len(first) == len(workers.calls) == 1


def test_a_cluster_gets_the_slices_but_no_timing(school, workers):
    school.scheduler.cluster = RecordingWorkers(2)
    race = race_of(school)
    race.train()
    settle(race)
    assert Lab(school).alone(abs, -1) == 1
    assert workers.calls == [(-1,)] and school.scheduler.cluster.steps == 20


def test_a_students_older_experiments_make_way_and_her_races_stay(school):
    student, other = visitors(school, 2)
    race = school.add("race", Race(school, student))
    for visitor in (other, student):
        for number in range(9):
            school.add(number, Experiment(school, visitor, lambda lab: ()))
    for visitor in (other, student):
        assert [number for number in range(9) if school.find(Experiment, visitor, number)] == [3, 4, 5, 6, 7, 8]
    assert school.find(Race, student, "race") is race
