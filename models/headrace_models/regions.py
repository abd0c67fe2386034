"""Independent regions behind the interface of one model."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from statistics import fmean
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct

from headrace_models.batches import EVERY_REGION, Ints, RegionalBatch
from headrace_models.messages import Outcome, Query, RegionalResult
from headrace_models.model import Model, RegionModel, Rows

_SEPARATOR = "\0"
_REGIONS_ROW = "regions"


class Regions(Model):
    """Makes a model for each region as it appears, up to `limit`."""

    def __init__(self, make: Callable[[str], RegionModel], limit: int) -> None:
        self._make, self._limit = make, limit
        self._models: dict[str, RegionModel] = {}
        self._stored_regions = 0
        self._unsaved: set[str] = set()
        self._unshown: set[str] = set()
        self._shown: dict[str, Mapping[str, Struct]] = {}

    def names(self) -> list[str]:
        return list(self._models)

    def learn(self, batch: RegionalBatch) -> Outcome:
        total = Outcome()
        for region, rows in self._split(batch, total).items():
            outcome = self._models[region].learn(batch if len(rows) == len(batch) else batch[rows])
            self._collect(region, outcome, total)
            total.rejected += [(int(rows[row]), reason) for row, reason in outcome.rejected]
        total.rejected.sort()
        return total

    def _split(self, batch: RegionalBatch, total: Outcome) -> dict[str, Ints]:
        names = batch.region.tolist()
        if names and names[0] in self._models and names.count(names[0]) == len(names):
            return {names[0]: np.arange(len(names))}
        rows = defaultdict(list)
        for row, name in enumerate(names):
            if name == EVERY_REGION:
                for region in self._models:
                    rows[region].append(row)
                continue
            if name not in self._models:
                if len(self._models) >= self._limit:
                    total.rejected.append(
                        (row, f"limit: a shard holds {self._limit} regions; raise max_regions")
                    )
                    continue
                self._models[name] = self._make(name)
            rows[name].append(row)
        return {region: np.array(found) for region, found in rows.items()}

    def _collect(self, region: str, outcome: Outcome, total: Outcome) -> None:
        self._unsaved.add(region)
        self._unshown.add(region)
        for result in outcome:
            assert isinstance(result, RegionalResult)
            result.region = region
            total.results.append(result)

    def advance(self, clock: float) -> Outcome:
        total = Outcome()
        for region, model in self._models.items():
            # The next event would bring a quiet time-out about again, so only one with results is saved.
            if (outcome := model.advance(clock)).results:
                self._collect(region, outcome, total)
        return total

    def answer(self, query: Query) -> Struct:
        model = self._models.get(query.region)
        return (self._make(query.region) if model is None else model).answer(query)

    def rows(self, everything: bool = False) -> Rows:
        rows: Rows = {}
        if everything or self._stored_regions != len(self._models):
            rows[_REGIONS_ROW] = msgspec.msgpack.encode(list(self._models))
        for region in self._models if everything else sorted(self._unsaved):
            own = self._models[region].rows(everything)
            rows.update({f"{region}{_SEPARATOR}{key}": row for key, row in own.items()})
        self._stored_regions = len(self._models)
        self._unsaved.clear()
        return rows

    def restore(self, rows: Mapping[str, bytes]) -> None:
        own: dict[str, dict[str, bytes]] = {
            region: {} for region in msgspec.msgpack.decode(rows[_REGIONS_ROW])
        }
        for name, row in rows.items():
            if name != _REGIONS_ROW:
                region, _, key = name.partition(_SEPARATOR)
                own[region][key] = row
        for region, found in own.items():
            self._models[region] = self._make(region)
            self._models[region].restore(found)
        self._stored_regions = len(own)

    def table(self, everything: bool = False) -> dict[str, Any]:
        changes: dict[str, Any] = {}
        for region in self._models if everything else sorted(self._unshown):
            before, now = {} if everything else self._shown.get(region, {}), self._models[region].current()
            changes |= {f"{region}/{key}": None for key in before if key not in now}
            changes |= {f"{region}/{key}": entry for key, entry in now.items() if before.get(key) != entry}
            self._shown[region] = now
        self._unshown.clear()
        return changes

    def quality(self) -> dict[str, float]:
        figures = defaultdict(list)
        for model in self._models.values():
            for name, figure in model.quality().items():
                figures[name].append(figure)
        return {name: fmean(found) for name, found in figures.items()}
