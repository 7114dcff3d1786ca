"""Install a CPU build of torch, if there is no GPU and pip can see one. Linux's default build takes gigabytes."""

import re
import shutil
import subprocess
import sys
from importlib.util import find_spec

PIP = [sys.executable, "-m", "pip"]


def main() -> None:
    if find_spec("torch") or shutil.which("nvidia-smi"):
        return
    listing = subprocess.run([*PIP, "index", "versions", "torch"], capture_output=True, text=True, check=False)
    if newest := re.search(r"[\d.]+\+cpu", listing.stdout):
        subprocess.run([*PIP, "install", "--quiet", f"torch=={newest[0]}"], check=True)


if __name__ == "__main__":
    main()
