"""A hidden Markov model with Gaussian emissions, learnt by stepwise online EM."""

import math

import numpy as np

from headrace_models.batches import Floats
from headrace_models.jit import kernel
from headrace_models.sensors.records import Record, record

MAX_STATES = 4

HMM = record(
    states="i8",
    start=("f8", MAX_STATES),
    moves=("f8", (MAX_STATES, MAX_STATES)),
    mean=("f8", MAX_STATES),
    variance=("f8", MAX_STATES),
    visits=("f8", MAX_STATES),  # Running expected counts, which weigh the parameters against a new window
    departures=("f8", MAX_STATES),
)


@kernel
def reset(hmm: Record, states: int, low: float, high: float) -> None:
    """Start with lasting states whose means are spread evenly between `low` and `high`."""
    hmm.states = states
    width = (high - low) / states
    for state in range(states):
        hmm.start[state] = 1 / states
        hmm.mean[state], hmm.variance[state] = low + (state + 0.5) * width, width * width / 2
        hmm.visits[state] = hmm.departures[state] = 4.0
        for to in range(states):
            hmm.moves[state, to] = 0.1 / states + 0.9 * (state == to)


@kernel
def _density(hmm: Record, state: int, value: float) -> float:
    variance = hmm.variance[state]
    exponent = max(-0.5 * (value - hmm.mean[state]) ** 2 / variance, -200.0)
    return math.exp(exponent) / math.sqrt(2 * math.pi * variance)


@kernel
def forward_step(hmm: Record, belief: Floats, value: float, predicted: Floats) -> float:
    """One step of the forward algorithm. Returns p(value | earlier values).

    `belief` becomes p(state | values so far). `predicted` goes from p(state | earlier values) to the
    same for the next value.
    """
    total = 0.0
    for state in range(hmm.states):
        belief[state] = predicted[state] * _density(hmm, state, value)
        total += belief[state]
        predicted[state] = 0.0
    for state in range(hmm.states):
        belief[state] /= total
        for to in range(hmm.states):
            predicted[to] += belief[state] * hmm.moves[state, to]
    return total


@kernel
def forward(hmm: Record, values: Floats, beliefs: Floats) -> float:
    """The log likelihood of a sequence. Each row of `beliefs` gets p(state | values so far)."""
    predicted, log_likelihood = np.empty(MAX_STATES), 0.0
    for state in range(hmm.states):
        predicted[state] = hmm.start[state]
    for index in range(len(values)):
        log_likelihood += math.log(forward_step(hmm, beliefs[index], values[index], predicted))
    return log_likelihood


@kernel
def _smooth(hmm: Record, beliefs: Floats, moves: Floats) -> None:
    """Turn `beliefs` into p(state | all values), backwards, and add the expected moves to `moves`.

    p(i at t, j at t+1) = belief[t, i] A[i, j] smoothed[t+1, j] / sum over k of belief[t, k] A[k, j]
    """
    ratio = np.empty(MAX_STATES)
    for index in range(len(beliefs) - 2, -1, -1):
        for to in range(hmm.states):
            predicted = 1e-300
            for state in range(hmm.states):
                predicted += beliefs[index, state] * hmm.moves[state, to]
            ratio[to] = beliefs[index + 1, to] / predicted
        for state in range(hmm.states):
            total = 0.0
            for to in range(hmm.states):
                move = beliefs[index, state] * hmm.moves[state, to] * ratio[to]
                moves[state, to] += move
                total += move
            beliefs[index, state] = total


@kernel
def em_step(hmm: Record, values: Floats, rate: float, prior: float) -> None:
    """Move the expected counts towards those of one window by `rate`, and take their best parameters.

    With `rate` 1 and `prior` 0 it is one iteration of Baum-Welch. `prior` is the least variance, and
    a pseudo-count that keeps every state reachable.
    """
    beliefs, moves = np.empty((len(values), MAX_STATES)), np.zeros((MAX_STATES, MAX_STATES))
    forward(hmm, values, beliefs)
    _smooth(hmm, beliefs, moves)
    for state in range(hmm.states):
        kept, mean = (1 - rate) * hmm.visits[state] + rate * prior, hmm.mean[state]
        visits, total, squares = kept, kept * mean, kept * (hmm.variance[state] + mean * mean)
        for index in range(len(values)):
            weight = rate * beliefs[index, state]
            visits += weight
            total += weight * values[index]
            squares += weight * values[index] ** 2
        hmm.visits[state], hmm.mean[state] = visits, total / visits
        hmm.variance[state] = max(squares / visits - (total / visits) ** 2, prior)
        hmm.start[state] += rate * ((beliefs[0, state] + prior) / (1 + prior * hmm.states) - hmm.start[state])
        departures = 0.0
        for to in range(hmm.states):
            old = (1 - rate) * hmm.departures[state] * hmm.moves[state, to]
            moves[state, to] = old + rate * (moves[state, to] + prior)
            departures += moves[state, to]
        hmm.departures[state] = departures
        for to in range(hmm.states):
            hmm.moves[state, to] = moves[state, to] / departures
