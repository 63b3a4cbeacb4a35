"""The web page in a real browser. Ana has a stuck job with a hostile name, a dead chain, and a job in the queue."""

import contextlib
import re
import types

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support import expected_conditions, ui

from harness import lab
from harness.browser import Browser
from harness.office import Office
from harness.page import WEB, visit

pytestmark = pytest.mark.xdist_group("web_browser")

NAME = '<img src=x onerror=alert(1)>"&amp;{{user}}'
# The least contrast of any text with what lies behind it, as WCAG defines it.
LEAST_CONTRAST = """
const paint = document.createElement("canvas").getContext("2d");
const luminance = colour => {
  paint.fillStyle = colour;
  paint.fillRect(0, 0, 1, 1);
  const [r, g, b] = [...paint.getImageData(0, 0, 1, 1).data].map(c => ((c / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const behind = part => {
  const colour = getComputedStyle(part).backgroundColor;
  return colour == "rgba(0, 0, 0, 0)" ? behind(part.parentNode) : colour;
};
const ratios = [...document.body.querySelectorAll("*")].filter(part => part.innerText)
  .map(part => luminance(getComputedStyle(part).color) / luminance(behind(part)));
return [Math.min(...ratios.map(ratio => Math.max(ratio, 1 / ratio))), luminance(behind(document.body))];
"""


@pytest.fixture(scope="module")
def scene(host):
    with lab.Cluster(**lab.NO_ACCOUNTING) as cluster, contextlib.closing(Office(web=WEB)) as office:
        office.subscribe("ana", ["email"])
        lab.sh("scontrol update NodeName=c1 State=drain Reason=fan")
        lab.sh("scontrol create reservation Start=now+20days Duration=60 Users=root Flags=maint Nodes=ALL")
        cluster.running("-N2 -n32")
        stuck = cluster.submit(f"-t 3-0 -J '{NAME}'")
        chain = [cluster.submit("-J prepare -H")]
        for name in ("align", "x" * 80):
            chain.append(cluster.submit(f"-J {name} -d afterok:{chain[-1]}"))
        lab.sh(f"scancel {chain[0]}", "ana")
        last = cluster.submit("-N2 --exclusive")
        link = office.json("status")["link"]
        lab.expect(lambda: f"Job {last}" in (page := visit(link).text) and "was cancelled" in page, "no poll", 60)
        with Browser() as browser:
            yield types.SimpleNamespace(office=office, browser=browser, link=link, stuck=stuck, chain=chain)


def press(browser, selector):
    """Presses Enter on a control, or on the button of a hidden field's form, and waits for the next page."""
    button = browser.one(selector)
    if button.get_attribute("type") == "hidden":
        button = button.find_element("xpath", "ancestor::form//button")
    button.send_keys(Keys.ENTER)
    ui.WebDriverWait(browser, 60, 0.05, [Exception]).until(expected_conditions.staleness_of(button))
    return browser.one("main").text


def test_it_shows_names_as_text_true_pictures_and_nothing_from_elsewhere(scene):
    browser = scene.browser
    browser.show(scene.link)
    assert NAME in browser.one(f"#job-{scene.stuck} h2").text and not browser.all("img")
    assert [step.text for step in browser.all(".chain strong")] == scene.chain
    used, _, out, total = lab.sh("sinfo -h -p batch -o %C").split("/")
    assert f"{used} of {total} in use, {out} out of service" in browser.one(".load").text
    bar, filled = browser.all(".load .bar")[1], browser.all(".load .used")[1]
    assert filled.rect["width"] / bar.rect["width"] == pytest.approx(int(used) / int(total), abs=0.01)
    assert browser.one("article.waiting").text.count("too few waits like this one to forecast") == 1
    assert "Maintenance starts" in browser.one(".side").text
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.get_log("browser") == []  # such as a breach of the content security policy


@pytest.mark.parametrize(("width", "scheme"), [(360, "light"), (360, "dark"), (1280, "dark")])
def test_each_page_fits_the_screen_and_can_be_read(scene, width, scheme):
    for link in (scene.link, scene.office.qbot("report --link", None).strip(), scene.link[:-1]):
        scene.browser.show(link, width, scheme)
        assert scene.browser.execute_script("return document.documentElement.scrollWidth") <= width
        contrast, brightness = scene.browser.execute_script(LEAST_CONTRAST)
        assert contrast >= 4.5 and (brightness < 0.5) == (scheme == "dark")


def test_tab_reaches_every_control_and_enter_copies_a_fix(scene):
    browser = scene.browser
    browser.show(scene.link)
    controls = browser.all("a, button, select, input:not([type=hidden])")
    assert all(control.accessible_name for control in controls)
    browser.execute_script("window.seen = new Set(); addEventListener('focusin', event => seen.add(event.target))")
    ActionChains(browser).send_keys(Keys.TAB * (len(controls) + 12)).perform()  # a time has several parts
    assert browser.execute_script("return seen.size") == len(controls)

    browser.set_permissions("clipboard-read", "granted")
    button = browser.one(f"#job-{scene.stuck} .copy")
    button.send_keys(Keys.ENTER)
    lab.expect(lambda: button.text == "Copied", "the button does not answer")
    copied = browser.execute_script("return navigator.clipboard.readText()")
    assert copied == scene.office.json(f"why {scene.stuck}")["jobs"][0]["fixes"][0]["commands"][0]


def test_a_sites_own_style_passes_the_policy(scene, scratch):
    (scratch / "web").mkdir()
    (scratch / "web/site.css.mustache").write_bytes("\ufeff/* é */\r\n:root { --accent: rgb(1, 2, 3); }\r\n".encode())
    scene.office.reload(site={"templates": scratch})
    scene.browser.show(scene.link)
    scene.office.reload(site=None)
    assert scene.browser.one("a").value_of_css_property("color") == "rgba(1, 2, 3, 1)"


def test_every_form_works_without_javascript(scene):
    browser, office = scene.browser, scene.office
    browser.show(scene.link, 360, javascript=False)
    assert not browser.one(".copy").is_displayed()

    assert "Muted" in press(browser, f"#job-{scene.stuck} [value=mute]")
    assert [mute["job"] for mute in office.json("status")["mutes"]] == [scene.stuck]
    assert "Muted" not in press(browser, f"#job-{scene.stuck} [value=unmute]")
    assert re.search(r"Every job is muted until \w{3} \d", press(browser, "#settings [value=mute]"))
    press(browser, "#settings [value=unmute]")
    assert office.json("status")["mutes"] == []

    ui.Select(browser.one("[name=days]")).select_by_visible_text("Sundays")
    assert "The next is due Sun" in press(browser, "[value=digest]")
    press(browser, "[aria-label='Save the quiet hours']")
    browser.one("#zone").clear()
    browser.one("#zone").send_keys("berlin")
    press(browser, "#zone")
    settings = {key: setting["value"] for key, setting in office.json("status")["settings"].items()}
    wanted = {"digest": "weekly sun 08:00", "quiet_hours": "22:00-07:00", "timezone": "Europe/Berlin"}
    assert wanted.items() <= settings.items()
    assert "You have none" in press(browser, "[name=off]")

    assert "You have left" in press(browser, "[value=leave]")
    assert "on" not in [channel["state"] for channel in office.json("status")["channels"]]
