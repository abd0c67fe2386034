"""A pipeline that does nothing with its readings, which leaves the cost of intake."""

import dataclasses

from examples import running_mean
from headrace_models.messages import Outcome


class Discard(running_mean.RunningMean):
    def learn(self, batch):
        return Outcome()


pipeline = dataclasses.replace(running_mean.pipeline, model=Discard)
