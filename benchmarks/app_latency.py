"""How long a teacher waits, measured in a real browser on fresh servers.

    python -m benchmarks.app_latency [--repeats 3]

The browser shares the machine with the app, as it does on a teacher's laptop.
"""

import argparse
import os
import signal
from statistics import median
from time import perf_counter

import psutil
from playwright.sync_api import Browser, Page

from benchmarks.harness import PROJECTOR, running_browser, running_server
from benchmarks.race_page import button, open_race, panel, wait_for_status, wait_for_steps

# Timed inside the page, so that the driver's own delays do not count.
TIME_A_CLICK = """async ([label, selector, words]) => {
    const target = [...document.querySelectorAll('button')].find(b => b.offsetParent && b.innerText.endsWith(label));
    const started = performance.now();
    target.click();
    while (![...document.querySelectorAll(selector)].some(found => found.textContent.includes(words)))
        await new Promise(resolve => setTimeout(resolve, 5));
    return (performance.now() - started) / 1000;
}"""
FIRST_SEED = 4 * 6  # dots, for four models at six distances
STATUS = ".film .status"


def time_click(page: Page, label: str, selector: str, words: str = "") -> float:
    return float(page.evaluate(TIME_A_CLICK, [label, selector, words]))


def one_visit(browser: Browser) -> dict[str, float]:
    page, found = browser.new_page(viewport=PROJECTOR), {}
    with running_server() as server:
        open_race(page, f"{server.url}/?seed=2&steps=20000")
        button(page, "Train").click()
        wait_for_steps(page, 10)
        answers: dict[str, list[float]] = {"a view switch": [], "Pause": []}
        for _ in range(5):
            for label, words in (("Size of each update", "How large"), ("Untrained", "Do gradients")):
                panel(page, "gradient").locator("summary").click()
                page.wait_for_timeout(700)
                answers["a view switch"].append(time_click(page, label, ".film h5", words))
            page.wait_for_timeout(700)
            answers["Pause"].append(time_click(page, "Pause", STATUS, "Paused"))
            button(page, "Train").click()
        for control, times in answers.items():
            found[f"{control} while training, median (s)"] = median(times)
            found[f"{control} while training, slowest (s)"] = max(times)
        processes = [psutil.Process(server.process.pid), *server.descendants()]
        found["app and workers, resident (GB)"] = sum(process.memory_info().rss for process in processes) / 1e9

        button(page, "Reset").click()
        pressed = perf_counter()
        page.goto(f"{server.url}/distance")
        page.wait_for_function(
            f"document.querySelectorAll('.st-key-sweep .mark-symbol path[opacity=\"1\"]').length >= {FIRST_SEED}",
            polling=200,
        )
        found["default sweep, first seed (s)"] = perf_counter() - pressed
        page.get_by_test_id("stProgress").get_by_text("Finished").wait_for(timeout=300_000)
        found["default sweep, complete (s)"] = perf_counter() - pressed

        if os.name != "nt":  # Windows sends Ctrl-C to a whole console
            open_race(page, f"{server.url}/?task=recall&length=4096&models=transformer,encoder")
            button(page, "Train").click()
            wait_for_status(page, "Training")
            page.wait_for_timeout(3000)
            pressed = perf_counter()
            server.process.send_signal(signal.SIGINT)
            server.process.wait(60)
            found["Ctrl-C during long slices (s)"] = perf_counter() - pressed
    page.close()
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--repeats", type=int, default=3)
    with running_browser() as browser:
        visits = [one_visit(browser) for _ in range(parser.parse_args().repeats)]
    for name in visits[0]:
        values = [visit[name] for visit in visits]
        print(f"{name:<46}{median(values):6.2f}   ({min(values):.2f} to {max(values):.2f})")


if __name__ == "__main__":
    main()
