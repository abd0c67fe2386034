import pytest

from headrace_models.places import Places, PlacesQuery, PlacesSettings
from tests.models.places.case import CASE, untidy
from tests.models.places.scenes import Town


def test_a_venue_is_private_until_its_third_visitor():
    town = Town()
    for user in ["ann", "bo"] * 20 + ["cy"]:
        town.visit(user, "cafe")
        if user != "cy":
            town.visit(user, "flat")
    assert "flat" in town.venues("ann")
    assert town.venues("cy") == town.venues() == list(town.model.current()) == ["cafe"]
    town.visit("di", "flat")
    assert all("flat" in shown for shown in (town.venues("cy"), town.venues(), town.model.current()))


def test_a_forgotten_user_who_comes_back_is_not_counted_twice():
    town = Town(max_users=16)
    for _ in range(4):
        town.visit("ann", "flat")
        town.crowd("cafe", 40)
        assert town.venues() == ["cafe"]


def test_nor_is_one_whose_places_overflow():
    town = Town(min_visitors=2)
    town.visit("ann", "flat")
    shops = untidy(0, 4200)
    shops.user[:], shops.venue[:] = "ann", [f"shop{number}" for number in range(len(shops))]
    town.model.learn(shops)
    town.visit("ann", "flat")
    assert town.venues() == []
    town.visit("bo", "flat")
    assert town.venues() == ["flat"]


@pytest.mark.parametrize(("before", "after", "shown"), [(3, 5, []), (5, 3, ["cafe"])])
def test_the_threshold_may_change_at_a_restart(before, after, shown):
    town = Town(min_visitors=before)
    town.crowd("cafe", 4)
    rows, town.model = town.model.rows(), Places(PlacesSettings(min_visitors=after))
    town.model.restore(rows)
    assert town.venues() == shown


@pytest.mark.parametrize("settings", [PlacesSettings(), CASE.settings], ids=["roomy", "forgetful"])
def test_no_answer_breaks_the_rule_and_none_misses_a_place(settings):
    checkins, model, visitors = untidy(5, 900, venues=250), Places(settings), {}
    for start in range(0, len(checkins), 60):
        model.learn(part := checkins[start : start + 60])
        for user, venue in zip(part.user, part.venue, strict=True):
            if user and venue:
                visitors.setdefault(venue, set()).add(user)
        public = {venue for venue, users in visitors.items() if len(users) >= 3}
        assert set(model.current()) <= public
        for user in (None, "u1", "u2", "u3"):
            own = {venue for venue, users in visitors.items() if user in users}
            for new_only in (False, True):
                query = PlacesQuery(user=user, lat=48.8, lon=2.3, count=100, new_only=new_only)
                listed = [place.venue for place in model.answer(query).places]
                assert len(listed) == len(set(listed))
                assert set(listed) <= public | own
                if new_only and settings != CASE.settings:
                    assert set(listed) <= public - own
                    assert len(listed) == min(100, len(public - own))
