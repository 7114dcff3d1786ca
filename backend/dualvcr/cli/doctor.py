"""The command that checks a machine."""

from __future__ import annotations

from dataclasses import asdict

import typer

from dualvcr.cli.options import Db, Device, Json


def doctor(device: Device = None, db: Db = None, as_json: Json = False) -> None:
    """Check the browser, the store, the device, a suggestion and a few steps of training."""
    from dualvcr.cli.output import print_json, say
    from dualvcr.doctor.checks import findings

    found = []
    for finding in findings(device, db):
        found.append(finding)
        if not as_json:
            say(f"{finding.status:8}{finding.name:12}{finding.detail}")
            if finding.remedy:
                say(f"{'':20}Remedy: {finding.remedy}")
    passed = all(finding.status == "ok" for finding in found)
    if as_json:
        print_json({"passed": passed, "checks": list(map(asdict, found))})
    elif passed:
        say("This machine works.")
    raise typer.Exit(0 if passed else 1)
