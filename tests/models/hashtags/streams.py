"""Small streams with planted subjects."""

import random

from headrace_models.batches import Tweets
from headrace_models.hashtags import HashtagModel, HashtagQuery, HashtagSettings


class Stream:
    """A model, and a way to post to it once a minute."""

    def __init__(self, **settings):
        self.model = HashtagModel(HashtagSettings(**settings))
        self.time, self.chance = 1_700_000_000, random.Random(0)

    def post(self, texts, step=60, **columns):
        times = [self.time + step * (row + 1) for row in range(len(texts))]
        self.time = times[-1]
        return self.model.learn(Tweets.of(time=times, text=texts, **columns)).results

    def words(self, subject, count=6):
        return " ".join(f"{subject}x{word}" for word in self.chance.sample(range(20), count))

    def chatter(self, subjects, count, tagged=0.5):
        """Tweets by 200 authors, each on one subject and with one word that any subject may have."""
        texts = [
            f"{self.words(subject)} {self.words('any', 1)}"
            + f" #{subject}tag" * (self.chance.random() < tagged)
            for subject in self.chance.choices(subjects, k=count)
        ]
        return self.post(texts, user=[f"u{self.chance.randrange(200)}" for _ in texts])

    def ask(self, text, **fields):
        return [found.tag for found in self.model.answer(HashtagQuery(text=text, **fields)).tags]

    def stored(self):
        return b"".join(row for _, row in sorted(self.model.rows(everything=True).items()))
