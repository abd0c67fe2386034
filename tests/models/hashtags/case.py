import random

from headrace_models.batches import Tweets
from headrace_models.hashtags import HashtagQuery, HashtagSettings
from tests.models.case import Case

START = 1_700_000_000


def events(seed, count):
    chance, rows, time = random.Random(seed), [], START
    for number in range(count):
        time += chance.choice([0, 1, 60, 3600]) + (1e8 if number == 400 else 0)
        subject = chance.randrange(6)
        words = [f"w{subject}x{chance.randrange(20)}" for _ in range(chance.randrange(8))]
        words += chance.choices([f"#Tag{subject}", f"#rare{number}", "地震", "🔥", "@ann", "\0"], k=2)
        deleted, again = chance.random() < 0.03, chance.random() < 0.03
        rows.append(
            {
                "time": time - chance.choice([0, 0, 0, 5000]),
                "text": "" if deleted else " ".join(words),
                "id": chance.choice([None, *[str(number - chance.randrange(9) * (deleted or again))] * 9]),
                "user": chance.choice([None, f"u{subject}", f"u{chance.randrange(200)}"]),
                "repost": chance.random() < 0.1,
                "deleted": deleted,
            }
        )
    return Tweets.of(**{name: [row[name] for row in rows] for name in rows[0]})


def endless(chunk):
    numbers = range(chunk * 100, (chunk + 1) * 100)
    return Tweets.of(
        time=[START + number for number in numbers],
        text=[f"a{number} b{number} c{number} #t{number}" for number in numbers],
        id=[str(number) for number in numbers],
        user=[f"u{number}" for number in numbers],
    )


def queries(seed):
    return [
        HashtagQuery(text=f"w{seed}x1 w{seed}x2", user="u1"),
        HashtagQuery(text="w2x3 #tag2", count=100, time=START + 2e8),
        HashtagQuery(text=""),
    ]


CASE = Case(
    settings=HashtagSettings(topics=8, topic_memory=100, max_words=64, max_tags=64, max_users=64, max_ids=64),
    events=events,
    endless=endless,
    queries=queries,
)
