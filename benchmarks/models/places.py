"""The `places` model alone: speed at scale, and quality beside its peers.

python benchmarks/models/places.py speed [--venues N] [--users N]   generated check-ins
python benchmarks/models/places.py ratings FOLDER                   TREC 2014 examples and profiles
"""

import argparse
import csv
import time
from pathlib import Path

import numpy as np

from headrace_models.batches import Checkins
from headrace_models.places import Places, PlacesQuery, PlacesSettings


def city(venues, users, count, seed=0):
    """Everybody returns to a few haunts, and tries places in their part of a town 40 km wide."""
    random = np.random.default_rng(seed)
    side = int(np.ceil(venues**0.5))
    user = random.integers(0, users, count)
    home = random.integers(0, side, (users, 2))
    haunts = home[:, None] + random.laplace(0, side / 30, (users, 20, 2)).astype(int)
    tried = home[user] + random.laplace(0, side / 10, (count, 2)).astype(int)
    usual = haunts[user, (20 * random.random(count) ** 2).astype(int)]
    row, column = (np.where(random.random((count, 1)) < 0.6, tried, usual) % side).T
    venue = row * side + column
    return Checkins.of(
        time=1.7e9 + np.arange(count) * 30_000 / users,
        user=np.array([f"u{number}" for number in range(users)], object)[user],
        venue=np.array([f"v{number}" for number in range(side * side)], object)[venue],
        category=np.array([f"c{number}" for number in range(200)], object)[venue * 7919 % 200],
        lat=40.5 + 0.36 * row / side,
        lon=-74.2 + 0.47 * column / side,
    )


def milliseconds(call):
    start = time.process_time()
    call()
    return 1000 * (time.process_time() - start)


def speed(options):
    count = options.checkins or max(4 * options.venues, 200_000)
    checkins, model = city(options.venues, options.users, count + 45_000), Places(PlacesSettings())
    warm = Places(PlacesSettings())
    warm.learn(checkins[:2000])
    warm.answer(PlacesQuery(user=checkins.user[0], lat=40.6, lon=-74.0))
    done = 0
    for size, total in ((10_000, count), (10_000, 20_000), (100, 20_000), (1, 5000)):
        batches = [checkins[start : start + size] for start in range(done, done + total, size)]
        spent, done = (
            sum(milliseconds(lambda batch=batch: model.learn(batch)) for batch in batches),
            done + total,
        )
        print(f"{total:,} check-ins in batches of {size:,}: {1000 * total / spent:,.0f} per CPU second")
    print(f"venues: {len(set(checkins.venue)):,}")
    for listed in (10, 100):
        queries = [
            PlacesQuery(user=user, lat=lat, lon=lon, count=listed)
            for user, lat, lon in zip(
                checkins.user[-1000:], checkins.lat[-1000:], checkins.lon[-1000:], strict=True
            )
        ]
        median, worst = np.percentile([milliseconds(lambda q=q: model.answer(q)) for q in queries], [50, 99])
        print(f"queries for {listed} places: median {median:.2f} ms, 99th percentile {worst:.2f} ms")
    print(f"state: {sum(len(row or b'') for row in model.rows().values()) / 1e6:.0f} MB")


def table(path):
    with open(path, encoding="utf-8", errors="replace") as file:
        return list(csv.DictReader(file))


def headrace_scores(examples, known, random):
    """The ratings arrive in a random order. The examples have no categories or coordinates."""
    user, venue = random.permutation(np.argwhere(~np.isnan(known))).T
    model, scores = Places(PlacesSettings()), np.zeros(known.shape)
    model.learn(
        Checkins.of(
            time=1.4e9 + 60 * np.arange(len(user)),
            user=list(map(str, user)),
            venue=list(map(str, venue)),
            category="place",
            lat=41.88,
            lon=-87.63,
            rating=known[user, venue],
            name=[examples[number]["title"] for number in venue],
            text=[examples[number]["description"] for number in venue],
        )
    )
    for person in range(len(known)):
        query = PlacesQuery(user=str(person), lat=41.88, lon=-87.63, count=100, new_only=True)
        for rank, place in enumerate(model.answer(query).places):
            scores[person, int(place.venue)] = 100 - rank
    return scores


def svm_scores(examples, known, popularity):
    """A per-user RBF SVM on TF-IDF: by its margin, and as in the paper, by its label and then popularity."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.svm import SVC

    texts = [f"{example['title']} {example['description']}" for example in examples]
    words, margins = TfidfVectorizer(stop_words="english").fit_transform(texts), np.zeros(known.shape)
    for person, ratings in enumerate(known):
        clear = (ratings < 2) | (ratings > 2)
        if len(set(ratings[clear] > 2)) == 2:
            svm = SVC(kernel="rbf", class_weight="balanced").fit(words[clear], ratings[clear] > 2)
            margins[person] = svm.decision_function(words)
    return margins + 1e-9 * popularity, (margins > 0) + popularity / 2


def precision_and_mrr(scores, ratings, held):
    figures = []
    for person, mask in enumerate(held):
        liked = ratings[person, mask][np.argsort(-scores[person, mask], kind="stable")] >= 3
        figures.append((liked[:5].sum() / 5, liked.any() / (1 + liked.argmax())))
    return np.mean(figures, axis=0)


def rated(options):
    examples = table(options.folder / "examples2014.csv")
    column = {example["id"]: number for number, example in enumerate(examples)}
    people = {}
    for path in sorted(options.folder.glob("profiles2014-*.csv")):
        for row in table(path):
            ratings = people.setdefault(row["id"], np.full(len(examples), np.nan))
            ratings[column[row["attraction_id"]]] = np.nan if row["website"] == "-1" else int(row["website"])
    ratings, figures = np.array(list(people.values())), {}
    for seed in range(options.splits):
        random, held = np.random.default_rng(seed), np.zeros(ratings.shape, bool)
        for mask, given in zip(held, ~np.isnan(ratings), strict=True):
            mask[random.choice(np.flatnonzero(given), round(0.3 * given.sum()), replace=False)] = True
        known = np.where(held, np.nan, ratings)
        popularity = np.tile((known >= 3).sum(axis=0) / (known >= 0).sum(axis=0), (len(known), 1))
        margins, labels = svm_scores(examples, known, popularity)
        rivals = {"popularity": popularity, "SVM margin": margins, "SVM label, then popularity": labels}
        for name, scores in (rivals | {"headrace": headrace_scores(examples, known, random)}).items():
            figures.setdefault(name, []).append(precision_and_mrr(scores, ratings, held))
    for name, found in figures.items():
        (precision, mrr), wins = np.mean(found, axis=0), np.greater(figures["headrace"], found).sum(axis=0)
        print(
            f"{name:28} P@5 {precision:.3f}  MRR {mrr:.3f}  splits that headrace wins: {wins[0]}, {wins[1]}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("speed")
    command.add_argument("--venues", type=int, default=5000)
    command.add_argument("--users", type=int, default=1000)
    command.add_argument("--checkins", type=int)
    command.set_defaults(run=speed)
    command = commands.add_parser("ratings")
    command.add_argument("folder", type=Path)
    command.add_argument("--splits", type=int, default=10)
    command.set_defaults(run=rated)
    arguments = parser.parse_args()
    arguments.run(arguments)
