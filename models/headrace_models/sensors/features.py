"""What the next four steps are regressed on."""

import numpy as np

from headrace_models.jit import kernel
from headrace_models.sensors.profiles import below_usual, day_bin, week_bin
from headrace_models.sensors.records import Array, Record, clip

FEATURES = 32
LARGEST_FEATURE = 1000.0


@kernel
def describe(series: Record, profiles: Record, out: Array) -> None:
    """Every feature is a change in the sensor's `unit`, so its scale and offset do not matter."""
    changes, above, usual = series.changes, series.above_mean, profiles.usual
    first, second = day_bin(profiles, 1), day_bin(profiles, 2)
    third, fourth = day_bin(profiles, 3), day_bin(profiles, 4)
    swing = 1 / (series.power[0] + 0.05)
    # How strongly today follows the daily profile: a cloudy day has a weak one.
    strength = min(max(profiles.agreement / (profiles.power + 0.1 * series.scale**2), -1.0), 3.0)
    features = (
        changes[0],
        changes[1],
        changes[2],
        changes[3],
        abs(changes[0]),
        series.scale,
        changes[0] * series.lately / (series.lately + series.scale),
        series.lately + 0.1 * series.scale,
        0.4 * above[0],
        0.2 * above[1],
        0.1 * above[2],
        swing * series.echo[0] * changes[0],
        swing * series.echo[1] * changes[0],
        swing * series.echo[1] * changes[1],
        series.echo[2] / (series.power[1] + 0.05) * above[0],
        np.float64(first.slow),
        np.float64(second.slow),
        np.float64(third.slow),
        np.float64(fourth.slow),
        np.float64(day_bin(profiles, 5).slow + day_bin(profiles, 6).slow),
        usual[0],
        usual[1] + usual[2],
        strength * (first.slow + second.slow),
        strength * (third.slow + fourth.slow),
        np.float64(first.fast + second.fast),
        np.float64(third.fast + fourth.fast),
        profiles.fast_lately,
        clip(0.2 * below_usual(profiles, series, 2), 20 * series.scale),
        np.float64(profiles.week[week_bin(profiles, 1)]),
        np.float64(profiles.week[week_bin(profiles, 2)]),
        np.float64(profiles.week[week_bin(profiles, 3)]),
        np.float64(profiles.week[week_bin(profiles, 4)]),
    )
    per_unit = 1 / series.unit
    for index in range(FEATURES):
        out[index] = clip(features[index] * per_unit, LARGEST_FEATURE)
