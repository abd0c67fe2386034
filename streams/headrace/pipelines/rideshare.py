"""Whether and where to wait for a shared taxi."""

from headrace import streets
from headrace.pipelines import Pipeline
from headrace_models.rideshare import Advice, Rideshare, RideshareQuery, RideshareSettings, Trip
from headrace_models.rideshare.evaluation import evaluate


def build(settings: RideshareSettings) -> Rideshare:
    return Rideshare(settings, streets.network(settings.streets) if settings.streets else None)


pipeline = Pipeline(
    name="rideshare",
    streams=("gps", "trips"),
    model=Rideshare,
    settings=RideshareSettings,
    query=RideshareQuery,
    answer=Advice,
    results=(Trip,),
    build=build,
    evaluate=evaluate,
)
