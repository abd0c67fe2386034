import pytest

from headrace_models.messages import QueryError
from tests.models.places.scenes import Town


def test_an_empty_town_and_a_far_one_have_no_places():
    town = Town()
    assert town.ask("ann") == []
    town.crowd("cafe")
    town.visit("ann", "bar")
    assert town.ask(north=200_000) == town.ask("ann", north=200_000) == []


def test_checkins_without_user_or_venue_are_passed_over():
    town = Town()
    before = town.model.rows(everything=True)
    assert not town.visit(None, "cafe").rejected
    assert town.model.rows(everything=True) == before


def test_a_stranger_gets_what_is_popular_nearby():
    town = Town()
    town.crowd("cafe1", 3, north=300)
    town.crowd("cafe2", 30, north=-300)
    town.crowd("cafe3", 30, north=9000)
    assert town.venues("stranger") == town.venues() == ["cafe2", "cafe1", "cafe3"]
    assert town.venues(radius=1000) == ["cafe2", "cafe1"]
    assert [place.distance for place in town.ask()] == [300, 300, 9000]


def test_the_hour_is_local_through_a_change_of_clocks():
    town = Town(timezone="Europe/Amsterdam")
    for day in range(75, 89):  # Summer time begins on day 90.
        town.crowd("bakery", hour=24 * day + 7.5)
        town.crowd("market", hour=24 * day + 6.5)
        town.crowd("bar", hour=24 * day + 21)
    assert [town.venues(hour=24 * 92 + hour)[0] for hour in (5.5, 6.5, 20)] == ["market", "bakery", "bar"]
    assert "good at this hour" in town.ask(hour=24 * 92 + 20)[0].why


def test_habits_follow_the_hour_and_the_weekend():
    town = Town()
    for day in range(56):
        town.visit("ann", "office" if day % 7 < 5 else "park", north=2000, hour=24 * day + 9)
        town.visit("ann", "gym", north=-2000, hour=24 * day + 18)
    asked = [town.ask("ann", hour=24 * day + hour)[0] for day, hour in ((56, 9), (56, 18), (61, 9))]
    assert [place.venue for place in asked] == ["office", "gym", "park"]
    assert "you often go at this time" in asked[0].why


def test_what_follows_the_place_that_the_user_is_at():
    town = Town()
    for number in range(12):
        for first, north, then in (("theatre", 1000, "bar1"), ("stadium", -1000, "bar2")):
            town.visit(f"{first}{number}", first, north=north)
            town.visit(f"{first}{number}", then, north=0)
    town.visit("ann", "theatre")
    assert town.venues("ann", north=1000)[0] == "bar1"
    assert "theatre" not in town.venues("ann", north=1000)
    assert "often the next stop from here" in town.ask("ann", north=1000)[0].why
    town.visit("bo", "flat", north=5000)
    assert [town.venues("bo", north, new_only=True, radius=1500)[0] for north in (1000, -1000)] == [
        "bar1",
        "bar2",
    ]


def test_people_with_the_same_places_lead_to_new_ones():
    town, day = Town(), 0
    for group, venues in (
        ("a", ("shop1", "shop2", "shop3", "club1")),
        ("b", ("shop4", "shop5", "shop6", "club2")),
    ):
        for day, venue in enumerate(venues):
            for number in range(5):
                town.visit(f"{group}{number}", venue, hour=240 * day)
            if venue.startswith("shop"):
                town.visit(f"new {group}", venue, hour=240 * day)
    for group, club in (("a", "club1"), ("b", "club2")):
        first = town.ask(f"new {group}", new_only=True)[0]
        assert first.venue == club
        assert "people with your habits go here" in first.why


def test_new_only_leaves_out_visits_older_than_the_trail():
    town = Town()
    town.crowd("cafe1")
    town.crowd("cafe2")
    town.visit("ann", "cafe1")
    for number in range(600):
        town.visit("ann", f"shop{number}")
    assert town.venues("ann", new_only=True) == ["cafe2"]


def test_a_list_is_mixed_across_categories():
    def categories(variety):
        town = Town(variety=variety)
        for number in range(8):
            town.crowd(f"cafe{number}", 30, hour=12)
        town.crowd("museum", 25, hour=12)
        town.crowd("park", 25, hour=12)
        places = town.ask(count=6, hour=12)
        assert [place.score for place in places] == sorted((place.score for place in places), reverse=True)
        return {place.category for place in places}

    assert categories(0) == {"cafe"}
    assert categories(0.2) == {"cafe", "museum", "park"}


def test_one_visit_is_not_called_a_habit():
    town = Town()
    town.visit("ann", "cafe", north=20_000)
    assert [place.why for place in town.ask("ann", hour=24 * 30 + 12)] == ["you have been here"]


@pytest.mark.parametrize("hour", [float("nan"), 1e30, -1e30])
def test_an_impossible_time_is_refused(hour):
    town = Town()
    town.crowd("cafe")
    with pytest.raises(QueryError, match="out of range"):
        town.ask(hour=hour)
