"""Tweets in; what is happening, where and since when, out."""

from headrace.pipelines import Pipeline
from headrace_models.events import EventAnswer, EventDetector, EventQuery, EventResult, EventSettings
from headrace_models.events.evaluation import evaluate

pipeline = Pipeline(
    name="events",
    streams=("tweets",),
    model=EventDetector,
    settings=EventSettings,
    query=EventQuery,
    answer=EventAnswer,
    results=(EventResult,),
    evaluate=evaluate,
)
