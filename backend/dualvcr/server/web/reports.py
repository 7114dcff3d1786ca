"""Serving a stored report, which is one page that needs no other file."""

from __future__ import annotations

from html import escape

from flask import Response

# No script runs in it. With an origin of its own, the way back would be sent without the cookie.
REPORT_POLICY = "sandbox allow-same-origin; default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def report_response(page: str, back_to: str, title: str) -> Response:
    """Serve a report with a link back into the web app at its top."""
    link = f'<p><a href="{escape(back_to)}">← {escape(title)}</a></p>'
    page = page.replace("<body>", f"<body>{link}", 1)
    return Response(page, mimetype="text/html", headers={"Content-Security-Policy": REPORT_POLICY})
