"""The limits that settings put on records, and what is said of a record past one."""

import math
from bisect import bisect_right

from headrace_models.colocation.arrivals import Rules, Stop
from headrace_models.colocation.counts import key_bits
from headrace_models.colocation.messages import ColocationSettings


def rules_of(settings: ColocationSettings) -> Rules:
    def combinations(categories: int) -> int:
        return sum(math.comb(categories, size) for size in range(2, settings.max_size + 1))

    limit = settings.max_combinations
    return Rules(
        window=float(settings.window),
        step=float(settings.step),
        instances=settings.max_instances,
        categories=2 ** key_bits(settings.max_size) - 1,
        patterns=settings.max_patterns,
        neighbours=settings.max_neighbours,
        close_categories=bisect_right(range(limit + 2), limit, key=combinations) - 1,
    )


def reasons_of(settings: ColocationSettings, rules: Rules) -> dict[int, str]:
    return {
        Stop.LATE: "late: a whole window behind the newest record; raise window",
        Stop.INSTANCES: f"limit: {rules.instances:,} instances are alive; raise max_instances",
        Stop.CATEGORIES: f"limit: {rules.categories:,} categories are alive; lower window or max_size",
        Stop.PATTERNS: f"limit: {rules.patterns:,} patterns are counted; raise max_patterns",
        Stop.NEIGHBOURS: (
            f"limit: {rules.neighbours:,} other places are within {settings.distance:g} m;"
            " raise max_neighbours or lower distance"
        ),
        Stop.COMBINATIONS: (
            f"limit: more than {rules.close_categories} categories within {settings.distance / 2:g} m would"
            f" form over {settings.max_combinations:,} patterns; raise max_combinations or lower max_size"
        ),
    }
