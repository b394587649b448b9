"""Write the first screen of a study's report as a PNG. It needs `chromium` on the path.

Usage: python docs/write_screenshot.py RESULTS [docs/figures/report.png]
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

OPTIONS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--hide-scrollbars"),
    *("--window-size=1280,900", "--force-device-scale-factor=1.5"),
]


def write_screenshot(
    results: str, image: str | Path = Path(__file__).parent / "figures/report.png"
):
    url = Path(results, "report.html").resolve(strict=True).as_uri()
    with TemporaryDirectory() as profile:
        options = [*OPTIONS, f"--user-data-dir={profile}", f"--screenshot={Path(image).resolve()}"]
        options += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium refuses root otherwise
        subprocess.run(["chromium", *options, url], check=True, capture_output=True)


if __name__ == "__main__":
    write_screenshot(*sys.argv[1:])
