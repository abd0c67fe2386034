"""The method of Zhang, Deng, Chen and Li (2016), made online.

Streaming k-means sorts windows of changes into patterns. Each pattern has an HMM, whose number of states
a particle swarm tunes. The forward algorithm picks the pattern of the newest window, and the forecast
is what followed the most similar earlier windows of that pattern.
"""

import math

import numpy as np

from headrace_models.batches import Floats
from headrace_models.jit import kernel
from headrace_models.sensors import hmm
from headrace_models.sensors.messages import MAX_PATTERNS
from headrace_models.sensors.near import LEADS
from headrace_models.sensors.records import Record, clip, record, scramble

WINDOW = 8
_HISTORY = 512
_SIMILAR = 8
_CENTRE_RATE = 0.05
_VARIANCE_FLOOR = 0.05
_PARTICLES, _ROUNDS = 3, 4

LIBRARY = record(
    count="i8",
    centres=("f8", (MAX_PATTERNS, WINDOW)),
    hmms=(hmm.HMM, MAX_PATTERNS),
    trial=hmm.HMM,
    changes=("f4", _HISTORY),  # A ring, in units of the series' scale
    patterns=("i1", _HISTORY),  # Of the window that ends at each change
    change=("f8", LEADS),  # The forecast
    advice=("f8", LEADS),  # A ring of how far its last step was from the regression's
    share="f8",  # Its weight against the regression
)


@kernel
def cluster(centres: Floats, window: Floats, rate: float) -> int:
    """Streaming k-means: move the nearest centre towards a window by `rate`, and return its index."""
    nearest, least = 0, math.inf
    for pattern in range(len(centres)):
        distance = 0.0
        for index in range(len(window)):
            distance += (window[index] - centres[pattern, index]) ** 2
        if distance < least:
            nearest, least = pattern, distance
    for index in range(len(window)):
        centres[nearest, index] += rate * (window[index] - centres[nearest, index])
    return nearest


@kernel
def _window(library: Record, end: int) -> Floats:
    window = np.empty(WINDOW)
    for index in range(WINDOW):
        window[index] = library.changes[(end - WINDOW + 1 + index) % _HISTORY]
    return window


@kernel
def fit(library: Record, model: Record, pattern: int, states: int) -> float:
    """Train a new HMM on a pattern's recent windows. Returns their test-then-train log likelihood."""
    hmm.reset(model, states, -2.0, 2.0)
    beliefs, total, seen = np.empty((WINDOW, hmm.MAX_STATES)), 0.0, 0
    for end in range(library.count - _HISTORY + WINDOW, library.count, WINDOW):
        if library.patterns[end % _HISTORY] == pattern:
            window = _window(library, end)
            total += hmm.forward(model, window, beliefs)
            seen += 1
            hmm.em_step(model, window, 1 / (seen + 1), _VARIANCE_FLOOR)
    return total


@kernel
def tune(library: Record, pattern: int) -> int:
    """The number of states that a particle swarm finds best. No number is fitted twice.

    velocity = 0.6 velocity + 1.5 r1 (own best - position) + 1.5 r2 (swarm's best - position), within ±1
    """
    fitness = np.full(hmm.MAX_STATES + 1, -math.inf)
    position, velocity, own_best = np.empty(_PARTICLES), np.zeros(_PARTICLES), np.zeros(_PARTICLES, np.int64)
    best, draw = 0, library.count * 64
    for particle in range(_PARTICLES):
        position[particle] = 0.5 + hmm.MAX_STATES * (particle + scramble(draw + particle)) / _PARTICLES
    for _ in range(_ROUNDS):
        for particle in range(_PARTICLES):
            states = min(max(round(position[particle]), 1), hmm.MAX_STATES)
            if fitness[states] == -math.inf:
                fitness[states] = fit(library, library.trial, pattern, states)
            if fitness[states] > fitness[own_best[particle]]:
                own_best[particle] = states
            if fitness[states] > fitness[best]:
                best = states
            draw += _PARTICLES
            pull = scramble(draw) * (own_best[particle] - position[particle])
            pull += scramble(draw + 1) * (best - position[particle])
            velocity[particle] = clip(0.6 * velocity[particle] + 1.5 * pull, 1.0)
            position[particle] += velocity[particle]
    return best


@kernel
def _recall(library: Record, window: Floats, pattern: int) -> None:
    """Forecast the mean of what followed the nearest windows of a pattern."""
    distances, ends = np.full(_SIMILAR, math.inf), np.zeros(_SIMILAR, np.int64)
    for end in range(max(WINDOW, library.count - _HISTORY + WINDOW), library.count - LEADS + 1):
        if library.patterns[end % _HISTORY] == pattern:
            distance = 0.0
            for index in range(WINDOW):
                distance += (window[index] - library.changes[(end - WINDOW + 1 + index) % _HISTORY]) ** 2
            worst = distances.argmax()
            if distance < distances[worst]:
                distances[worst], ends[worst] = distance, end
    total = 0.0
    for lead in range(LEADS):
        for similar in ends:
            if similar:
                total += library.changes[(similar + lead + 1) % _HISTORY] / _SIMILAR
        library.change[lead] = total


@kernel
def take(library: Record, patterns: int, change: float) -> None:
    """Learn from a change, in units of the series' scale, and forecast the next four."""
    if not library.count:
        for pattern in range(patterns):
            hmm.reset(library.hmms[pattern], 2, -2.0, 2.0)
    library.count += 1
    library.changes[library.count % _HISTORY] = clip(change, 20.0)
    window = _window(library, library.count)
    beliefs, likeliest, most = np.empty((WINDOW, hmm.MAX_STATES)), 0, -math.inf
    for pattern in range(patterns):
        likelihood = hmm.forward(library.hmms[pattern], window, beliefs)
        if likelihood > most:
            likeliest, most = pattern, likelihood
    library.patterns[library.count % _HISTORY] = likeliest
    _recall(library, window, likeliest)
    nearest = cluster(library.centres[:patterns], window, _CENTRE_RATE)
    hmm.em_step(library.hmms[nearest], window, _CENTRE_RATE, _VARIANCE_FLOOR)
    if library.count % _HISTORY == 0:
        pattern = library.count // _HISTORY % patterns
        states = tune(library, pattern)
        if states != library.hmms[pattern].states:
            fit(library, library.hmms[pattern], pattern, states)


@kernel
def advise(library: Record, series: Record, new: Record, old: Record) -> None:
    """Mix the library's forecast into the regression's, by a share that follows the gradient of the error."""
    ring = series.count % LEADS
    if series.run >= LEADS:
        error = (series.total - old.total - old.raw[LEADS - 1]) / series.scale
        slope = np.sign(error) * clip(library.advice[ring], 3.0)
        library.share = min(max(library.share + 0.002 * slope, 0.0), 1.0)
    library.advice[ring] = library.change[LEADS - 1] - new.raw[LEADS - 1] / series.scale
    for lead in range(LEADS):
        new.raw[lead] += library.share * (library.change[lead] * series.scale - new.raw[lead])
