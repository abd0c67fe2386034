"""Forecasts, gap filling, faults and alerts for many sensors."""

from headrace_models.sensors.messages import (
    Alert,
    AlertRule,
    Fault,
    Fill,
    Forecast,
    SensorAnswer,
    SensorQuery,
    SensorSettings,
    SensorStatus,
)
from headrace_models.sensors.model import Sensors

__all__ = [
    "Alert",
    "AlertRule",
    "Fault",
    "Fill",
    "Forecast",
    "SensorAnswer",
    "SensorQuery",
    "SensorSettings",
    "SensorStatus",
    "Sensors",
]
