"""Tweets of the members of the US Congress, and the bills that they sponsor."""

import csv
import html
import io
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from xml.etree import ElementTree

import yaml

from crossfold.data.recipes.repository import Repository
from crossfold.data.recipes.tables import Period, Records

SPONSOR_PATH, COSPONSOR_PATH = "bill/sponsors/item", "bill/cosponsors/item"
TITLE_PATH = "bill/titles/item[titleType='Official Title as Introduced']/title"


def extract_congress(
    period: Period, tweets: Repository, bills: Repository, legislators: Repository
) -> Records:
    """Official accounts are linked to members by Twitter id. Retweets are skipped."""
    accounts = yaml.safe_load(legislators.read_file("legislators-social-media.yaml"))
    members = {str(row["social"].get("twitter_id")): row["id"]["bioguide"] for row in accounts}
    posts = []
    for _, content in tweets.read_files(r"data/(?!eeuu_)[^/]+\.csv"):
        for row in csv.DictReader(io.StringIO(content.decode(), newline=""), delimiter="|"):
            if row["user"] in members and row["lang"] == "en" and row["text"][:4] != "RT @":
                time = int(parsedate_to_datetime(row["created_at"]).timestamp())
                posts.append((members[row["user"]], time, html.unescape(row["text"])))

    interactions, texts = [], {}
    for path, content in bills.read_files(r"data/.*/fdsys_billstatus\.xml"):
        status, bill = ElementTree.fromstring(content), path.split("/")[-2]
        texts[bill] = status.findtext(TITLE_PATH, "")
        for sponsor in [*status.findall(SPONSOR_PATH), *status.findall(COSPONSOR_PATH)]:
            date = sponsor.findtext("sponsorshipDate") or status.findtext("bill/introducedDate", "")
            time = int(datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp())
            interactions.append((sponsor.findtext("bioguideId", ""), time, bill))
    return Records(posts, interactions, texts)
