"""Users' text stays text in chat messages and on terminals."""

import pytest

from headrace.display import result_row
from headrace.notices import slack_body

EVENT = {
    "type": "event",
    "id": "1",
    "time": "2024-05-01T12:00:00Z",
    "region": "north",
    "size": 9,
    "keywords": ["fire"],
}


@pytest.mark.parametrize(
    "markup",
    [
        "<!channel>",
        "<@U123>",
        "@here",
        "#general",
        "https://evil.example/x",
        "evil.example",
        "[a](b)",
        "mailto:a",
    ],
)
def test_nothing_becomes_a_mention_or_a_link(markup):
    body = slack_body(EVENT | {"status": "started", "headline": f"look {markup} now"})
    assert markup not in body["text"]
    assert (
        body["text"]
        .replace("\u200b", "")
        .replace("&lt;", "<")
        .replace("&gt;", ">")
        .endswith(f"look {markup} now")
    )
    assert body["result"]["headline"] == f"look {markup} now"


def test_an_event_is_news_once():
    assert slack_body(EVENT | {"status": "updated", "headline": "more"}) is None


def test_a_row_of_tail_holds_no_control_characters(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    hostile = "\x1b[2J\x9b31m\r\n\u202e[red]<b>"
    row = result_row(EVENT | {"region": hostile, "keywords": [hostile]})
    assert row.isprintable()
    assert row.count("[red]<b>") == 2
