"""Contextual suggestions: where a user should go, given who they are, where and when."""

from headrace_models.places.messages import (
    PlacesAnswer,
    PlacesQuery,
    PlacesSettings,
    PopularPlace,
    Suggestion,
)
from headrace_models.places.model import Places

__all__ = ["Places", "PlacesAnswer", "PlacesQuery", "PlacesSettings", "PopularPlace", "Suggestion"]
