"""Every view of the page, driven in headless Chromium against real Kafka and Redis."""

import os
import pty
import re
import shutil
import subprocess
import time
from contextlib import suppress

import pytest
from playwright.sync_api import expect, sync_playwright

from headrace.demo import simulate
from headrace.inputs.encoding import encode
from headrace.pipelines import BUILT_IN
from headrace.servers.process import free_port
from headrace.testing.system import COMMAND
from tests.system.support import MEAN, readings

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-first-run"]
MARKUP = '<b id="planted">x</b><img src=x onerror=alert(1)>\x1b[2J'
AS_TEXT = MARKUP.replace("\x1b", "\\u001b")
CHOSEN = '[aria-pressed="true"]'
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def page(browser):
    """A test fails if a script raises, the security policy objects, or planted markup takes effect."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 800}, locale="en-GB"), []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda message: "Security Policy" in message.text and faults.append(message.text))
    yield page
    planted = page.locator("#planted, main img").count()
    context.close()
    assert not faults
    assert not planted


@pytest.fixture
def visit(page, demo):
    return lambda place: page.goto(f"{demo.worker.url}/#/{place}")


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title))


def traces(page):
    """The values of each named trace of the chart."""
    page.wait_for_function("() => document.querySelector('.chart').data")
    return page.evaluate(
        "Object.fromEntries(document.querySelector('.chart').data.map((t) => [t.name, t.y]))"
    )


def test_the_overview_shows_rates_and_rejections_and_loads_nothing_from_elsewhere(page, visit, demo):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    demo.system.send("tweets", [MARKUP.encode()])
    visit("overview")
    expect(page.get_by_text("Simulated city")).to_be_visible()
    expect(page.locator("a.card .state")).to_have_text(["running"] * 6)
    expect(page.locator(".figures.large dd").first).to_have_text(re.compile(r"^[1-9]"))
    expect(page.get_by_role("row").filter(has_text=AS_TEXT).first).to_contain_text("JSON")
    page.locator("a.card", has_text="Sensors").press("Enter")
    expect(page.locator(".chart .scatterlayer")).to_be_attached()
    assert all(url.startswith(demo.worker.url) for url in requested)


def test_a_sensor_shows_its_fan_fills_and_faults_and_its_name_as_text(page, visit, demo):
    values = [20 + n * 7 % 5 / 10 for n in range(200)]
    values[185], values[192] = None, 90
    start = round(time.time()) - 60 * len(values)
    demo.system.send(
        "readings",
        [{"sensor": MARKUP, "time": start + 60 * n, "value": value} for n, value in enumerate(values)],
    )
    visit("sensors")
    page.get_by_label("Search sensors").fill("PLANTED")
    expect(page.locator("button.item")).to_have_count(1)
    page.locator("button.item").click()
    expect(page.get_by_role("heading", name=AS_TEXT)).to_be_visible()
    expect(page.locator(".chart .annotation")).to_have_text("spike")
    expect(card(page, "Faults and alerts").get_by_role("row").filter(has_text=AS_TEXT)).to_contain_text(
        "spike"
    )
    drawn = traces(page)
    assert drawn["forecast"][1:] == demo.worker.ask("sensors", sensor=MARKUP)["values"]
    assert drawn["fills"] == [pytest.approx(20.2, abs=1)]
    assert drawn["readings"][-5:] == pytest.approx(values[-5:])

    page.reload()
    expect(page.get_by_role("heading", name=AS_TEXT)).to_be_visible()
    assert AS_TEXT[:30] in (shown := on_a_terminal(demo, "sensors", "--key", MARKUP))
    assert "\x1b" not in shown


def on_a_terminal(demo, *arguments):
    ours, theirs = pty.openpty()
    command = [*COMMAND, *demo.system.arguments("tail", "--from-start", "--no-follow", *arguments)]
    with (
        subprocess.Popen(command, stdout=theirs, env=os.environ | {"COLUMNS": "2000"}),
        open(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        chunks = []
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := screen.read(65_536):
                chunks.append(chunk)
    return b"".join(chunks).decode()


def test_thousands_of_sensors_are_paged_and_searched(page, visit, demo):
    demo.system.send(
        "readings", [{"sensor": f"bulk/{n:04}", "time": time.time(), "value": n} for n in range(2000)]
    )
    visit("sensors")
    search, rows = page.get_by_label("Search sensors"), page.locator("button.item")
    expect(page.get_by_text(re.compile(r"^2,0\d\d sensors$"))).to_be_visible()
    search.fill("ulk/12")
    expect(page.get_by_text("100 found")).to_be_visible()
    page.get_by_role("button", name="Next").click()
    expect(rows.first).to_contain_text("bulk/1250")
    expect(page.get_by_role("button", name="Next")).to_be_disabled()
    page.get_by_role("button", name="Previous").click()
    expect(rows.first).to_contain_text("bulk/1200")
    search.fill("nothing of the kind")
    expect(page.get_by_text("No sensor matches")).to_be_visible()


def test_patterns_have_their_cliques_on_the_map(page, visit):
    visit("colocation")
    page.get_by_label("With").select_option("Coffee Shop")
    expect(page.locator("button.item", has_not_text="Coffee Shop")).to_have_count(0)
    expect(page.locator(".map .streets")).to_have_attribute("d", re.compile("^M"))
    page.locator("button.item").nth(1).press("Enter")
    categories = page.locator(f"{CHOSEN} .line > span").text_content().split(" + ")
    expect(card(page, "Who takes part").locator(".badge")).to_have_text(categories)
    assert page.locator(".map .dot").count() == len(categories) * page.locator(".map .halo").count() > 0
    ruler = page.locator(".ruler").text_content()
    page.locator(".map .dot").last.click()
    expect(page.locator(".ruler")).not_to_have_text(ruler)


def test_tags_follow_typing_and_topics_are_listed(page, visit):
    visit("hashtags")
    best, post = page.locator(".tags button").first, page.get_by_label("Post")
    post.fill("")
    post.press_sequentially("the referee gave a penalty")
    expect(best).to_contain_text(re.compile("#(Rovers|football|matchday)"))
    best.click()
    expect(post).to_have_value(re.compile(r"penalty #\w+ $"))
    expect(page.locator(".topic", has_text="#coffee").first).to_be_visible()


def test_events_are_listed_mapped_and_on_a_timeline(page, visit):
    visit("events")
    rows = page.locator("button.item")
    page.get_by_label("In the last").select_option("day")
    expect(rows.nth(15)).to_be_attached()
    name = rows.nth(2).locator("strong").text_content()
    rows.nth(2).click()
    expect(page.locator(CHOSEN)).to_contain_text(name)
    expect(page.locator(".map .label", has_text=name[:30]).first).to_be_visible()
    expect(page.locator(".chart .point")).to_have_count(rows.count())
    page.get_by_label("In the last").select_option("6 hours")
    expect(rows.nth(12)).not_to_be_attached()


def test_two_clicks_or_the_keyboard_tell_where_to_wait(page, visit):
    visit("rideshare")
    expect(card(page, "Busiest in the last hour")).to_contain_text(re.compile("Street|Avenue"))
    canvas = page.get_by_role("application")
    canvas.click(position={"x": 300, "y": 280})
    expect(page.get_by_text("Now click where you are going")).to_be_visible()
    box, you = canvas.bounding_box(), page.locator(".map g.ink .dot").bounding_box()
    assert you["x"] + you["width"] / 2 - box["x"] == pytest.approx(300, abs=2)
    assert you["y"] + you["height"] / 2 - box["y"] == pytest.approx(280, abs=2)
    canvas.click(position={"x": 420, "y": 240})
    expect(page.locator(".verdict")).to_have_text(re.compile("Worth waiting|Take your own taxi"))
    expect(page.locator(".map .sign")).to_have_count(page.locator(".spot").count())

    clicked = page.url
    for key in ["Enter", "ArrowLeft", "ArrowLeft", "+", "Enter"]:
        canvas.press(key)
    expect(page.locator(".spot").first).to_contain_text("%")
    assert page.url != clicked


def test_places_come_with_reasons(page, visit, demo):
    here = {"lat": 41.022, "lon": -30.977}
    visit("places?at={lat},{lon}".format(**here))
    expect(page.locator(".suggestion")).to_have_count(8)
    expect(page.locator(".map .sign")).to_have_count(8)
    page.get_by_label("Only places that they have not been to").check()
    best = demo.worker.ask("places", user="ada.abara", new_only=True, count=8, **here)["places"][0]
    expect(page.locator(".suggestion", has_text=best["name"]).first).to_contain_text(best["why"][:12])
    page.get_by_role("application").click(position={"x": 60, "y": 60})
    assert "41.022%2C" not in page.url


def test_a_region_can_be_chosen_and_its_markup_stays_text(page, visit, demo):
    region, now = "<i>North & South</i>", time.time()
    place = {"region": region, "lat": 10, "lon": 10}
    visits = [
        {"venue": f"v{n % 2}", "category": [MARKUP, "Cafe"][n % 2], "user": f"u{n}", "time": now - 99 + n}
        for n in range(12)
    ]
    demo.system.send("checkins", [one | place | {"name": MARKUP} for one in visits])
    usual = simulate("tweets", now - 30 * 3600, now - 600, scale=0.05)
    usual.region[:] = region
    burst = [
        {
            "text": f"zeppelin moored at the lighthouse {n * 'wow '} {MARKUP} #airship",
            "user": f"u{n}",
            "id": n,
            "time": now - 99 + n,
        }
        for n in range(40)
    ]
    demo.system.send("tweets", [*encode("tweets", usual), *(tweet | place for tweet in burst)])

    visit("colocation")
    page.get_by_label("Region").select_option(label=region)
    expect(page.locator(CHOSEN)).to_contain_text(f"{AS_TEXT} + Cafe")
    page.get_by_role("link", name="Places").click()
    expect(page.locator(".suggestion strong").first).to_contain_text(AS_TEXT)
    expect(page.locator(".map .label", has_text=AS_TEXT[:30]).first).to_be_visible()
    page.get_by_role("link", name="Events").click()
    expect(page.locator(CHOSEN)).to_contain_text(AS_TEXT)
    assert "\x1b" not in (shown := on_a_terminal(demo, "events", "--key", region))
    assert AS_TEXT in shown
    # Keywords hold no markup today, but they do pass through Plotly, which reads tags.
    escaped = page.evaluate("async (text) => (await import('./static/chart.js')).literal(text)", "<b>&")
    assert escaped == "&lt;b&gt;&amp;"


def test_every_view_fits_a_phone_in_the_dark(page, visit):
    page.set_viewport_size({"width": 360, "height": 700})
    page.emulate_media(color_scheme="dark")
    for name in ["overview", *BUILT_IN]:
        visit(name)
        expect(page.locator("nav [aria-current]")).to_have_attribute("href", f"#/{name}")
        expect(page.locator(".item, td").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 20, 22)")
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    expect(page.locator("body")).to_have_css("background-color", "rgb(245, 246, 246)")


def test_views_of_an_empty_region_say_what_to_do(page, visit):
    advice = {
        "colocation": "headrace.checkins",
        "hashtags": "headrace.tweets",
        "events": "Learning what is usual",
        "rideshare": "headrace.gps",
        "places": "headrace.checkins",
    }
    for name, text in advice.items():
        visit(f"{name}?region=nowhere")
        expect(page.locator(".empty", has_text=text)).to_be_visible()


def test_only_the_pages_own_files_are_served(demo):
    assert demo.worker.request("/static/views/sensors.js")[0] == 200
    assert demo.worker.request("/static/..%2Fpage.py")[0] == 404


def test_a_token_tiles_a_pipeline_of_ones_own_and_a_lost_connection(page, headrace):
    tiles, token = f"http://127.0.0.1:{free_port()}", "sixteen-characters"
    page.route(f"{tiles}/**", lambda route: route.fulfill(status=204))
    headrace.settings |= {"map_tiles": tiles + "/{z}/{x}/{y}.png", "token": token, "shards": 1}
    worker = headrace.up("sensors", "colocation", MEAN)
    page.goto(f"{worker.url}/?token={token}")
    expect(page.get_by_text("Nothing has been rejected")).to_be_visible()
    expect(page.get_by_text("Simulated city")).to_be_hidden()
    page.locator("nav").get_by_role("link", name="Sensors").click()
    expect(page.get_by_text(f"Send readings to the topic {headrace.topic('readings')}")).to_be_visible()

    page.locator("nav").get_by_role("link", name="Co-location").click()
    headrace.send(
        "checkins", [{"time": time.time(), "category": kind, "lat": 51.5, "lon": -0.12} for kind in "ab"]
    )
    with page.expect_response(f"{tiles}/17/65492/43589.png"):
        expect(page.locator(CHOSEN)).to_contain_text("a + b")

    page.locator("nav a").last.click()
    headrace.send("readings", readings(0, 3))
    expect(card(page, "Latest results")).to_contain_text("probe-2")

    worker.stop()
    expect(page.get_by_role("alert")).to_contain_text("the connection to the worker is lost")
    expect(card(page, "Latest results")).to_contain_text("probe-2")
    headrace.send("readings", readings(3, 6))
    headrace.up(MEAN, f"--port={worker.url.rpartition(':')[2]}", wait=False)
    expect(card(page, "Latest results")).to_contain_text("probe-5", timeout=90_000)
    expect(page.get_by_role("status")).to_have_text("Live")
    expect(page.get_by_role("alert")).to_be_hidden()
