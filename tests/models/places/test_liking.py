import numpy as np
import pytest

from headrace_models.places import liking
from tests.models.places.scenes import Town


def test_ratings_outweigh_a_few_more_visits():
    town = Town()
    town.crowd("cafe1", 12, rating=1)
    town.crowd("cafe2", 8, rating=4)
    town.crowd("cafe3", 10)
    good, unrated, bad = town.ask()
    assert (good.venue, good.why.split(";")[0], unrated.liking) == ("cafe2", "well rated", None)
    assert bad.liking < 0.5 < good.liking


def test_a_user_has_one_rating_of_a_venue_and_is_not_sent_back_after_a_dislike():
    town = Town()
    town.crowd("cafe")
    for _ in range(30):
        town.visit("ann", "cafe", rating=0)
    assert town.ask()[0].liking > 0.3
    assert town.ask("ann") == []
    town.visit("ann", "cafe", rating=4)
    assert town.ask()[0].liking > 0.5
    assert town.venues("ann") == ["cafe"]


@pytest.mark.parametrize("by_words", [False, True])
def test_each_user_likes_their_own_categories_and_words(by_words):
    town, texts = (
        Town(),
        {"jazz": "Live jazz, smoky piano, late saxophone.", "fish": "Fresh oysters, grilled fish."},
    )

    def details(kind, number):
        venue = f"spot{number}{len(kind + texts[kind])}" if by_words else f"{kind}{number}"
        return {"venue": venue, "text": texts[kind] if by_words else None}

    for number in range(8):
        for kind in texts:
            town.crowd(**details(kind, number))
            for fan in texts if number else ():
                town.visit(fan, rating=4 * (fan == kind), **details(kind, number))
    for fan in texts:
        liked, disliked = town.ask(fan, new_only=True)
        assert liked.venue == details(fan, 0)["venue"]
        assert disliked.liking < 0.5 < liked.liking


def test_people_who_agree_inform_each_other():
    town, random = Town(), np.random.default_rng(0)
    for user, venue in random.permutation([(user, venue) for user in range(60) for venue in range(20)]):
        if user >= 10 or venue >= 2:
            town.visit(f"u{user}", f"spot{venue}", rating=4 * (user % 2 == venue % 2))
    assert [town.venues(f"u{user}", new_only=True)[0] for user in range(10)] == ["spot0", "spot1"] * 5


def test_the_classifier_solves_its_linear_system():
    town, random = Town(), np.random.default_rng(1)
    for number in range(15):
        name = " ".join(random.choice(["red", "green", "lion", "oak", "crown", "anchor"], 3))
        town.visit("ann", f"{'ab'[number % 2]}{number}", rating=random.integers(5), name=name)
    city = town.model._memory.city
    classifier = liking.fit(city, 0, 300)
    venues = city.venues[classifier.ratings["venue"]]
    words = [set(row) - {0} for row in venues["words"].tolist()]
    kernel = 0.3 + 0.05 * np.equal.outer(venues["category"], venues["category"])
    kernel += (
        0.01 * np.array([[len(a & b) for b in words] for a in words]) + venues["traits"] @ venues["traits"].T
    )
    surprises = classifier.ratings["verdict"] - venues["verdicts"] / (venues["raters"] + 5)
    assert classifier.duals == pytest.approx(np.linalg.solve(kernel + np.eye(15), surprises), abs=1e-4)
