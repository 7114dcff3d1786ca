"""Masks reach a text however a response spells it, and an archive survives its file format."""

import html
import json
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dualvcr_replay.episode.archive import Archive, Exchange
from dualvcr_replay.episode.episode import Episode
from dualvcr_replay.errors import UserError
from dualvcr_replay.formats.har import archive_of, har_of
from dualvcr_replay.redaction.archives import STAND_IN, mask_archive, redact_archive
from dualvcr_replay.redaction.source_text import masked_source
from dualvcr_replay.sample.masks import ValueMask

NAMES = st.lists(st.from_regex(r"Q[aé東'&]{1,4}z", fullmatch=True), min_size=1, max_size=3).map(" ".join)
SPELLINGS = st.sampled_from([str, html.escape, quote, lambda text: json.dumps(text)[1:-1]])


def response(body, media_type="text/html", **request):
    request = {"method": "GET", "url": "https://shop.example/", "resource_type": "Document", **request}
    return Exchange(**request, at=1000, status=200, headers=(("content-type", media_type),), body=body)


def archive(*exchanges):
    return Archive("https://shop.example/", list(exchanges))


@given(NAMES, SPELLINGS, st.sampled_from([0, 20_000]))
def test_a_name_is_masked_in_any_spelling_and_nothing_else_changes(name, spelled, padding):
    before, after = "x " * padding + '<p title="a&amp;b">\\u00e9 ', " %20</p>"
    assert (
        masked_source(before + spelled(name) + after, [ValueMask(name)], has_markup=True) == before + "[masked]" + after
    )


def test_the_tags_inside_a_name_stay():
    masked = masked_source(
        "<td>Ann <b>Be</b>rg</td><td>Ann</td><td>Berg</td>", [ValueMask("Ann Berg")], has_markup=True
    )
    assert masked == "<td>[masked]<b>[masked]</b>[masked]</td><td>[masked]</td><td>[masked]</td>"


def test_json_stays_json_when_a_number_is_masked():
    (masked,) = mask_archive(
        archive(response(b'{"pay": 84500, "a": "84500"}', "application/json")), [ValueMask("84500")]
    ).exchanges
    assert json.loads(masked.body) == {"pay": "[masked]", "a": "[masked]"}


def test_a_page_is_masked_in_its_own_encoding():
    page = response("Für Jürgen".encode("latin-1"), "text/html; charset=iso-8859-1")
    assert mask_archive(archive(page), [ValueMask("Jürgen")]).exchanges[0].body == "Für [masked]".encode("latin-1")


def test_a_token_gets_one_stand_in_and_a_short_code_is_masked_in_its_field():
    token, unsent = "Zk3Jq8Lm2Xw9Pq4Rt7Vb", "Hh5Gg6Ff7Dd8Ss9Aa0Qq"
    form = response(f'<input name="csrf_token" value="{token}"><meta name="csrf" content="{unsent}">123'.encode())
    sent = response(
        b"%PDF", "application/pdf", method="POST", fields=(("csrf_token", token), ("cvc", "123"), ("n", "2"))
    )

    form, sent = redact_archive(archive(form, sent), Episode("id", "Pay", {}, []), ["123"], []).exchanges

    first, second = STAND_IN.findall(form.body.decode())
    assert (sent.fields, sent.secret_fields) == ((("csrf_token", first), ("cvc", "[masked]"), ("n", "2")), ("cvc",))
    assert (first != second, form.body.endswith(b">123"), sent.body) == (True, True, b"")


@given(st.binary(), st.lists(st.tuples(st.text(), st.text())).map(tuple), st.booleans())
def test_an_archive_survives_har(body, fields, is_crawled):
    original = archive(response(body, fields=fields, is_crawled=is_crawled))
    assert archive_of(json.loads(json.dumps(har_of(original)))) == original


def test_a_file_can_bring_in_neither_cookies_nor_other_schemes():
    har = har_of(archive(response(b"")))
    har["log"]["entries"][0]["response"]["headers"] = [
        {"name": "Set-Cookie", "value": "a=b"},
        {"name": "x", "value": "a\r\nb: c"},
    ]
    assert archive_of(har).exchanges[0].headers == (("x", "a b: c"),)
    har["log"]["_start"] = "file:///etc/passwd"
    with pytest.raises(UserError, match="archive is damaged"):
        archive_of(har)
