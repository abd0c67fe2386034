import msgspec

from headrace_models.batches import EVERY_REGION, Tweets
from headrace_models.messages import Outcome, Query, RegionalResult, utc
from headrace_models.model import RegionModel
from headrace_models.regions import Regions


class Echo(RegionalResult, kw_only=True):
    text: str


class Recorder(RegionModel):
    def __init__(self, _region):
        self.texts = []

    def learn(self, batch):
        self.texts += batch.text.tolist()
        late = [(row, "late: so it is") for row, text in enumerate(batch.text) if text == "late"]
        return Outcome([Echo(time=utc(0), text=text) for text in batch.text], late)

    def answer(self, query):
        return self.texts

    def rows(self, everything=False):
        return {"texts": msgspec.json.encode(self.texts)}

    def restore(self, rows):
        self.texts = msgspec.json.decode(rows["texts"])

    def current(self):
        return {self.texts[-1]: Echo(time=utc(0), text="newest")}


def learn(model, *events):
    regions, texts = zip(*events, strict=True)
    return model.learn(Tweets.of(time=range(len(events)), region=regions, text=texts))


def test_regions_share_nothing_but_deletions_without_one():
    model = Regions(Recorder, limit=2)
    outcome = learn(model, ("a", "1"), (EVERY_REGION, "x"), ("b", "late"), ("c", "2"), (EVERY_REGION, "y"))
    assert [(result.region, result.text) for result in outcome] == [
        ("a", "1"),
        ("a", "x"),
        ("a", "y"),
        ("b", "late"),
        ("b", "y"),
    ]
    assert [(row, reason.split(":")[0]) for row, reason in outcome.rejected] == [(2, "late"), (3, "limit")]
    assert model.answer(Query(region="unheard of")) == []
    assert model.names() == ["a", "b"]


def test_only_changed_regions_are_saved_and_shown():
    model = Regions(Recorder, limit=9)
    learn(model, ("a", "1"), ("b", "2"))
    stored, table = model.rows(), model.table()
    assert list(table) == ["a/1", "b/2"]
    learn(model, ("b", "3"))
    changes = model.rows()
    assert len(changes) == 1
    assert {key: bool(entry) for key, entry in model.table().items()} == {"b/2": False, "b/3": True}
    restored = Regions(Recorder, limit=9)
    restored.restore(stored | changes)
    assert [restored.answer(Query(region=name)) for name in "ab"] == [["1"], ["2", "3"]]
