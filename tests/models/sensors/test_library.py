import numpy as np

from headrace_models.sensors import Sensors, SensorSettings
from tests.models.sensors.signals import error_and_coverage, readings, run

SHAPE = np.random.default_rng(0).normal(size=37)
VALUES = np.tile(SHAPE, 100) + np.random.default_rng(1).normal(0, 0.02, 3700)


def test_the_library_recalls_a_shape_that_no_profile_holds():
    assert error_and_coverage(VALUES, run(VALUES, patterns=4))[0] < error_and_coverage(VALUES)[0] / 2


def test_the_library_is_restored():
    first, second, batch = (
        Sensors(SensorSettings(patterns=4)),
        Sensors(SensorSettings(patterns=4)),
        readings(VALUES),
    )
    first.learn(batch[:2000])
    second.restore(first.rows())
    assert list(first.learn(batch[2000:])) == list(second.learn(batch[2000:]))
