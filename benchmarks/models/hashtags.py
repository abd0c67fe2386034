"""The `hashtags` model alone, on a file of tweets or on generated ones.

python benchmarks/models/hashtags.py speed [FILE]        learning and queries, beside a sweep of bitermplus
python benchmarks/models/hashtags.py coherence [FILE]    the topics, beside those of bitermplus
python benchmarks/models/hashtags.py memory              a million tweets of ever new words, tags and users
"""

import argparse
import resource
import time
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from headrace.inputs.files import read_file
from headrace.inputs.options import InputOptions
from headrace_models.batches import Tweets
from headrace_models.hashtags import HashtagModel, HashtagQuery, HashtagSettings
from headrace_models.text import WORD, tokenise

PEER_TWEETS = 40_000
SETTINGS = HashtagSettings()


def planted(count):
    """Tweets of 17 words, half of them from one of 40 subjects. A quarter have one of its tags."""
    random = np.random.default_rng(0)
    subjects, ranks = random.integers(40, size=count), (random.zipf(1.3, (count, 18)) % 5000).tolist()
    texts = [
        " ".join(f"s{subject}w{rank % 300}" if place % 2 else f"w{rank}" for place, rank in enumerate(words))
        + (f" #s{subject}t{tag % 100}" if row % 4 == 0 else "")
        for row, (subject, (tag, *words)) in enumerate(zip(subjects, ranks, strict=True))
    ]
    users = [f"{subject}-{random.integers(20)}" for subject in subjects]
    return Tweets.of(time=100 * np.arange(count), text=texts, user=users, id=list(map(str, range(count))))


def seconds(action, *arguments):
    began = time.process_time()
    action(*arguments)
    return time.process_time() - began


def documents(tweets):
    """The words that the model's topics see, for the peer."""
    tokens = tokenise(tweets.text)
    kept = (tokens.kinds == WORD) & ~tokens.stop
    return [[tokens.text(t) for t in range(*span) if kept[t]] for span in pairwise(tokens.starts)]


def bitermplus(texts, sweeps):
    """The first ten words of each topic, and the seconds of fitting, without those of preparing biterms."""
    import bitermplus as peer

    joined = [" ".join(words) for words in texts]
    counts, vocabulary, _ = peer.get_words_freqs(joined)
    biterms = peer.get_biterms(peer.get_vectorized_docs(joined, vocabulary))
    model = peer.BTM(counts, vocabulary, T=SETTINGS.topics, alpha=1, beta=0.01, seed=1)
    took = seconds(lambda: model.fit(biterms, iterations=sweeps, verbose=False))
    return [vocabulary[np.argsort(-row)[:10]].tolist() for row in model.matrix_topics_words_], took


def feed(model, tweets, size=10_000):
    for row in range(0, len(tweets), size):
        model.learn(tweets[row : row + size])


def speed(tweets):
    feed(HashtagModel(SETTINGS), tweets[:1000])
    texts = documents(tweets[:PEER_TWEETS])
    peer = len(texts) / ((bitermplus(texts, 6)[1] - bitermplus(texts, 1)[1]) / 5)
    print(f"one sweep of bitermplus           {peer:8,.0f} tweets/s")
    for size, confidence in ((10_000, 1), *((size, SETTINGS.confidence) for size in (10_000, 100, 1))):
        model, warm = (
            HashtagModel(HashtagSettings(confidence=confidence)),
            max(0, len(tweets) - 5000) * (size == 1),
        )
        feed(model, tweets[:warm])
        rate = (len(tweets) - warm) / seconds(feed, model, tweets[warm:], size)
        print(
            f"batches of {size:6,}, confidence {confidence:<3} {rate:8,.0f} tweets/s, {rate / peer:.1f} times"
        )
    latest = tweets[-2000:]
    queries = [
        HashtagQuery(text=text, user=user) for text, user in zip(latest.text, latest.user, strict=True)
    ]
    print(f"median query {np.median([seconds(model.answer, query) for query in queries]) * 1e3:.2f} ms")


def coherence(tweets):
    """The mean normalised pointwise mutual information of each topic's first ten words."""
    tweets, model, holders = tweets[:PEER_TWEETS], HashtagModel(SETTINGS), {}
    texts = documents(tweets)
    for row, words in enumerate(texts):
        for word in words:
            holders.setdefault(word, set()).add(row)

    def npmi(*pair):
        first, second = (holders.get(word, set()) for word in pair)
        both = len(first & second) / len(texts)
        return np.log(both * len(texts) ** 2 / len(first) / len(second)) / -np.log(both) if both else -1

    feed(model, tweets)
    found = {"one pass": [topic.words for topic in model.current().values()]}
    found |= {f"bitermplus, {sweeps} sweeps": bitermplus(texts, sweeps)[0] for sweeps in (1, 20)}
    for name, topics in found.items():
        mean = np.mean([npmi(*pair) for words in topics for pair in combinations(words, 2)])
        distinct = len(set().union(*topics)) / sum(map(len, topics))
        print(f"{name:24} {len(topics)} topics, coherence {mean:.3f}, distinct words {distinct:.0%}")


def memory(step=10_000):
    model = HashtagModel(SETTINGS)
    for first in range(0, 1_000_000, step):
        names = list(map(str, range(first, first + step)))
        texts = [" ".join(f"{letter}{name}" for letter in "abcdefghijkl") + f" #t{name}" for name in names]
        took = seconds(
            model.learn, Tweets.of(time=range(first, first + step), text=texts, id=names, user=names)
        )
        if (first + step) % 200_000 == 0:
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{first + step:9,} tweets: process {peak:.0f} MB, {step / took:,.0f} tweets/s")
    print(f"state {sum(len(row) for row in model.rows().values()) / 1e6:.0f} MB")
    model.learn(planted(10))
    print(f"10 tweets on: rows {seconds(model.rows):.3f} s, topics {seconds(model.current):.3f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["speed", "coherence", "memory"])
    parser.add_argument("file", type=Path, nargs="?")
    options = parser.parse_args()
    if options.measure == "memory":
        return memory()
    tweets = read_file("tweets", options.file, InputOptions(), []).batch if options.file else planted(100_000)
    return speed(tweets) if options.measure == "speed" else coherence(tweets)


if __name__ == "__main__":
    main()
