"""The HTML page in headless Chromium. It may hold no script, so a page around it measures it."""

import html
import json
import os
import re
import shutil
import subprocess
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from support.reports import HOSTILE, SAMPLE, passing, saying

import rlvet
from rlvet.report.html import render_fragment, render_page

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not CHROMIUM, reason="There is no chromium on PATH."),
]

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--dump-dom"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    *["--no-sandbox"] * (os.geteuid() == 0),
]
MEASURE = """<script>onload = () => {
  const seen = {};
  for (const frame of document.querySelectorAll("iframe")) {
    const page = frame.contentDocument, all = (selector) => [...page.querySelectorAll(selector)];
    const style = (selector) => frame.contentWindow.getComputedStyle(all(selector)[0]);
    all("details").forEach((details) => details.open = true);
    seen[frame.name] = {
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      ink: style("h1").color,
      paper: all(".rlvet").length && style(".rlvet").backgroundColor,
      images: all("img").map((image) => image.naturalWidth),
      episodes: all(".episode").map((box) => box.getBoundingClientRect().top),
      host: all("#host, #host *").map((one) => {
        const css = frame.contentWindow.getComputedStyle(one);
        return [css.color, css.font, css.margin, css.padding, css.border, css.backgroundColor];
      }),
    };
  }
  document.body.textContent = JSON.stringify(seen);
}</script>"""
HOST = (
    '<div id="host"><h1>a</h1><p class="box aside">b</p><table><tr><td>c</table><pre>d</pre></div>'
)


@pytest.fixture(scope="module")
def browsed(tmp_path_factory):
    """Returns the measures of each page, and the paths that the browser asked for."""
    folder, report = tmp_path_factory.mktemp("site"), rlvet.Report.load(SAMPLE)
    page = render_page([report])
    without_policy = re.sub("<meta http-equiv.*?>", "", page)
    tampering = '<img src="/{0}.png"><script>fetch("/{0}.txt")</script></main>'
    frames = {
        "wide": (page, 1200, "light"),
        "dark": (page, 1200, "dark"),
        "phone": (page, 340, "light"),
        "crowded": (render_page([saying(HOSTILE), saying("W" * 300), passing()]), 340, "light"),
        "tampered": (page.replace("</main>", tampering.format("refused")), 800, "light"),
        "control": (without_policy.replace("</main>", tampering.format("allowed")), 800, "light"),
        "host": (f"<!doctype html>{HOST}", 800, "light"),
        "notebook": (f"<!doctype html>{HOST}{render_fragment(report)}", 800, "light"),
    }
    outer, asked = MEASURE, set()
    for name, (source, width, scheme) in frames.items():
        (folder / f"{name}.html").write_text(source, encoding="utf-8")
        style = f"width: {width}px; color-scheme: {scheme}"
        outer += f'<iframe name="{name}" src="{name}.html" style="{style}"></iframe>'
    (folder / "index.html").write_text(outer)

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            asked.add(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        data, url = f"--user-data-dir={folder}/data", f"http://127.0.0.1:{server.server_port}"
        command = [CHROMIUM, *FLAGS, data, url]
        dom = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
        server.shutdown()
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    return seen, asked - {"/", "/favicon.ico", *(f"/{name}.html" for name in frames)}


def brightness(colour):
    return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3


def test_the_page_asks_for_nothing_even_if_markup_gets_into_it(browsed):
    _, asked = browsed
    assert asked - {"/allowed.txt"} == {"/allowed.png"}


def test_the_animations_load(browsed):
    assert browsed[0]["wide"]["images"] == [72, 72]


def test_the_colours_follow_light_and_dark(browsed):
    light, dark = browsed[0]["wide"], browsed[0]["dark"]
    assert brightness(light["ink"]) < 60 < 200 < brightness(light["paper"])
    assert brightness(dark["paper"]) < 60 < 200 < brightness(dark["ink"])


def test_the_traces_are_side_by_side_where_there_is_room(browsed):
    seen, _ = browsed
    assert len(set(seen["wide"]["episodes"])) == 1
    assert len(set(seen["phone"]["episodes"])) == 2


@pytest.mark.parametrize("name", ["phone", "crowded"])
def test_nothing_runs_off_a_phones_screen(browsed, name):
    assert browsed[0][name]["overflow"] == 0


def test_a_notebooks_own_elements_keep_their_style(browsed):
    seen, _ = browsed
    assert seen["notebook"]["host"] == seen["host"]["host"] != []
    assert seen["notebook"]["paper"] == seen["wide"]["paper"]
