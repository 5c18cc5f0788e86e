"""Make docs/images/demo.png and report.png. The second needs Playwright and Chromium.

python -m Testing.benchmarks.review_pictures
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from ARFIDisplacementLib.cli._demo import run_demo

IMAGES = Path(__file__).parents[2] / "docs" / "images"
OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


def photograph(report: Path, picture: Path) -> None:
    """The page down to the end of its first lesion."""
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        page = browser.new_page(viewport={"width": 1050, "height": 800})
        page.goto(report.as_uri())
        lesion = page.locator(".lesion").first.bounding_box()
        top = {"x": 0, "y": 0, "width": 1050, "height": lesion["y"] + lesion["height"] + 10}
        page.screenshot(path=picture, full_page=True, clip=top)


if __name__ == "__main__":
    IMAGES.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as scratch:
        run_demo(Path(scratch))
        shutil.copyfile(Path(scratch, "overlays.png"), IMAGES / "demo.png")
        photograph(Path(scratch, "report.html"), IMAGES / "report.png")
