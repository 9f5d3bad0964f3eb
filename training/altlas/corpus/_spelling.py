"""When two spellings are one name."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from altlas.corpus.records import MAX_LABELS
from altlas.errors import InputError

# Only between words: `A+` is not `A-`.
_JOINT = re.compile(r"(?<=[^\W_])[-‐‑–_ .+/>:]+(?=[^\W_])")

_log = logging.getLogger(__name__)


def name_key(name: str) -> str:
    """`Arg2-as-detail`, `arg2_as_detail` and `ARG2 AS DETAIL` share a key."""
    return _JOINT.sub("", folded(name))


def folded(text: str) -> str:
    """Without letter case, stray spaces and Unicode's variant forms."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def usual_spellings(labels: Iterable[str], path: Path | str) -> dict[str, str]:
    """Maps each label of a file to its commonest spelling there."""
    counts = Counter(labels)
    usual: dict[str, str] = {}
    # Reversed, so that lower case wins a tie.
    for label in sorted(counts, key=lambda label: (counts[label], label), reverse=True):
        usual.setdefault(folded(label), " ".join(label.split()))
    if len(usual) > MAX_LABELS:
        raise InputError(
            f"{path}: {len(usual):,} different labels, and the limit is {MAX_LABELS}. "
            "Check that the labels are classes and not free text."
        )
    spellings = {label: usual[folded(label)] for label in counts}
    respelled = [f"{old!r} as {new!r}" for old, new in spellings.items() if old.strip() != new]
    if respelled:
        _log.info("%s: read %s", path, ", ".join(respelled))
    return spellings
