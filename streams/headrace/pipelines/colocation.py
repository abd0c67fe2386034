"""Categories that occur near each other, from check-ins."""

from headrace.pipelines import Pipeline
from headrace_models.colocation import (
    Colocation,
    ColocationAnswer,
    ColocationQuery,
    ColocationSettings,
    PatternChange,
)
from headrace_models.colocation.evaluation import evaluate

pipeline = Pipeline(
    name="colocation",
    streams=("checkins",),
    model=Colocation,
    settings=ColocationSettings,
    query=ColocationQuery,
    answer=ColocationAnswer,
    results=(PatternChange,),
    evaluate=evaluate,
)
