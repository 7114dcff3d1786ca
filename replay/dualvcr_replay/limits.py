"""Sizes past which input is refused. They lie well above real pages."""

MAX_ELEMENTS = 50_000
"""Elements in one snapshot, or candidates in one step."""

MAX_MEGABYTES = 30
"""One websocket message, or one string (a page's HTML) in a file."""

MAX_BYTES = MAX_MEGABYTES * 1_000_000

MAX_JSON_DEPTH = 32
"""Mind2Web itself nests six deep."""
