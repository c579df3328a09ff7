"""Takes turns between contestants, so that a noisy machine treats them alike."""

import math
import time
from statistics import median


def take_turns(contestants, rounds):
    """The median of each one's measurements."""
    figures = {name: [] for name in contestants}
    for _ in range(rounds):
        for name, measure in contestants.items():
            figures[name].append(measure())
    return {name: median(values) for name, values in figures.items()}


def race(contestants, rounds=3):
    """Each one's median seconds, and its answer."""
    answers = {}

    def timer(name):
        def measure():
            time.sleep(0.3)  # BLAS threads spin for a while after the last contestant's work.
            start = time.perf_counter()
            answers[name] = contestants[name]()
            return time.perf_counter() - start

        return measure

    return take_turns({name: timer(name) for name in contestants}, rounds), answers


def line(work, ours, peer, theirs, unit, at_least=None, at_most=None):
    """A row of the table. `at_least` is for how many times better; `at_most` for times as much."""
    ratio = ours / theirs if at_most or unit == "req/s" else theirs / ours
    at_most = None if at_most == math.inf else at_most
    target = f"≥ {at_least} ×" if at_least else f"≤ {at_most} ×" if at_most else ""
    met = ratio >= at_least if at_least else ratio <= at_most if at_most else None
    figures = [
        f"{value:,.0f} {unit}" if value >= 100 else f"{value:.3g} {unit}"
        for value in (ours, theirs)
    ]
    verdict = {True: "yes", False: "**no**", None: ""}[met if met is None else bool(met)]
    return (
        f"| {work} | {figures[0]} | {peer}: {figures[1]} | {ratio:,.2f} × | {target} | {verdict} |"
    )


def against_the_fastest(work, seconds, at_least):
    peers = {name: time for name, time in seconds.items() if name != "Lineal"}
    fastest = min(peers, key=peers.get)
    return line(work, seconds["Lineal"], fastest, peers[fastest], "s", at_least)
