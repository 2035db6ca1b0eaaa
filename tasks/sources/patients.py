"""A patient's identifier is stored only as a hash, whose key stays in the workspace."""

import hmac
import secrets
import unicodedata
from dataclasses import replace

from filelock import FileLock

from fangji.plumbing.atomic import replacing
from fangji.tasks.sources.records import Record, Reject
from fangji.warehouse.workspace import Workspace


def patient_key(workspace: Workspace) -> bytes:
    with FileLock(workspace.root / ".key.lock"):
        if not workspace.patient_key.exists():
            with replacing(workspace.patient_key) as partial:
                partial.touch(0o600)
                partial.write_text(secrets.token_hex(32))
    return workspace.patient_key.read_bytes().strip()


def without_identifier(outcome: Record | Reject, key: bytes) -> Record | Reject:
    if isinstance(outcome, Reject) or not (written := outcome.entry.get("patient")):
        return outcome
    # A spreadsheet turns 007 into 7, and 7 into 7.0.
    plain = "".join(unicodedata.normalize("NFKC", written).casefold().split()).removesuffix(".0").lstrip("0")
    is_telling = len(written) > 4 or (len(written) > 1 and not written.isascii())
    entry = {field: text.replace(written, "") if is_telling else text for field, text in outcome.entry.items()}
    return replace(outcome, entry=entry | {"patient": hmac.new(key, plain.encode(), "sha256").hexdigest()[:16]})
