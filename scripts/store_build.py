"""`make store-build`: the extension as a zip that the Chrome Web Store takes."""

import json
import sys
import zipfile
from pathlib import Path

EXTENSION = Path(__file__).parents[1] / "extension"


def write_store_build(out: Path) -> None:
    manifest = json.loads((EXTENSION / "manifest.json").read_bytes())
    del manifest["key"]  # The store refuses it, and gives the listing an id of its own.
    out.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.json", json.dumps(manifest, indent=2))
        for file in sorted(EXTENSION.glob("*/**/*.*")):
            archive.write(file, file.relative_to(EXTENSION))


if __name__ == "__main__":
    write_store_build(Path(sys.argv[1]))
    print(f"Wrote {sys.argv[1]}. Start the server with --allow-extension and the id that the store gives it.")
