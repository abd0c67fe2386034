"""Where a user should go next, from check-ins."""

from headrace.pipelines import Pipeline
from headrace_models.places import Places, PlacesAnswer, PlacesQuery, PlacesSettings
from headrace_models.places.evaluation import evaluate

pipeline = Pipeline(
    name="places",
    streams=("checkins",),
    model=Places,
    settings=PlacesSettings,
    query=PlacesQuery,
    answer=PlacesAnswer,
    evaluate=evaluate,
)
