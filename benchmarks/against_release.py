"""The Race page in turn with another checkout, in a real browser that shares the cores.

    git worktree add ../release 68cac0f
    python -m benchmarks.against_release ../release [--repeats 3]

Each visit has a fresh server with compiled kernels and no runs. Figures are medians, with their ranges.
A picture is a change of the models' steps on the screen. Times are taken inside the page, from the key or the click.
"""

import argparse
import os
import subprocess
import sys
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import median
from time import perf_counter

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.harness import PROJECTOR, ROOT, running_browser, running_server
from benchmarks.race_page import PATIENCE_MS, button, nudge_length
from seqlab.experiments.surroundings import LENGTHS

POLL_MS = 200
# Notes when each picture is painted, and when the race is over with all four panels complete.
WATCH = """() => {
    window.watcher?.disconnect();
    const text = selector => [...document.querySelectorAll(selector)].map(one => one.textContent).join('|');
    const seen = window.seen = {pictures: []}, example = text('.example');
    let steps = text('.legend .step'), hasChanged = false;
    for (const kind of ['pointerup', 'keydown'])
        document.addEventListener(kind, event => seen.start ??= event.timeStamp, {capture: true, once: true});
    const elapsed = () => (performance.now() - seen.start) / 1000;
    const painted = note => requestAnimationFrame(() => setTimeout(() => note(elapsed())));
    window.watcher = new MutationObserver(() => {
        const now = text('.legend .step');
        if (now !== steps && /step [1-9]/.test(now)) painted(time => seen.pictures.push(time));
        hasChanged ||= now !== steps || text('.example') !== example;
        steps = now;
        if (!hasChanged || !/Finished/.test(text('.film .status, [data-testid="stProgress"]'))) return;
        painted(time => seen.finished ??= time);
        const sentences = text('.film .sentence, [class*="st-key-sentence-"]');
        if (!/Measur|this race at step/.test(sentences) && /rings\\)|^(?!.*Untrained, the RNN)/.test(sentences))
            painted(time => seen.complete ??= time);
    });
    watcher.observe(document.body, {childList: true, subtree: true, characterData: true});
}"""


def compile_kernels(root: Path) -> None:
    code = "import seqlab; seqlab.train(seqlab.RunConfig(model='gru', steps=1))"
    subprocess.run([sys.executable, "-c", code], cwd=root, env={**os.environ, "PYTHONPATH": str(root)}, check=True)


def browser_seconds() -> float:
    """CPU time of the browser that this process has started."""
    total = 0.0
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:2]) if "chrom" in process.name().lower() else 0
    return total


def wait_for(page: Page, condition: str) -> None:
    page.wait_for_function(condition, polling=POLL_MS)


def wait_for_rest(page: Page) -> None:
    """Until nothing is being measured, and the curve of other lengths is whole."""
    wait_for(page, "/chance is|reached|fastest/.test(document.body.textContent)")
    wait_for(page, "!/Measuring|lengths are training|So far/.test(document.body.textContent)")
    page.wait_for_timeout(3000)


def race(page: Page, url: str) -> tuple[list[float], float, float]:
    """When each picture came, when it finished, and the browser's CPU seconds."""
    page.goto(url)
    wait_for_rest(page)
    page.evaluate(WATCH)
    train = button(page, "Train").bounding_box()
    assert train
    before = browser_seconds()
    page.mouse.click(train["x"] + 20, train["y"] + 10)
    wait_for(page, "seen.finished")
    return page.evaluate("seen.pictures"), page.evaluate("seen.finished"), browser_seconds() - before


def slide(page: Page, key: str, until: str) -> float:
    page.evaluate(WATCH)
    nudge_length(page, key)
    wait_for(page, until)
    return float(page.evaluate(until))


def drag(page: Page, to: int, until: str) -> float:
    """A click on the slider's track, at this length."""
    track = page.locator(".st-key-length").bounding_box()
    assert track
    page.evaluate(WATCH)
    page.mouse.click(track["x"] + track["width"] * LENGTHS.index(to) / (len(LENGTHS) - 1), track["y"] + 42)
    wait_for(page, until)
    return float(page.evaluate(until))


def visit(browser: Browser, root: Path, seed: int) -> dict[str, float]:
    page, found = browser.new_page(viewport=PROJECTOR), {}
    page.set_default_timeout(2 * PATIENCE_MS)
    launched = perf_counter()
    with running_server(root=root) as server:
        page.goto(server.url, wait_until="commit")
        wait_for(page, "/Train/.test(document.querySelector('.st-key-buttons')?.textContent)")
        found["launch to usable controls (s)"] = perf_counter() - launched
        button(page, "Train").click()
        wait_for(page, "/step [1-9]/.test(document.querySelector('.legend')?.textContent)")
        found["launch to the first curve (s)"] = perf_counter() - launched
        wait_for(page, "/Finished/.test(document.body.textContent)")
        wait_for_rest(page)

        pictures, finished, cpu = race(page, f"{server.url}/?seed={seed}")
        found["default race (s)"] = finished
        found["pictures in it"] = len(pictures)
        found["longest pause in it (s)"] = max(later - earlier for earlier, later in pairwise([0, *pictures]))
        found["browser CPU for a picture (ms)"] = 1000 * cpu / len(pictures)
        wait_for_rest(page)
        if root == ROOT:
            page.evaluate(WATCH)
            before = browser_seconds()
            button(page, "Replay").evaluate("button => button.click()")
            wait_for(page, f"seen.pictures.length >= {len(pictures) - 1}")
            found["the same in a replay (ms)"] = 1000 * (browser_seconds() - before) / len(pictures)
            page.wait_for_timeout(1000)
            found["slider to a length on the curve, until complete (s)"] = slide(page, "ArrowLeft", "seen.complete")
            wait_for_rest(page)
            found["slider to a new length, until it moves (s)"] = drag(page, to=32, until="seen.pictures[0]")
            button(page, "Reset").click()
        full = f"{server.url}/?seed={seed + 100}" + "&pace=full" * (root == ROOT)
        found["default race at full speed (s)"] = race(page, full)[1]
    page.close()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("release", type=Path, nargs="?", help="the folder of the other checkout")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    visits: dict[Path, list[dict[str, float]]] = {root.resolve(): [] for root in (given.release, ROOT) if root}
    for root in visits:
        compile_kernels(root)
    with running_browser() as browser:
        for seed in range(1, given.repeats + 1):
            for root, found in visits.items():
                found.append(visit(browser, root, seed))
    print(f"| Measure | {'The other | ' * (len(visits) - 1)}This one |", "| --- " * (len(visits) + 1) + "|", sep="\n")
    for name in visits[ROOT][0]:
        sides = [[one[name] for one in found if name in one] for found in visits.values()]
        cells = [f"{median(side):.3g} ({min(side):.3g} to {max(side):.3g})" if side else "" for side in sides]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
