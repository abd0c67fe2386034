"""Candidates among the places that a user knows, with the features of habit."""

import numpy as np

from headrace_models.jit import inline, kernel
from headrace_models.places.features import RETURN_ROW, describe_places, log
from headrace_models.places.tables import (
    NONE,
    TRAIL,
    City,
    Record,
    Records,
    Scratch,
    Situation,
    Slots,
    is_weekend,
    squared_metres,
)

_DAY_MINUTES = 1440


@inline
def _bell(distance: float) -> float:
    """1 at no distance and 1/4 at 1. It is cheaper than a Gaussian, and has longer tails."""
    return 1 / (1 + distance * distance) ** 2


@kernel
def _add_trail(rows: Records, row_of: Slots, user: Record, situation: Situation) -> None:
    """Each past check-in votes for its venue by how like the present its situation was."""
    length, minute, here, gap = min(user.steps, TRAIL), situation.minute, situation.here, situation.gap / 60
    back = 1 + (user.trail[(user.steps - 1) % TRAIL] == here)
    came_from = user.trail[(user.steps - back) % TRAIL] if length >= back else NONE
    last = second_last = np.int32(NONE)
    last_minute, left_here, times_here = 0, -np.inf, 0.0
    for step in range(user.steps - length, user.steps):
        venue, then = user.trail[step % TRAIL], user.minutes[step % TRAIL]
        if venue == NONE:
            continue
        age, took = max(minute - then, 0), max(then - last_minute, 0)
        days, apart = age / _DAY_MINUTES, abs((age + 720) % _DAY_MINUTES - 720)
        weight = 1 / (1 + days / 20)
        if row_of[venue]:
            row, hours = rows[row_of[venue] - 1], weight * _bell(apart / 180)
            same_gap = weight * _bell(3 * (took - gap) / (took + gap + 10))
            row.month += _bell(days / 40)
            row.week += _bell(days / 7)
            row.today += age < 720
            row.same_minutes += weight * _bell(apart / 40)
            row.same_hours += hours
            row.same_kind_of_day += hours * (is_weekend(then) == is_weekend(minute))
            row.same_weekday += hours * ((age + 720) // _DAY_MINUTES % 7 == 0 and days > 1)
            row.same_gap += same_gap
            row.soon_after_here += weight * _bell((then - left_here) / 360)
            if last == here != NONE:
                row.after_here += weight
                row.after_here_now += hours
                row.after_same_gap += same_gap
                row.after_same_two += weight * (second_last == came_from)
        if venue == here:
            left_here, times_here = then, times_here + weight
            if last != NONE and row_of[last] and took < _DAY_MINUTES:
                rows[row_of[last] - 1].before_here += weight
        second_last, last, last_minute = last, venue, then
    for row in rows:
        row.times_here = log(1 + times_here)


@inline
def _damped(votes: float) -> float:
    return log(1 + 8 * votes) / 2 if votes else 0.0


@kernel
def return_candidates(city: City, scratch: Scratch, situation: Situation, most: int) -> tuple[Slots, Records]:
    """The user's latest `most` places within the radius, but for disliked ones.

    One more row of features stands for going somewhere new.
    """
    venues, ties, row_of, user = city.venues, city.ties, scratch.venues, city.users[situation.user]
    slots, rows = np.empty(min(most, user.ties), np.int32), np.zeros(min(most, user.ties) + 1, RETURN_ROW)
    size, at = 0, user.first_tie
    while at != NONE and size < len(slots):
        tie, row = ties[at], rows[size]
        near = squared_metres(venues[tie.venue], situation) <= situation.radius**2
        if near and tie.venue != situation.here and not tie.verdict < 0:
            slots[size] = tie.venue
            row.visits = log(tie.visits)
            row.lately = -log((max(situation.minute - tie.minute, 0) + 120) / (7 * _DAY_MINUTES)) / 2
            row.order = -log((1 + size) / 8)
            size += 1
            row_of[tie.venue] = size
        at = tie.next
    slots, rows = slots[:size], rows[: size + 1]
    _add_trail(rows, row_of, user, situation)
    describe_places(rows, slots, city, situation)
    for i in range(size):
        row, row_of[slots[i]] = rows[i], 0
        row.month, row.week, row.today = _damped(row.month), _damped(row.week), _damped(row.today)
        row.same_minutes, row.same_hours = _damped(row.same_minutes), _damped(row.same_hours)
        row.same_kind_of_day, row.same_weekday = _damped(row.same_kind_of_day), _damped(row.same_weekday)
        row.after_here, row.after_here_now = _damped(row.after_here), _damped(row.after_here_now)
        row.after_same_gap, row.after_same_two = _damped(row.after_same_gap), _damped(row.after_same_two)
        row.soon_after_here, row.before_here = _damped(row.soon_after_here), _damped(row.before_here)
        row.same_gap = _damped(row.same_gap)
    rows[size].somewhere_new, rows[size].novelty = 2, log(0.02 + user.novelty)
    rows[size].gap = rows[0].gap
    return slots, rows
