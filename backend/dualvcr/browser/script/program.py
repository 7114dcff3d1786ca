"""The whole program: its steps in order, its tabs and dialogs, and what stands around them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile

from jinja2 import Environment, PackageLoader, StrictUndefined

from dualvcr.browser.guard.sites import site_of
from dualvcr.browser.rerun.addresses import first_address, origin_of
from dualvcr.browser.rerun.plan import Move, Plan, secret_name
from dualvcr.browser.script import assertions
from dualvcr.browser.script.queries import literal
from dualvcr.browser.script.statements import Statement, address_source, text_source
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS, CLICK, DONE
from dualvcr_replay.locate.ranking import NoMatchError, find
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.workflow.effects import Effect
from dualvcr_replay.workflow.ending import Ending

_USUAL_VIEWPORT = (1280, 720)
_INPUTS = ("secret", "files")
"""The helpers that end the program if what they fetch is missing."""


def program(plan: Plan) -> str:
    site = origin_of(first_address([move.step for move in plan.moves]))
    lines = list(_Body(plan, site).lines())
    calls = list(_calls_in("\n".join(lines)))
    if inputs := dict.fromkeys(source for name, source in calls if name in _INPUTS):
        lines = ["# Stop before anything is sent if one of these is missing.", *inputs, *lines]
    templates = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    return templates.get_template(
        "program.py.jinja"
    ).render(
        docstring=literal(plan.task + "'")[
            1:-2
        ],  # With both kinds of quotation mark in it, the double ones are escaped.
        site=literal(site),
        size=[round(each) for each in plan.pages[0].snapshot.viewport[2:]] if plan.pages else _USUAL_VIEWPORT,
        lines=lines,
        uses={name for name, _ in calls},
        recorded_hosts=list(map(literal, _hosts_of(site))),
    )


def _calls_in(source: str) -> Iterator[tuple[str, str]]:
    """Yield the name and the source of each call of a plain function."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            yield node.func.id, ast.get_source_segment(source, node) or ""


def _hosts_of(origin: str) -> list[str]:
    """List each host and port that counts as the origin's site."""
    if not origin.lower().startswith("http"):
        return []
    site = site_of(origin)
    hosts = [site] if re.search(r":\d+$", site) else [f"{site}:443", f"{site}:80"]
    is_ip_address = re.fullmatch(r"[\d.:]+|\[.*", site)
    return hosts if is_ip_address else [*hosts, *(f"www.{each}" for each in hosts)]


@dataclass
class _Body:
    plan: Plan
    site: str
    _names: dict[int | None, str] = field(default_factory=dict)
    """The program's name for each recorded tab."""

    def lines(self) -> Iterator[str]:
        moves = self.plan.moves
        actions = [place for place, move in enumerate(moves) if move.op not in ANSWERS_TO_DIALOGS]
        self._names[next((move.page.snapshot.tab for move in moves if move.page), None)] = tab = "page"
        yield from self._answers(0, tab)
        if self.plan.start:
            yield f"page.goto({address_source(self.plan.start, self.site)})"
        for order, place in enumerate(actions):
            move, earlier = moves[place], [moves[each] for each in actions[:order]]
            following = moves[actions[order + 1]] if order + 1 < len(actions) else None
            tab = self._names.get(move.page.snapshot.tab, tab) if move.page else tab
            if move.op == DONE:
                yield from assertions.final(self._ending([*earlier, move]), tab) if move.page else ()
                continue
            yield from self._awaiting(move, earlier, tab)
            yield from self._answers(place + 1, tab)
            yield from self._action(move, following, tab)
        if not any(move.op == DONE and move.page for move in moves):
            yield "# The recording has no final page, so there is nothing to assert."

    def _action(self, move: Move, following: Move | None, tab: str) -> Iterator[str]:
        page = following and following.page
        number = page.snapshot.tab if page else None
        is_new_tab = number is not None and number not in self._names
        if is_new_tab:
            self._names[number] = f"tab{len(self._names) + 1}"
        if move.op == "SWITCH_TAB":
            yield from self._switch(
                move, self._names[number] if number else tab, is_known=bool(number) and not is_new_tab
            )
            return
        if move.op == CLICK and following and following.op == "UPLOAD" and _opens_chooser(move, following):
            return
        effect = Effect.between(move.page, page) if page else Effect(frozenset(), frozenset())
        lines = Statement(move, tab, self.plan.task, self.site, effect).lines()
        if is_new_tab:
            indented = (f"    {line}" for line in lines)
            lines = [f"with {tab}.context.expect_page() as opened:", *indented, f"{self._names[number]} = opened.value"]
        yield from lines

    def _switch(self, move: Move, tab: str, *, is_known: bool) -> list[str]:
        if is_known:
            return [f"{tab}.bring_to_front()"]
        return [f"{tab} = page.context.new_page()", f"{tab}.goto({address_source(move.value, self.site)})"]

    def _awaiting(self, move: Move, earlier: Sequence[Move], tab: str) -> list[str]:
        """Playwright waits for the step's element, but it may have none, or the page before may have it too."""
        last = earlier[-1] if earlier else None
        if not (last and last.page and move.page) or last.page.snapshot.tab != move.page.snapshot.tab:
            return []
        ending = self._ending([last, move])
        if move.target is None:
            return assertions.arrival(ending, tab)
        with suppress(NoMatchError):
            find(move.target, last.page)
            return assertions.arrival(ending, tab) if ending.effect.vanished else []
        return []

    def _answers(self, place: int, tab: str) -> list[str]:
        """For the dialogs that are about to open."""
        due = takewhile(lambda move: move.op in ANSWERS_TO_DIALOGS, self.plan.moves[place:])
        answers = [f"lambda dialog: dialog.{_answer(move)}" for move in due]
        if len(answers) > 1:
            return [f"answer_dialogs({tab}, {', '.join(answers)})"]
        return [f'{tab}.once("dialog", {answer})' for answer in answers]

    def _ending(self, moves: Sequence[Move]) -> Ending:
        answer = moves[-1].value if moves[-1].op == DONE and MASK not in moves[-1].value else ""
        return Ending([move.page for move in moves if move.page], self.plan.task, answer)


def _answer(move: Move) -> str:
    text = move.value and text_source(move.value, secret_name(move.step))
    return f"accept({text})" if move.op == "ACCEPT" else "dismiss()"


def _opens_chooser(click: Move, upload: Move) -> bool:
    """The upload's own lines press the element, if it needs pressing."""
    if not (click.target and upload.target):
        return False
    return click.target.page.kind(click.target.element) == "file" or click.target.name == upload.target.name
