import math

import numpy as np
import pytest

from headrace_models.batches import Tweets
from headrace_models.hashtags import HashtagModel, HashtagQuery, HashtagSettings
from headrace_models.hashtags.evaluation import evaluate
from headrace_models.hashtags.evidence import WIDTH, compress
from headrace_models.text import characters
from tests.models.hashtags.case import events
from tests.models.hashtags.streams import Stream


@pytest.fixture
def stream():
    stream = Stream()
    stream.chatter("abcdef", 1200)
    return stream


def test_an_empty_model_has_nothing_to_say():
    stream = Stream()
    assert (stream.ask("hello", user="ann"), stream.model.current(), stream.model.quality()) == ([], {}, {})


def test_an_unknown_user_gets_tags_from_the_text(stream):
    assert [stream.ask(stream.words(subject, 1), user="new")[0] for subject in "abc"] == [
        "atag",
        "btag",
        "ctag",
    ]
    assert stream.model.quality()["hit_at_1"] > 0.95


def test_a_tag_is_suggested_right_after_its_first_use(stream):
    stream.post(["lava is flowing from the volcano #Etna"], user="ann")
    assert stream.ask("Volcano spits lava", user="bo")[0] == "Etna"


def test_a_tag_that_the_text_spells_is_found(stream):
    stream.post([f"{stream.words('z')} #{tag}" for tag in ("SaveTheBees", *(f"other{n}" for n in range(60)))])
    assert stream.ask("We must save the bees")[0] == "SaveTheBees"


def test_tags_in_the_text_are_evidence_and_never_suggested(stream):
    stream.post(["#Salt #pepper", "#oil #vinegar"])
    assert stream.ask("#SALT")[0] == "pepper"
    many = " ".join(f"#t{number}" for number in range(50))
    assert "atag" not in stream.ask(f"{stream.words('a')} {many} #ATag", count=100)


def test_authors_get_their_own_tag_for_the_same_words():
    stream = Stream()
    users = stream.chance.choices(["ann", "bo", "cy"], k=300)
    stream.post([f"{stream.words('a')} #{user}News" for user in users], user=users, step=3600)
    assert [stream.ask("ax1 ax2", user=user)[0] for user in ("ann", "bo", "cy")] == [
        "annNews",
        "boNews",
        "cyNews",
    ]


def test_a_subject_gets_its_new_tag(stream):
    stream.post(
        [f"{stream.words('a')} #renamed" for _ in range(60)], user=[f"u{n}" for n in range(60)], step=3600
    )
    assert stream.ask(stream.words("a"))[0] == "renamed"


@pytest.mark.parametrize("flood", ["same text", "same text with no author", "one tag", "new tags"])
def test_one_account_cannot_take_over(stream, flood):
    texts = [
        f"ax1 ax2 ax3 #spam https://x.org/{number} {number}"
        if flood.startswith("same")
        else f"{stream.words('a')} #spam{number if flood == 'new tags' else ''}"
        for number in range(5000)
    ]
    stream.post(texts, step=1, user=None if flood.endswith("author") else "bot")
    for user in ("u1", "new", None):
        assert stream.ask("ax1 ax2 ax3", user=user)[0] == "atag"
        assert stream.ask("bx1 bx2", user=user)[0] == "btag"
        assert not stream.ask("", user=user)[0].startswith("spam")


def test_only_confident_suggestions_for_untagged_tweets_are_results(stream):
    texts = [stream.words("a"), "what a lovely lunch", f"{stream.words('a')} #btag", ""]
    (result,) = stream.post(texts, id=["1", "2", "3", "4"], user="new")
    assert (result.tweet, result.user, [found.tag for found in result.tags]) == ("1", "new", ["atag"])
    assert result.tags[0].score >= 0.7


def test_the_only_known_tag_is_not_put_on_everything():
    stream = Stream()
    stream.chatter("a", 500)
    results = stream.post(["what a lovely lunch", stream.words("a")], id=["lunch", "subject"])
    assert [result.tweet for result in results] == ["subject"]


def test_a_confidence_of_one_turns_suggestions_off():
    assert Stream(confidence=1).chatter("ab", 300) == []


@pytest.mark.parametrize(
    "text",
    ["", "one", " ".join(f"w{n}" for n in range(10_000)), "#a " * 9999, f"fresh #{'x' * 999}", "地震" * 5000],
    ids=len,
)
def test_texts_of_any_length_are_ordinary(stream, text):
    stream.post([text, f"{text} #last"], user="ann")
    for time in (None, -1e300, 1e300):
        scores = [
            found.score for found in stream.model.answer(HashtagQuery(text=text, count=100, time=time)).tags
        ]
        assert len(scores) >= 7
        assert scores == sorted(scores, reverse=True)
        assert all(0 <= score < 1 for score in scores)
    assert "last" in stream.ask(text, user="ann", count=10)


def test_a_tweet_delivered_twice_counts_once(stream):
    texts, ids = [stream.words("a"), "news #fresh"], ["1", "2"]
    assert stream.post(texts, id=ids)
    before = stream.stored()
    assert stream.post(texts, id=ids, step=86_400) == []
    assert stream.stored() == before


def test_a_deleted_tweet_leaves_no_text_or_id(stream):
    def traces():
        stored = stream.stored()
        secrets = ("zebra", "Secret", "tweet-77")
        return [word for word in secrets if word.encode() in stored or word.encode("utf-32-le") in stored]

    stream.post(["zebra zebra zebra ax1 #Secret #atag"], id="tweet-77", user="ann")
    assert traces() == ["Secret"]
    stream.post([""], id="tweet-77", deleted=True)
    assert traces() == []
    assert "Secret" not in stream.ask("zebra secret", user="ann", count=100)
    assert "Secret" not in str(stream.model.current())
    assert stream.ask("ax1")[0] == "atag"


def test_a_tweet_that_follows_its_deletion_is_not_learnt():
    stream = Stream()
    stream.post(["", "zebra #secret"], id="1", deleted=[True, False])
    assert stream.ask("zebra") == []


def test_a_tag_does_not_inherit_the_words_of_the_one_whose_place_it_took():
    stream = Stream(max_tags=64)
    stream.post([f"word{number} #tag{number}" for number in range(65)])
    scores = [found.score for found in stream.model.answer(HashtagQuery(text="word0")).tags]
    assert "tag0" not in stream.ask("word0", count=100)
    assert scores[0] < 0.1
    assert stream.ask("word64")[0] == "tag64"


def test_tags_in_use_outlast_a_stream_of_new_ones():
    stream = Stream(max_tags=64, max_words=64, max_users=64)
    stream.post(
        [f"w{n} #t{n}" if n % 10 else f"steady v{n} #Kept{'' if n else ' #first'}" for n in range(2000)]
    )
    assert stream.ask("steady")[0] == "Kept"
    assert "first" not in stream.ask("steady first", count=100)


def test_the_quick_logarithm_is_close():
    values = np.repeat(np.float32([[0], [1e4], [2e4], [3e4], [5e8]]), WIDTH, axis=1)
    compress(values)
    expected = [math.log(ratio) / 2 for ratio in (2, 3, 5e4)]
    np.testing.assert_allclose((values[2:] - values[1]).T, [expected] * WIDTH, atol=0.01)


def test_evaluation_beats_the_baseline_and_needs_tags():
    def make():
        return HashtagModel(HashtagSettings())

    hit, recall, new = evaluate(make, events(0, 1500))
    assert hit.baseline < hit.model < 0.9  # Half of the tags are used once, so no honest test finds them.
    assert recall.baseline < recall.model
    assert new.model < recall.model
    with pytest.raises(ValueError, match="20 different tweets with hashtags; there are 0"):
        evaluate(make, Tweets.of(time=[0], text="no tags"))


def test_a_new_process_knows_the_letters_of_stored_tags():
    """The tables of letters fill as texts are read, and a restored model has read none."""
    model, query = HashtagModel(HashtagSettings()), HashtagQuery(text="sink hole ahead")
    model.learn(Tweets.of(time=range(3), text=[f"ahead {n} #SINKHOLES #Ahoy" for n in range(3)]))
    expected, rows = model.answer(query), model.rows(everything=True)
    characters.CLASSES[:] = characters.FOLDED[:] = 0
    restored = HashtagModel(HashtagSettings())
    restored.restore(rows)
    assert restored.answer(query) == expected
