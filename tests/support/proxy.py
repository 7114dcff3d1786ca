"""gunicorn behind nginx with TLS, set up as docs/teams.md says."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

from tests.support.command import free_port
from tests.support.paths import DOCS

MANUAL = DOCS / "teams.md"
HOST = "dualvcr.example.org"
BROWSER_FLAGS = (f"--host-resolver-rules=MAP {HOST} 127.0.0.1", "--ignore-certificate-errors", "--no-proxy-server")


@contextmanager
def team_server(folder, db, token):
    """Gives the address."""
    if not (nginx := shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")):
        pytest.skip("nginx is not installed")
    inner, outer = free_port(), free_port()
    certificate = ["-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={HOST}", "-keyout", "key", "-out", "pem"]
    subprocess.run(["openssl", "req", "-x509", *certificate], cwd=folder, check=True, capture_output=True)
    (folder / "nginx.conf").write_text(_configuration(folder, inner, outer))
    app = f"dualvcr:create_app(db={db!r}, model='lexical', token={token!r}, allowed_hosts=[{HOST!r}])"
    gunicorn = [
        sys.executable,
        "-m",
        "gunicorn",
        "--threads=16",
        "--graceful-timeout=1",
        f"--bind=127.0.0.1:{inner}",
        app,
    ]
    with (
        _listening(gunicorn, inner, HOME=str(folder)),
        _listening([nginx, "-p", folder, "-c", "nginx.conf", "-e", "stderr"], outer),
    ):
        yield f"https://{HOST}:{outer}"


def _configuration(folder, inner, outer):
    server = re.search(r"```nginx\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1]
    for usual, ours in (("443", f"127.0.0.1:{outer}"), ("8765", str(inner)), ("/etc/ssl/dualvcr.", f"{folder}/")):
        server = server.replace(usual, ours)
    scratch = (f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    return (
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {' '.join(scratch)} {server} }}"
    )


@contextmanager
def _listening(command, port, **environment):
    with subprocess.Popen(command, env=os.environ | environment) as process:
        try:
            while not _is_open(port):
                assert process.poll() is None, f"{command[0]} did not start"
                time.sleep(0.05)
            yield
        finally:
            process.terminate()


def _is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
