"""Live events from the text, place and time of tweets."""

from headrace_models.events.messages import Event, EventAnswer, EventQuery, EventResult, EventSettings
from headrace_models.events.model import EventDetector

__all__ = ["Event", "EventAnswer", "EventDetector", "EventQuery", "EventResult", "EventSettings"]
