"""Alert rules. A sensor's status under a rule is UNWATCHED, QUIET, or the calm readings until it clears."""

from headrace_models.jit import kernel
from headrace_models.sensors.fan import chance_above
from headrace_models.sensors.records import Record
from headrace_models.sensors.work import CLEARED, RAISED, note

UNWATCHED, QUIET = -1, 0
_CALM = 1 / 3  # Of the probability that raises


@kernel
def check(work: Record, index: int, status: int, time: float) -> int:
    """Hold the forecast in `work` against a rule, and return the new status.

    The chance is that of the likeliest step within the rule's reach.
    """
    rule, chance = work.rules[index], 0.0
    for lead in range(rule.within):
        median, half_width = work.values[lead], work.half_widths[lead]
        above = chance_above(rule.above, median, half_width, work.grid)
        chance = max(chance, above + chance_above(-rule.below, -median, half_width, work.grid))
    chance = min(round(1000 * chance) / 1000, 1.0)
    if status == QUIET:
        new_status = rule.clear_after if chance >= rule.probability else QUIET
    else:
        new_status = status - 1 if chance < _CALM * rule.probability else rule.clear_after
    if (status == QUIET) != (new_status == QUIET):
        alert = note(work, time)
        alert.kind, alert.which, alert.value = RAISED if status == QUIET else CLEARED, index, chance
    return int(new_status)
