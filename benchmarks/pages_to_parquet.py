"""Pages to Parquet: fangji's crawl and extraction against a plain script, on one site, in one run.

Usage: python benchmarks/pages_to_parquet.py URL

URL is the list page of a site in the zhongyaofangji layout. The rate limit is lifted, so serve the site yourself.
"""

import argparse
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urljoin

import pandas as pd
import requests
from bs4 import BeautifulSoup
from protego import Protego

from fangji.tasks.sources.fetch import fetch_source
from fangji.tasks.sources.options import CrawlOptions, SourceOptions
from fangji.tasks.sources.shards import extract_shard, plan_shards
from fangji.warehouse.workspace import Workspace

LABELS = {"处方": "composition", "功能主治": "indication", "用法用量": "usage", "注意": "contraindications"}
COLUMNS = ["url", "name", *LABELS.values()]


def plain(url: str, folder: Path) -> list[Path]:
    """Sequential requests on one connection, html.parser, and a data frame that grows by a row at a time."""
    frame = pd.DataFrame(columns=COLUMNS)
    with requests.Session() as session:

        def soup(address: str) -> BeautifulSoup:
            return BeautifulSoup(session.get(address, timeout=30).content.decode("gb18030"), "html.parser")

        robots = Protego.parse(session.get(urljoin(url, "/robots.txt"), timeout=30).text)
        for link in soup(url).find_all("a"):
            address = urljoin(url, str(link["href"]))
            if robots.can_fetch(address, "fangji"):
                page = soup(address)
                lines = (re.match("【(.+?)】(.*)", line.get_text(), re.DOTALL) for line in page.find_all("p"))
                texts = {line[1]: line[2].strip() for line in lines if line}
                name = page.find_all("h2")[0].get_text().rpartition("：")[2]
                frame.loc[len(frame)] = [address, name, *(texts.get(label, "") for label in LABELS)]
    frame.to_parquet(folder / "records.parquet")
    return [folder / "records.parquet"]


def with_fangji(url: str, folder: Path, concurrency: int) -> list[Path]:
    """From an empty workspace, archiving every body on the way."""
    workspace, source = Workspace(folder), SourceOptions(name="site", profile="zhongyaofangji", url=url)
    if problem := fetch_source(workspace, source, CrawlOptions(rate=0, concurrency=concurrency)).problem:
        raise SystemExit(problem)
    return [extract_shard(workspace, shard).folder / "records.parquet" for shard in plan_shards(workspace, source)]


def timed(run: Callable[[Path], list[Path]]) -> tuple[float, list[list[str]]]:
    with tempfile.TemporaryDirectory() as folder:
        started = time.perf_counter()
        files = run(Path(folder))
        seconds = time.perf_counter() - started
        return seconds, sorted(row for file in files for row in pd.read_parquet(file)[COLUMNS].values.tolist())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url")
    parser.add_argument("--concurrency", type=int, default=16)
    arguments = parser.parse_args()
    # fangji goes first, so that it pays for whatever is cold.
    our_seconds, our_rows = timed(lambda folder: with_fangji(arguments.url, folder, arguments.concurrency))
    plain_seconds, plain_rows = timed(lambda folder: plain(arguments.url, folder))
    ours = Counter(url for url, *_ in our_rows)
    split = {url for url, count in ours.items() if count > 1}  # such a page has several versions of its formula
    if differing := {row[0] for row in set(map(tuple, our_rows)) ^ set(map(tuple, plain_rows))} - split:
        raise SystemExit(f"The rows of {len(differing)} pages differ, such as {min(differing)}.")
    for name, seconds in (("plain", plain_seconds), ("fangji", our_seconds)):
        print(f"{name:<7}{seconds:7.2f} s {len(ours) / seconds:7.0f} pages/s")
    print(f"{plain_seconds / our_seconds:.1f}x on {len(ours)} pages, of which fangji split {len(split)}")


if __name__ == "__main__":
    main()
