"""`make key-formats`: renew the formats of API keys from the `config/gitleaks.toml` of a gitleaks release."""

import json
import sys
import tomllib
from pathlib import Path
from typing import Any

KEY_FORMATS = Path(__file__).parents[1] / "replay" / "dualvcr_replay" / "redaction" / "key_formats.json"

_ASSIGNMENT = "(?:=|>|:{1,3}="
# gitleaks reads source code, where a key ends at a quote or a space. On a page, any punctuation may follow.
_TRANSLATIONS = {
    r"""(?:[\x60'"\s;]|\\[nr]|$)""": r"(?![\w-])",
    r"""(?:[\x60'"\s;]|\\[nr]|$|\b)""": r"\b",
    r"""(?:^|[\\'"\x60\s>=:(,)])""": r"(?<![\w~.])",
    r"""(?:$|[\\'"\x60\s<),])""": "",
    r"(?:[^\w-]|\z)": "",
    r"(?:[^a-zA-Z0-9+/]|\z)": "",
    "[[:alnum:]]": "[a-zA-Z0-9]",
    r"[\s\S-]": r"[\s\S]",
    "(?P<": "(?<",
    "(?i)": "",
}


def formats_of(gitleaks: dict[str, Any]) -> list[dict[str, Any]]:
    """Translate the rules that know a key by its own form, and not by a file's name or the code around it."""
    formats = []
    for rule in gitleaks["rules"]:
        if "path" in rule or _ASSIGNMENT in rule["regex"] or rule["id"].startswith(("curl-", "jwt")):
            continue
        pattern = rule["regex"]
        for old, new in _TRANSLATIONS.items():
            pattern = pattern.replace(old, new)
        about = {"id": rule["id"], "keywords": rule["keywords"], "ignoresCase": "(?i)" in rule["regex"]}
        formats.append({**about, "pattern": rf"(?:{pattern})[\w-]*"})
    return formats


if __name__ == "__main__":
    path, version = sys.argv[1:]
    renewed = json.loads(KEY_FORMATS.read_bytes()) | {
        "source": f"the default rules of gitleaks {version}, https://github.com/gitleaks/gitleaks",
        "formats": formats_of(tomllib.loads(Path(path).read_text(encoding="utf-8"))),
    }
    KEY_FORMATS.write_text(json.dumps(renewed, indent=1) + "\n", encoding="utf-8")
