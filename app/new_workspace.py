"""A new workspace's fangji.toml."""

import json
from pathlib import Path
from urllib.parse import urlsplit

from fangji.plumbing.atomic import replacing
from fangji.plumbing.errors import UserError
from fangji.warehouse.workspace import Workspace

HERE = Path(__file__).parent


def create_workspace(workspace: Workspace, sources: str = "") -> None:
    """Write the commented defaults and these `[[sources]]`. Settings that exist are never overwritten."""
    text = "\n".join(filter(None, [(HERE / "fangji.toml").read_text("utf-8"), sources]))
    if workspace.settings.exists():
        if sources and sources in workspace.settings.read_text("utf-8"):
            return
        raise UserError(f"{workspace.settings} exists already: edit it, or name a new folder.")
    workspace.rules.mkdir(parents=True, exist_ok=True)
    with replacing(workspace.settings) as partial:
        partial.write_text(text, "utf-8")


def public_sources() -> str:
    return (HERE / "public_sources.toml").read_text("utf-8")


def corpus_sources(data: Path, site: str | None, full: bool = False) -> str:
    """The reference corpus in a local folder. With `site`, its first set is crawled from there instead."""
    if not (data / "prescriptions").is_dir():
        raise UserError(f"{data} has no prescriptions folder: docs/reference.md lists the files that --data needs.")
    text = (HERE / "corpus_sources.toml").read_text("utf-8")
    if full and not ((data / "books").is_dir() and (data / "modern").is_dir()):
        raise UserError(f"{data} lacks the books or the modern folder: docs/reference.md lists what --full needs.")
    if full:
        text += "\n" + (HERE / "full_sources.toml").read_text("utf-8")
    if site:
        crawled = f'profile = "zhongyaofangji"\nurl = {json.dumps(site)}'
        if urlsplit(site).hostname in ("127.0.0.1", "localhost", "::1"):
            crawled += "\nrate = 0"
        text = text.replace('path = "{data}/prescriptions/zhongyaofangji.jsonl"', crawled)
    return text.replace("{data}", json.dumps(str(data.resolve()), ensure_ascii=False)[1:-1])
