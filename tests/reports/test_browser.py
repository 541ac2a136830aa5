"""The page in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import gamespec

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]

pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture(scope="module")
def address(hostile, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "report.html"
    gamespec.report(hostile, path)
    return path.as_uri()


@pytest.fixture
def page(browser, address):
    """Fails the test on any script error, refused resource, or request for something else."""
    page, complaints, requests = browser.new_page(), [], []
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)
    yield page
    page.close()
    assert complaints == []
    assert requests == [address]


def test_the_replay_steps_by_button_key_and_clock(page, hostile):
    card = page.get_by_role("article", name="A punishment")
    frame, counter = card.locator(".frame:visible"), card.locator("output")
    cooperate, defect = hostile.game.actions[1]
    expect(frame).to_contain_text(f"plays {defect}, where the plan says {cooperate}")

    card.get_by_role("button", name="Next").click()
    expect(frame).to_contain_text("is being punished")
    for key, place in [("ArrowRight", 3), ("End", 4), ("ArrowRight", 4), ("ArrowLeft", 3), ("Home", 1)]:
        page.keyboard.press(key)
        expect(counter).to_have_text(f"{place} of 4")
    card.get_by_role("button", name="Last step").click()
    expect(frame).to_contain_text("is forgiven")
    card.get_by_role("button", name="Back").click()
    card.get_by_role("button", name="Play").click()
    expect(counter).to_have_text("4 of 4")
    expect(page.get_by_role("article", name="Cooperation").locator("output")).to_have_text("1 of 6")


def test_names_stay_text(page, hostile):
    game = hostile.game
    assert page.locator("h1").inner_text() == game.name
    assert page.locator(".description").inner_text() == game.description
    assert page.title().startswith(game.name)
    assert set(game.players) <= set(page.locator("#exact td").all_inner_texts())
    assert "return of =1+1" in page.locator("#exact svg text").all_text_contents()
    assert page.locator("script").count() == 1
    assert page.locator("img, #injected").count() == 0
    assert page.evaluate("window.hit") is None


@pytest.mark.parametrize("width", [340, 760, 1280])
def test_nothing_sticks_out_of_the_window_or_of_a_chart(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    outside = """texts => texts.filter(text => {
        const own = text.getBoundingClientRect(), frame = text.closest("svg").getBoundingClientRect();
        return own.left < frame.left || own.right > frame.right || own.top < frame.top
            || own.bottom > frame.bottom;
    }).map(text => text.textContent)"""
    assert page.locator(".chart text").count() > 100
    assert page.locator(".chart text").evaluate_all(outside) == []


def test_without_scripts_every_step_shows(browser, address):
    page = browser.new_page(java_script_enabled=False)
    page.goto(address)
    assert page.get_by_role("article", name="A punishment").locator(".frame:visible").count() == 4
    assert page.locator("button:visible").count() == 0
