import numpy as np
import pytest

from headrace_models.places.descriptions import sentences_of
from tests.models.places.scenes import Town


def described(*reviews):
    town = Town(min_visitors=1)
    for number, (rating, text) in enumerate(reviews):
        town.visit(f"u{number}", "cafe", rating=rating, text=text)
    return town.ask()[0].description


@pytest.mark.parametrize(
    "sentences",
    [
        ["It is on St. Mark's Place.", "Entry is $3.50!"],
        ['He said "go."', "We went."],
        ["great tacos.", "cash only."],
        ["Cakes, pies, etc. are good.", "Try e.g. the U.S. style one."],
        ["とても良い。", "また来ます"],
    ],
)
def test_sentences_are_split_where_they_end(sentences):
    assert sentences_of(" ".join(sentences)) == sentences


def test_the_best_texts_come_first_without_repeats_or_dislikes():
    reviews = [
        (3, "Good. Cash only."),
        (0, "Rats!"),
        (np.nan, "By the river"),
        (4, "Superb cakes. Cash only."),
    ]
    assert described(*reviews, (2, "Fair.")) == "Superb cakes. Cash only. Good. By the river\nFair."


def test_a_sentence_that_does_not_fit_is_left_out_whole():
    assert described((4, "é" * 256 + ". Short one.")) == "Short one."
    assert described((4, "é" * 255 + "e. Short one.")) == "é" * 255 + "e."
    assert described((4, "word " * 20_000)) == ""


@pytest.mark.parametrize("seed", range(5))
def test_a_description_is_whole_sentences_within_512_bytes(seed):
    random = np.random.default_rng(seed)
    sentences = [f"Note {number} {'süß🙂 ' * random.integers(20)}here!" for number in range(60)]
    description = described(*((random.integers(5), " ".join(random.choice(sentences, 3))) for _ in range(30)))
    assert 300 < len(description.encode()) <= 512
    assert {f"{part.strip()}!" for part in description.split("!")[:-1]} <= set(sentences)
    assert description.endswith("!")
