"""The running mean, with the flaws that a model might have."""

import dataclasses

from examples import running_mean
from headrace_models.messages import Settings

POISON, ENORMOUS = 666.0, 777.0


class TouchySettings(Settings, frozen=True, kw_only=True):
    shape: int = 1
    colour: str = "blue"


class Touchy(running_mean.RunningMean):
    fixed_settings = ("shape",)

    def learn(self, batch):
        outcome = super().learn(batch)  # So the state has already changed when it raises.
        if POISON in batch.value:
            raise ZeroDivisionError("an unlucky number")
        names = outcome.bulk.columns["sensor"] = batch.sensor.copy()
        names[batch.value == ENORMOUS] = "x" * 3_000_000
        return outcome


pipeline = dataclasses.replace(running_mean.pipeline, model=Touchy, settings=TouchySettings)
