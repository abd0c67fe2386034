"""Forecasts, fills, faults and alerts from sensor readings."""

from headrace.pipelines import Pipeline
from headrace_models.sensors import (
    Alert,
    Fault,
    Fill,
    Forecast,
    SensorAnswer,
    SensorQuery,
    Sensors,
    SensorSettings,
)
from headrace_models.sensors.evaluation import evaluate

pipeline = Pipeline(
    name="sensors",
    streams=("readings",),
    key="sensor",
    model=Sensors,
    settings=SensorSettings,
    query=SensorQuery,
    answer=SensorAnswer,
    results=(Forecast, Fill, Fault, Alert),
    evaluate=evaluate,
)
