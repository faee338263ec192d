"""Run the lessons' experiments on several seeds, and count how often each expected effect appears.

python -m benchmarks.check_lessons [--seeds 10] [--first-seed 0] [--only NAME]

Exit status: 0 if each effect appears on nine seeds in ten, 1 if one does not, 2 if a file is broken or a name unknown.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from seqlab.experiments.lab import Failed, Lab
from seqlab.experiments.lessons import kinds
from seqlab.experiments.lessons.kinds import Plan
from seqlab.experiments.lessons.lesson import Effect
from seqlab.experiments.lessons.reading import read_lessons
from seqlab.experiments.records import origin_here
from seqlab.runs.grid import Grid
from seqlab.runs.setups import Setup
from seqlab.settings import InputError


@dataclass(frozen=True)
class Trial:
    seed: int
    miss: str  # what happened instead, or '' if the effect appeared
    cpu_seconds: float
    wait_seconds: float


def try_part(plan: Plan, effect: Effect, seed: int) -> Trial:
    cpu, clock = cpu_seconds(), time.perf_counter()
    try:
        numbers = next(kinds.run(Lab(fresh=True), plan.with_seed(seed)))
        miss = "" if effect.holds(numbers) else effect.explanation(numbers)
    except (Failed, InputError) as error:
        miss = str(error)
    return Trial(seed, miss, cpu_seconds() - cpu, time.perf_counter() - clock)


def cpu_seconds() -> float:
    """Of this process and its workers."""
    total = time.process_time()
    for worker in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(worker.cpu_times()[:2])
    return total


def start_workers() -> None:
    """The app does this while the reader is still reading, so it is no part of a part's time."""
    Lab(fresh=True).run(Grid(Setup().with_value("steps", 1)))


def is_enough(appeared: int, seeds: int) -> bool:
    return 10 * appeared >= 9 * seeds


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seeds", type=int, default=10, help="how many")
    parser.add_argument("--first-seed", type=int, default=0, help="design a lesson on other seeds than you check it on")
    parser.add_argument("--only", metavar="NAME", help="a lesson's file name, without .toml")
    given = parser.parse_args(arguments)
    if given.seeds < 1 or given.first_seed < 0:
        parser.error("--seeds must be at least 1, and --first-seed at least 0.")
    lessons, problems = read_lessons()
    if given.only is not None:
        if given.only not in lessons:
            parser.error(
                " ".join([*problems, f"There is no lesson {given.only!r}. Choose from: {', '.join(lessons)}."])
            )
        lessons, problems = {given.only: lessons[given.only]}, []
    for problem in problems:
        print(problem, file=sys.stderr)

    seeds, passed = range(given.first_seed, given.first_seed + given.seeds), True
    print(f"Seeds {seeds[0]} to {seeds[-1]} on {origin_here().hardware}\n")
    print(
        "| Lesson | Part | Effect appears | CPU seconds, median | Longest wait, seconds |", "| --- " * 5 + "|", sep="\n"
    )
    start_workers()
    for lesson in lessons.values():
        for number, part in enumerate(lesson.parts, 1):
            if not (part.plan and part.effect):
                continue
            trials = [try_part(part.plan, part.effect, seed) for seed in seeds]
            appeared = sum(not trial.miss for trial in trials)
            passed &= is_enough(appeared, len(seeds))
            cpu, wait = statistics.median(t.cpu_seconds for t in trials), max(t.wait_seconds for t in trials)
            count = f"{appeared} of {len(seeds)}{'' if is_enough(appeared, len(seeds)) else ': too few'}"
            print(f"| `{lesson.name}` | {number}. {part.title} | {count} | {cpu:.1f} | {wait:.1f} |", flush=True)
            for trial in trials:
                if trial.miss:
                    print(f"{lesson.name}, part {number}, seed {trial.seed}: {trial.miss}", file=sys.stderr)
    return 2 if problems else 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
