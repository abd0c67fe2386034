"""Tweets in; what is happening, where and since when, out."""

from headrace.pipelines import Pipeline
from headrace_models.events import EventAnswer, EventDetector, EventQuery, EventResult, EventSettings

pipeline = Pipeline(
    name="events",
    streams=("tweets",),
    model=EventDetector,
    settings=EventSettings,
    query=EventQuery,
    answer=EventAnswer,
    results=(EventResult,),
)
