"""Whether and where to wait for a shared taxi, learnt from taxis' GPS points or trip records."""

from headrace_models.rideshare.messages import (
    Advice,
    BusyPlace,
    RideshareQuery,
    RideshareSettings,
    Spot,
    Trip,
)
from headrace_models.rideshare.model import Rideshare
from headrace_models.rideshare.network import Network, Street

__all__ = [
    "Advice",
    "BusyPlace",
    "Network",
    "Rideshare",
    "RideshareQuery",
    "RideshareSettings",
    "Spot",
    "Street",
    "Trip",
]
