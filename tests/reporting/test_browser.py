"""The report of `designed_study`, as a reader uses it in headless Chromium."""

import base64
import csv
import io
import re
import shutil
from contextlib import contextmanager
from urllib.parse import unquote

import pytest

from reporting.designed_study import (
    DATASETS,
    MODELS,
    STUDY,
    TAGS,
    TITLE,
    USER_COUNT,
    count_hits,
    write_study_files,
)
from support import read_csv, run, run_jobs

sync_api = pytest.importorskip("playwright.sync_api")
expect = sync_api.expect
pytestmark = [
    pytest.mark.xdist_group("browser"),
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium"),
]

CHROMIUM_OPTIONS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 740}
VERDICTS = {"supported", "contradicted", "equivalent", "depends", "inconclusive", "not comparable"}
OPEN_ALL = "document.querySelectorAll('details:not(.selector > * > *)').forEach(d => d.open = true)"
VISIBLE_TEXTS = "all => all.filter(each => each.checkVisibility()).map(each => each.textContent)"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    directory = tmp_path_factory.mktemp("browser")
    write_study_files(directory)
    run_jobs(directory, STUDY, renders_figures=True)
    return directory / "results"


@pytest.fixture(scope="module")
def open_report(results, tmp_path_factory):
    """Return a context manager that opens a lone copy of the page, and fails on any request."""
    url = (results / "report.html").copy_into(tmp_path_factory.mktemp("sent")).as_uri()

    @contextmanager
    def open_page(viewport=DESKTOP, has_scripts=True):
        with browser.new_context(viewport=viewport, java_script_enabled=has_scripts) as context:
            page, requests, errors = context.new_page(), [], []
            page.on("request", lambda request: requests.append(request.url))
            for event in "pageerror", "console", "dialog":
                page.on(event, lambda error: errors.append(error))
            page.goto(url)
            yield page
        assert {each for each in requests if not each.startswith(("data:", "blob:"))} == {url}
        assert not errors

    with sync_api.sync_playwright() as playwright:
        path = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_OPTIONS)
        sync_api.expect.set_options(timeout=30_000)
        yield open_page
        browser.close()


def get_visible_texts(page, selector):
    return [text.strip() for text in page.locator(selector).evaluate_all(VISIBLE_TEXTS)]


def choose_pair(page, dataset, model, rival):
    menus = page.locator("#compare select")
    menus.nth(0).select_option(label=dataset)
    expect(page.locator(".pair-metrics figcaption")).to_contain_text(f"on {dataset}")
    menus.nth(1).select_option(model)
    menus.nth(2).select_option(rival)


def download_text(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path().read_text()


def test_first_screen_has_leaders_and_primary_claims(open_report):
    with open_report() as page:
        assert page.title() == page.locator("h1").inner_text() == TITLE
        summary = page.locator("#summary").bounding_box()
        assert summary["y"] + summary["height"] < DESKTOP["height"]
        leaders = get_visible_texts(page, "#summary figure:has-text('by MRR@3') .lead")
        assert [re.sub(r"\+\S+ ", "", text) for text in leaders] == [
            "alpha clear: over beta",
            "alpha unclear: over twin",
            "beta clear: over clone",
        ]
        claims = get_visible_texts(page, "#summary th.claim a")
        verdicts = get_visible_texts(page, "#summary .verdict b")
        assert dict(zip(claims, verdicts, strict=True)) == {
            "alpha beats weak": "supported",
            "weak beats alpha": "contradicted",
            "clone equals beta": "equivalent",
            "alpha beats beta": "inconclusive",
            "proposed beats timepop for new users": "inconclusive",
        }


def test_every_verdict_has_its_reason_and_meaning(open_report, results):
    claims = read_csv(results / "tables/claims.csv")
    assert set(claims["verdict"]) == VERDICTS
    with open_report() as page:
        page.get_by_role("link", name="alpha beats beta").click()
        pooled = claims.query("claim == 'alpha_beats_beta' and dataset == 'pooled'").iloc[0]
        expect(page.get_by_text(pooled["remedy"]).first).to_be_in_viewport()
        expect(page.locator("nav")).to_be_in_viewport()
        page.evaluate(OPEN_ALL)
        text = page.locator("#claims").inner_text()
        assert all(reason.removesuffix(".") in text for reason in claims["reason"])
        assert {*get_visible_texts(page, "#claims .terms dt")} >= {
            *VERDICTS,
            "–",
            "pooled",
            "alpha",
        }


def test_leaderboard_sorts_and_filters_by_keyboard(open_report, results):
    scores = read_csv(results / "tables/comparison_tagging.csv").query("dataset == 'songs'")
    names = "#leaderboards .sortable tbody th"
    with open_report() as page:
        page.locator("#summary .lead a").last.press("Enter")
        expect(page.locator("#leaderboards select")).to_have_value("songs")
        headings = get_visible_texts(page, "#leaderboards .sortable thead th")
        assert headings[:4] == ["Model", "MRR@3", "Gain over the leader", "Hit rate@1"]
        assert {"Precision@3", "Recall@3", "F1@3", "nDCG@3", "MAP@3"} < {*headings}
        cells = get_visible_texts(page, "#leaderboards .sortable td")
        for row in scores.itertuples():
            assert f"{row.value:.4f} [{row.low:.4f}, {row.high:.4f}]" in cells

        page.get_by_role("button", name="Hit rate@3").press("Enter")
        assert get_visible_texts(page, names) == ["late", "beta", "clone", "alpha", "twin", "weak"]
        page.keyboard.press("Space")
        assert get_visible_texts(page, names)[:2] == ["weak", "twin"]
        page.get_by_role("button", name="Model").press("Enter")
        assert get_visible_texts(page, names) == sorted(MODELS)
        page.locator("#leaderboards select").focus()
        page.keyboard.press("Tab")
        page.keyboard.type("ETA, lon")
        assert get_visible_texts(page, names) == ["beta", "clone"]
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("ArrowUp")
        assert get_visible_texts(page, "#leaderboards figcaption")[0].startswith("films: 300 users")


def test_compare_shows_any_pair_in_both_orders(open_report, results):
    claims = read_csv(results / "tables/claims.csv").set_index(["claim", "dataset"])
    win_count = count_hits("alpha", "books") - count_hits("weak", "books")
    with open_report() as page:
        for model, rival, outcome in (
            ("alpha", "weak", "{} / {} / 0"),
            ("weak", "alpha", "0 / {1} / {0}"),
        ):
            choose_pair(page, "books", model, rival)
            claim = claims.loc[f"{model}_beats_{rival}", "books"]
            cells = get_visible_texts(page, ".pair-metrics tbody tr:first-child td")
            assert "{measured:+.1%} [{low:+.1%}, {high:+.1%}]".format_map(claim) in cells
            assert cells[-1] == outcome.format(win_count, USER_COUNT - win_count)
            expect(page.get_by_role("status")).to_contain_text("alpha is significantly better")
        page.get_by_text("By slice", exact=True).click()
        slices = read_csv(results / "tables/slices.csv").query("dataset == 'books'")
        assert get_visible_texts(page, ".pair-slices tbody th") == list(slices["slice"].unique())

        choose_pair(page, "books", "late", "alpha")
        page.get_by_text("Example lists, side by side").click()
        for row in page.locator(".pair-examples tbody tr").all():
            late, _, (truth,) = (c.locator("li").all_inner_texts() for c in row.locator("td").all())
            assert truth in TAGS and late[2] == f"{truth} ✓"
        choose_pair(page, "books", "late", "late")
        expect(page.locator(".pair-metrics")).to_have_count(0)


def test_every_table_and_figure_downloads(open_report, results, tmp_path):
    with open_report() as page:
        choose_pair(page, "books", "late", "alpha")
        page.evaluate(OPEN_ALL)
        link = page.get_by_label("Download comparison_tagging.csv")
        assert download_text(page, link) == (results / "tables/comparison_tagging.csv").read_text()
        examples = download_text(page, page.get_by_label("Download pair-examples.csv"))
        assert any(row["truth"].startswith("'") for row in csv.DictReader(io.StringIO(examples)))
        links = page.locator("a[download]").evaluate_all(
            "all => all.map(a => [a.download, a.href])"
        )
        counts = {"csv": "table", "tex": "table", "pdf": "img"}
        for suffix, element in counts.items():
            assert sum(name.endswith(suffix) for name, _ in links) == page.locator(element).count()
    tables = []
    for name, url in links:
        header, _, data = url.partition(",")
        content = base64.b64decode(data) if "base64" in header else unquote(data).encode()
        if name.endswith(".pdf"):
            assert content == (results / "figures" / name).read_bytes()
        elif name.endswith(".csv"):
            cells = [cell for row in csv.reader(io.StringIO(content.decode())) for cell in row]
            assert cells and not any(cell.startswith(("=", "@", "+x", "-2+")) for cell in cells)
        elif name.endswith(".tex"):
            tables.append(content.decode())
    if shutil.which("pdflatex"):
        body = "\\clearpage\n".join(tables)
        document = rf"\documentclass[twocolumn]{{article}}\begin{{document}}{body}\end{{document}}"
        (tmp_path / "all.tex").write_text(document)
        log = run(["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"], tmp_path)
        assert not re.findall(r"Overfull \\hbox \(\d\d+\.", log.stdout)


def test_methods_and_bibtex_copy(open_report, results):
    with open_report() as page:
        page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        page.evaluate(OPEN_ALL)
        texts = []
        for button in page.locator("#for-a-paper .copy button").all():
            button.press("Enter")
            expect(button).to_have_text("Copied")
            texts.append(page.evaluate("navigator.clipboard.readText()"))
    assert texts[1] == (results / "tables/methods_tagging.txt").read_text().strip()
    assert re.findall(r"@\w+\{(\w+),", texts[2]) == ["perera2017crossnetwork", "zhao2011twitter"]


def test_figures_describe_their_results(open_report):
    with open_report() as page:
        texts = page.locator("img").evaluate_all("all => all.map(image => image.alt)")
    assert all(re.search(r"\. .*\d", text) for text in texts)
    assert any("songs, given: beta is highest" in text for text in texts)


def test_phone_keeps_row_names_and_figure_size(open_report):
    with open_report(PHONE) as page:
        page.evaluate(OPEN_ALL)
        assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
        table = page.locator("#leaderboards .sortable").first
        table.locator("tbody td").last.scroll_into_view_if_needed()
        assert table.locator(".scroll").evaluate("each => each.scrollLeft") > 0
        expect(table.locator("tbody th").last).to_be_in_viewport(ratio=0.9)
        assert page.locator("img:visible").first.bounding_box()["width"] >= 700


def test_page_reads_without_scripts(open_report):
    with open_report(has_scripts=False) as page:
        expect(page.locator("select:visible, button:visible")).to_have_count(0)
        expect(page.locator("#compare noscript p")).to_be_visible()
        page.locator("#summary .lead a").last.click()
        expect(page.get_by_text("songs: 300 users")).to_be_visible()
        page.locator("#leaderboards summary", has_text="books").press("Enter")
        link = page.get_by_label("Download leaderboard-books-given-all.csv")
        assert "alpha,mrr@3" in download_text(page, link)


@pytest.mark.parametrize("has_scripts", [True, False])
def test_print_shows_every_verdict_and_leaderboard(open_report, results, has_scripts):
    claims = read_csv(results / "tables/claims.csv")
    with open_report({"width": 700, "height": 1000}, has_scripts) as page:
        page.emulate_media(media="print")
        assert sorted(get_visible_texts(page, "#claims td.verdict")) == sorted(claims["verdict"])
        titles = get_visible_texts(page, "#leaderboards .sortable figcaption")
        assert {title.partition(":")[0] for title in titles} > {*DATASETS}
        assert "inconclusive" in get_visible_texts(page, "#terms dt")
        assert page.evaluate("document.documentElement.scrollWidth") == 700
