"""The HTML page and the SVG flame graph, in Chromium."""

import gzip
import random
from xml.etree import ElementTree

import pytest

from support.chromium import Chromium
from support.pprof import foreign_profile
from support.product import run
from support.reports import FORMAT_1, folded
from support.workloads import WORKLOADS, build

pytestmark = pytest.mark.xdist_group("chromium")

NOW = "app;main;parse;walk;walk;read_[k] 50\napp;main;load;read_[k] 20\napp;main;load 10\nhelper;main;sum 20\n"
BEFORE = "app;main;parse;walk;walk;read_[k] 10\napp;main;load;read_[k] 10\napp;main;gone 30\n"
AWKWARD = ["</script><b>bold</b>", "<!-- <script>", "\"quoted\" & 'so'", "vector<int>::operator<<", "]]>",
           "constructor", "計算", "a\ufffeb", "bell\x07"]
SHOWN = [*AWKWARD[:-2], "a\ufffeb", "bell\\x07"]


@pytest.fixture(name="browser", scope="module")
def fixture_browser(tmp_path_factory):
    browser = Chromium(tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture(name="convert")
def fixture_convert(tmp_path):
    def convert(content, suffix, *args):
        (tmp_path / "in").write_bytes(content if isinstance(content, bytes) else content.encode())
        run("report", tmp_path / "in", "-o", tmp_path / f"out.{suffix}", *args)
        return tmp_path / f"out.{suffix}"
    return convert


def table(browser, selector):
    return [" ".join(row.split()) for row in browser.texts(f"{selector} tr")]


def status(browser):
    return browser.texts("#status")[0]


def test_the_flame_graph_moves_zooms_searches_and_inverts_by_keyboard(browser, convert):
    browser.open(convert(NOW, "html"))
    assert browser.texts("#frames div") == ["all", "main", "parse", "load", "sum", "walk", "read", "walk", "read"]
    browser.press("ArrowDown", "ArrowDown", "ArrowRight")
    assert status(browser) == "load · 30.00% · 30 samples"
    browser.press("Enter")
    assert browser.texts("#frames div") == ["load", "read", "main", "all"]
    assert browser.evaluate("select('#frames div').map(box => box.style.width)")[:2] == ["100%", "66.6667%"]
    browser.press("Escape", "/", *"WAL", "Enter")
    assert (browser.texts(".match"), browser.texts("#matched")) == (["walk", "walk"], ["matched: 50.00%"])
    browser.press("Escape", "i", "ArrowDown")
    assert status(browser) == "read · [kernel] · 70.00% · 70 samples"
    browser.press("ArrowDown", "ArrowRight")
    assert status(browser) == "load · 20.00% · 20 samples"
    assert not browser.faults()


def test_functions_have_callers_and_callees_and_threads_narrow_them(browser, convert):
    browser.open(convert(NOW, "html"))
    browser.press("2")
    assert table(browser, "#function-rows") == [
        "70.00% 70.00% [kernel] read", "20.00% 20.00% sum", "10.00% 30.00% load", "0.00% 100.00% main",
        "0.00% 50.00% parse", "0.00% 50.00% walk"]
    assert (table(browser, "#callers"), table(browser, "#callees")) == (["50.00% walk", "20.00% load"], [])
    browser.press("ArrowDown", "ArrowDown")
    assert (table(browser, "#callers"), table(browser, "#callees")) == (["30.00% main"], ["20.00% read"])
    browser.press("3")
    assert table(browser, "#thread-rows") == ["80.00% 80 samples app", "20.00% 20 samples helper"]
    browser.press("ArrowDown", "Enter")
    assert browser.texts("#frames div") == ["all", "main", "sum"]
    browser.press("Escape")
    assert "parse" in browser.texts("#frames div")


def test_a_baseline_colours_the_graph_and_lists_what_is_gone(browser, convert, tmp_path):
    (tmp_path / "before").write_text(BEFORE)
    browser.open(convert(NOW, "html", "--baseline", tmp_path / "before"))
    assert browser.texts("#baseline") == ["Baseline: 50 samples"]
    assert {"parse", "load", "sum"} <= set(browser.texts(".grew"))
    browser.press("2")
    assert table(browser, "#function-rows")[0] == "70.00% 70.00% +100.00% [kernel] read", "from 20 to 70, of 50"
    browser.press("s")
    rows = table(browser, "#function-rows")
    assert rows[0] == "70.00% 70.00% +30.00% [kernel] read" and rows[-1] == "0.00% 0.00% −60.00% gone"
    browser.press("c")
    assert table(browser, "#function-rows")[0] == "70.00% 70.00% [kernel] read"


@pytest.mark.parametrize("measure, change", [("time", "+40.00%"), ("share", "+10.00%")])
def test_the_graph_compares_by_either_measure(convert, tmp_path, measure, change):
    (tmp_path / "before").write_text(BEFORE)
    svg = convert(NOW, "svg", "--baseline", tmp_path / "before", "--compare", measure)
    assert f"load (30 samples, 30.00%, {change})" in svg.read_text()


def test_each_event_shows_in_its_own_unit(browser, convert):
    browser.open(convert(FORMAT_1.read_bytes(), "html"))
    assert status(browser) == "all · 100.00% · 1.00 s"
    browser.press("e")
    assert browser.texts("#summary")[0].startswith("page-faults: 5 samples")
    browser.open(convert(foreign_profile(["space/bytes"], [([1], [3 << 19])]), "html"))
    assert status(browser) == "all · 100.00% · 1.50 MiB"
    browser.open(convert(NOW, "html", "--comms", "nobody"))
    browser.press("2", "3", "1", "i", "ArrowDown", "Enter")
    assert not browser.faults()


def test_names_stay_text(browser, convert):
    stacks = "".join(f"{AWKWARD[0]};_start;{name} {20 - i}\n" for i, name in enumerate(AWKWARD))
    browser.open(convert(stacks, "html"))
    assert browser.texts("#frames div")[2:] == SHOWN
    browser.press("2")
    assert browser.texts("#function-rows button")[:-1] == SHOWN
    browser.press("3")
    assert browser.texts("#thread-rows button") == AWKWARD[:1]
    assert browser.evaluate("document.querySelectorAll('b, script').length") == 2 and not browser.faults()

    svg = ElementTree.parse(convert(stacks, "svg"))
    titles = {title.text.rpartition(" (")[0] for title in svg.findall(".//{*}g/{*}title")}
    assert titles == {"all", "_start", *SHOWN} - {"a\ufffeb"} | {"a\\xef\\xbf\\xbeb"}
    assert {element.tag.rpartition("}")[2] for element in svg.iter()} == {"svg", "g", "title", "rect", "text"}


def test_light_and_dark_follow_the_system_and_a_key(browser, convert):
    def paper():
        return browser.evaluate("getComputedStyle(document.body).backgroundColor")

    page = convert(NOW, "html")
    browser.open(page, scheme="light")
    light = paper()
    browser.open(page, scheme="dark")
    assert (light, paper()) == ("rgb(255, 255, 255)", "rgb(22, 24, 28)")
    browser.press("d")
    assert paper() == light


def test_without_scripts_the_page_has_its_table_and_the_graph_its_names(browser, convert):
    browser.open(convert(NOW, "html"), ready="true", scripts=False)
    assert table(browser, "#function-rows")[0] == "70.00% 70.00% [kernel] read"
    svg = convert(NOW, "svg")
    browser.open(svg, ready="true", scripts=False)
    assert browser.texts("g text") == ["all", "main", "load", "parse", "sum", "read", "walk", "walk", "read"]
    widths = {g.find("{*}title").text: float(g.find("{*}rect").get("width"))
              for g in ElementTree.parse(svg).iterfind("{*}g")}
    assert widths["load (30 samples, 30.00%)"] / widths["all (100 samples, 100.00%)"] == pytest.approx(0.3, abs=0.001)


def test_source_has_its_heat_unless_it_is_left_out(browser, tmp_path):
    run("record", "-o", tmp_path / "p.pb.gz", "--", build("split.c"), 0.2)
    run("report", tmp_path / "p.pb.gz", "-o", tmp_path / "with.html")
    run("report", tmp_path / "p.pb.gz", "-o", tmp_path / "without.html", "--no-source")
    assert "SPIN(" not in (tmp_path / "without.html").read_text()
    browser.open(tmp_path / "with.html")
    browser.press("2")
    share = table(browser, "#function-rows")[0].split()[0]
    browser.evaluate("byId('to-source').focus()")
    browser.press("Enter")
    assert browser.texts(":focus h2") == ["three_quarters"]
    number = (WORKLOADS / "split.c").read_text().splitlines().index("\tSPIN(900000UL);") + 1
    hottest = max(table(browser, ":focus"), key=lambda row: "SPIN(9" in row).split()
    assert hottest[2:] == [str(number), "SPIN(900000UL);"]
    assert float(hottest[0][:-1]) == pytest.approx(float(share[:-1]), abs=3)


def test_only_files_named_as_source_are_put_in(convert, tmp_path):
    for name, is_put_in in ("app.c", True), ("idrsa", False):
        (tmp_path / name).write_text("the contents\n" * 40)
        content = foreign_profile(["samples/count"], [([1], [1])]).replace(b"app.c", name.encode())
        assert ("the contents" in convert(content, "html", "--source-dir", tmp_path).read_text()) == is_put_in


def test_a_hundred_thousand_stacks_take_under_five_megabytes(browser, convert):
    rng = random.Random(1)
    names = [f"shop::module_{n % 97}::function_{n}" for n in range(3000)]
    page = convert("".join(f"app;main;{';'.join(rng.choices(names, k=16))} {rng.randrange(1, 99)}\n"
                           for _ in range(100_000)), "html")
    assert page.stat().st_size < 5_000_000
    browser.open(page)
    browser.press("2")
    assert len(table(browser, "#function-rows")) == 200


@pytest.mark.parametrize("name, start", [
    ("x.HTML", b"<!DOCTYPE"), ("x.svg", b"<?xml"), ("x.collapsed", b"app;"), ("x.folded.gz", b"app;"),
    ("x.html.gz", b"<!D")])
def test_the_suffix_chooses_the_format(name, start, tmp_path):
    assert run("report", "-", "-o", tmp_path / name, input=NOW).stderr == ""
    content = (tmp_path / name).read_bytes()
    assert (gzip.decompress(content) if name.endswith(".gz") else content).startswith(start)


@pytest.mark.parametrize("name, is_noted", [("x.json", True), ("x.txt", True), ("x.data", True), ("x.pb.gz", False),
                                            ("x.pprof", False), ("x", False), ("x.1", False)])
def test_any_other_suffix_gets_pprof(name, is_noted, tmp_path):
    assert ("gets gzipped pprof" in run("report", "-", "-o", tmp_path / name, input=NOW).stderr) == is_noted
    assert sorted(folded((tmp_path / name).read_bytes()).splitlines()) == sorted(NOW.splitlines())
