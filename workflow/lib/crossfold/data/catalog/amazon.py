"""The entries of McAuley's 5-core Amazon reviews of 2014: any category, and any pair of them."""

from typing import Any, NamedTuple

from crossfold.errors import InputError, suggest_choice

PREFIX = "amazon2014-"
URL = "https://snap.stanford.edu/data/amazon/productGraph/categoryFiles/reviews_{}_5.json.gz"
POST_COLUMNS = {"user": "reviewerID", "time": "unixReviewTime", "text": "reviewText"}
PAIR_COLUMNS = {"user": "reviewerID", "item": "asin", "time": "unixReviewTime"}


class Category(NamedTuple):
    file_stem: str
    review_count: int


CATEGORIES = {
    "apps": Category("Apps_for_Android", 752_937),
    "automotive": Category("Automotive", 20_473),
    "baby": Category("Baby", 160_792),
    "beauty": Category("Beauty", 198_502),
    "books": Category("Books", 8_898_041),
    "cds": Category("CDs_and_Vinyl", 1_097_592),
    "clothing": Category("Clothing_Shoes_and_Jewelry", 278_677),
    "electronics": Category("Electronics", 1_689_188),
    "food": Category("Grocery_and_Gourmet_Food", 151_254),
    "games": Category("Video_Games", 231_780),
    "garden": Category("Patio_Lawn_and_Garden", 13_272),
    "health": Category("Health_and_Personal_Care", 346_355),
    "instruments": Category("Musical_Instruments", 10_261),
    "kindle": Category("Kindle_Store", 982_619),
    "kitchen": Category("Home_and_Kitchen", 551_682),
    "movies": Category("Movies_and_TV", 1_697_533),
    "music": Category("Digital_Music", 64_706),
    "office": Category("Office_Products", 53_258),
    "pets": Category("Pet_Supplies", 157_836),
    "phones": Category("Cell_Phones_and_Accessories", 194_439),
    "sports": Category("Sports_and_Outdoors", 296_337),
    "tools": Category("Tools_and_Home_Improvement", 134_476),
    "toys": Category("Toys_and_Games", 167_597),
    "video": Category("Amazon_Instant_Video", 37_126),
}


def define_amazon_entry(name: str) -> dict[str, Any]:
    """Return the fields that depend on `name`: PREFIX, then `target` or `source-target`."""
    *sources, target = keys = name.removeprefix(PREFIX).split("-", 1)
    for key in (key for key in keys if key not in CATEGORIES):
        raise InputError(f"'{name}' has no category '{key}'. {suggest_choice(key, CATEGORIES)}")
    if target in sources:
        raise InputError(f"'{name}' needs two different categories, or just one.")
    categories = {key: CATEGORIES[key] for key in keys}
    dataset: dict[str, Any] = {"target": {"path": target, "columns": PAIR_COLUMNS | POST_COLUMNS}}
    counts = {"target": {"rows": categories[target].review_count}}
    for source in sources:
        dataset["source"] = {"path": source, "columns": POST_COLUMNS}
        dataset["source_domains"] = {source: {"path": source, "columns": PAIR_COLUMNS}}
        dataset["stand_in"] = True
        counts[source] = {"rows": categories[source].review_count}
    titles = [category.file_stem.replace("_", " ") for category in categories.values()]
    return {
        "title": f"Amazon reviews of 2014: {' as the source, and '.join(titles)}",
        "files": {key: {"url": URL.format(each.file_stem)} for key, each in categories.items()},
        "dataset": dataset,
        "counts": counts,
    }
