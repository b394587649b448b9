"""Recipes for review sites, whose source and target are two categories of items."""

import html
import io
import json
import pickle
import re
from typing import Any, NoReturn

from crossfold.data.recipes.repository import Repository
from crossfold.data.recipes.tables import Period, Records
from crossfold.errors import InputError


class _DataUnpickler(pickle.Unpickler):
    """Loads built-in containers and strings only, so a pickle can run no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise InputError(f"A source's pickle refers to {module}.{name}, and is not loaded.")


def extract_amazon(
    period: Period, reviews: Repository, titles: Repository, target_domain: int
) -> Records:
    """Food (domain 0) and Kitchen (1). A post is the title of the reviewed product."""
    texts: dict[str, str] = {}
    for _, content in titles.read_files(r"data/food-kitchen/text_[AB]\.pkl"):
        texts |= _DataUnpickler(io.BytesIO(content)).load()
    texts = {asin: html.unescape(title) for asin, title in texts.items()}
    item_map = json.loads(reviews.read_file("data/afk/map_item_50.txt"))
    products = {str(index): (asin, domain) for asin, (index, domain) in item_map.items()}
    posts, interactions = [], []
    for line in reviews.read_file("data/afk/afk_50_preprocessed.txt").decode().splitlines():
        user, *events = line.split()
        for index, time in (event.split("|") for event in events):
            asin, domain = products[index]
            if domain == target_domain:
                interactions.append((user, int(time), asin))
            else:
                posts.append((user, int(time), texts.get(asin, "")))
    return Records(posts, interactions, texts)


def extract_steam(
    period: Period, reviews: Repository, games: Repository, source_genre: str
) -> Records:
    """English reviews of the games of `source_genre`, and all reviews of the other games."""
    by_game: dict[str, list[dict[str, Any]]] = {}
    for path, content in reviews.read_files(r"review_\d+\.json"):
        rows = json.loads(content)["reviews"].values()
        by_game[re.sub(r"\D", "", path)] = [
            row for row in rows if period.has_time(row["timestamp_created"])
        ]
    posts, interactions, texts = [], [], {}
    for path, content in games.read_files(rf"appdetails/appID_({'|'.join(by_game)})\.json"):
        game, details = re.sub(r"\D", "", path), json.loads(content)
        texts[game] = _strip_markup(f"{details['name']}. {details['short_description']}")
        is_source = source_genre in [genre["description"] for genre in details.get("genres", [])]
        for row in by_game[game]:
            user = row["author"]["steamid"]
            if not is_source:
                interactions.append((user, row["timestamp_created"], game))
            elif row["language"] == "english":  # its text is that of the last edit
                posts.append((user, row["timestamp_updated"], _strip_markup(row["review"])))
    return Records(posts, interactions, texts)


def _strip_markup(text: str) -> str:
    return html.unescape(re.sub(r"<[^>]*>|\[/?\w+(=[^\]]*)?\]", " ", text))
