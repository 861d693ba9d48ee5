"""Photograph the site and the report for the docs. It needs Chromium on the path.

python tools/game/screenshots.py FOLDER_OF_FOOTBALL_DATA docs/images
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from playfit import football
from playfit.pages.report import write_report
from playfit.pages.site import write_site

WIDTH = 1120


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("images", type=Path)
    arguments = parser.parse_args()
    drives = football.read_drives(arguments.folder / "plays-2021-trimmed.parquet").weeks(1, 18)
    schedule = football.read_schedule(arguments.folder / "games-1999-2021.csv").before(2021, 14)

    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        site, report = Path(scratch, "site.html"), Path(scratch, "report.html")
        write_site(football.fit(drives), site)
        write_report(schedule, football.track(schedule), report)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path, link, last in [(site, "#home=KC&away=BUF", "#game"), (report, "", ".odds")]:
            page = browser.new_page(viewport={"width": WIDTH, "height": 2400}, offline=True)
            page.add_init_script("Math.random = () => 0.25")  # the same game every time
            page.goto(path.as_uri() + link)
            box = page.locator(last).first.bounding_box()
            image = arguments.images / f"{path.stem}.png"
            height = box["y"] + box["height"] + (14 if path == site else 34)
            page.screenshot(path=image, clip={"x": 0, "y": 0, "width": WIDTH, "height": height})


if __name__ == "__main__":
    main()
