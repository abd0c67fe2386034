import random
import re

import numpy as np
import pytest

from headrace_models.text import EMOJI, HASHTAG, LINK, MENTION, NUMBER, WORD, tokenise

MARKS = {WORD: "", HASHTAG: "#", MENTION: "", NUMBER: "number:", EMOJI: "emoji:", LINK: "link:"}


def shown(tokens, text=0):
    span = range(tokens.starts[text], tokens.starts[text + 1])
    return " ".join(MARKS[tokens.kinds[token]] + tokens.text(token) for token in span)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", ""),
        (" \n\0.# @ ", ""),
        ("Ann's 2nd try, 1999", "ann s 2nd try number:1999"),
        ("see HTTPS://t.co/a#b?c=@d www.x.org ok", "see link:https://t.co/a#b?c=@d link:www.x.org ok"),
        ("http: www. awww.no", "http www awww no"),
        ("@Ann. @bo@mas.to @cy.bsky.social a@b.c", "@ann @bo@mas.to @cy.bsky.social a b c"),
        ("a &amp; b &#35;c &#x41;&lt;3 R&D&notes", "a b #c a number:3 r d notes"),
        ("&#" + "9" * 5000 + ";", "number:" + "9" * 5000),
        ("fire🔥🔥 👍🏽 ❤️ 🇫🇷 #️⃣ Foo™", "fire emoji:🔥 emoji:🔥 emoji:👍 emoji:❤ emoji:🇫🇷 foo"),
        ("#Straße #ΣΟΦΌΣ #İzmir ＃ＡＢ #𝐁𝐨𝐥𝐝", "#strasse #σοφόσ #izmir #ab #bold"),
        ("#cafe\u0301 #भूकंप #زلزال", "#café #भूकंप #زلزال"),
        ("#1 #2020vision C#sharp #a#b", "number:1 #2020vision c sharp #a #b"),
        ("東京で地震M7 火", "東京 京で で地 地震 m7 火"),
        ("今天#北京暴雨#很大", "今天 #北京暴雨 很大"),
        ("น้ำท่วม", "น้ํา ําท่ ท่ว วม"),
        ("서울 지진", "서울 지진"),
        ("co\xadoperate \ud800x", "cooperate x"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_splits(text, expected):
    assert shown(tokenise([text])) == expected


def test_agrees_with_a_regular_expression_on_plain_text():
    chance = random.Random(0)
    for _ in range(500):
        text = "".join(chance.choices("abÉ1_ ,", k=20)).replace(",", chance.choice([",", " #"]))
        expected = [
            f"number:{word}" if word.isdigit() else mark + word
            for mark, word in re.findall(r"(#?)(\w+)", text.lower())
        ]
        assert shown(tokenise([text])) == " ".join(expected)


def test_texts_of_a_batch_are_independent_and_hashes_follow_the_folded_text():
    chance = random.Random(1)
    pieces = [*"aAbßs1#@. 地震\0🔥🇫\u0301\u200d", "http://", "&amp;"]
    texts = ["".join(chance.choices(pieces, k=chance.randrange(8))) for _ in range(2000)]
    tokens = tokenise(texts)
    assert [shown(tokens, row) for row in range(len(texts))] == [shown(tokenise([text])) for text in texts]
    pairs = {(tokens.text(token), key) for token, key in enumerate(tokens.hashes.tolist())}
    assert len(pairs) == len({text for text, _ in pairs}) == len({key for _, key in pairs})


def test_keeps_the_spelling_and_marks_stop_words():
    tokens = tokenise(["The #The war и Flood"])
    assert [tokens.spelling(token) for token in np.flatnonzero(~tokens.stop)] == ["The", "war", "Flood"]


def test_takes_no_texts_and_long_ones():
    assert tokenise([]).starts.tolist() == [0]
    assert tokenise(["word " * 10_000]).starts.tolist() == [0, 10_000]
