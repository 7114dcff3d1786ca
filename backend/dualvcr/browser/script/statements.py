"""One step as lines of Python."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from dualvcr.browser.guard.sites import site_of
from dualvcr.browser.keys import character_events, is_off_layout, parse_keys
from dualvcr.browser.rerun.addresses import origin_of
from dualvcr.browser.rerun.locating import has_parts
from dualvcr.browser.rerun.plan import Move, secret_name
from dualvcr.browser.rerun.secrets import parts_of
from dualvcr.browser.script.locators import locator_for
from dualvcr.browser.script.queries import literal
from dualvcr_replay.dom.geometry import Point
from dualvcr_replay.episode.operations import SCROLL_DIRECTIONS
from dualvcr_replay.errors import UserError
from dualvcr_replay.locate.target import Description
from dualvcr_replay.text.words import comparable
from dualvcr_replay.workflow.effects import Effect

_USUAL_SCROLL = 500
_SMALLEST_BOX = 8


def text_source(value: str, name: str) -> str:
    """An expression for a value, with a call in place of each masked part."""
    parts = (
        each
        for text, variable in parts_of(value, name)
        for each in (text and literal(text), variable and f'secret("{variable}")')
    )
    return " + ".join(filter(None, parts)) or '""'


def address_source(address: str, site: str) -> str:
    if not origin_of(address):
        raise UserError(f"it opens {address[:100]!r}, which is no web address")
    origin = origin_of(address)
    if origin != site and (site_of(origin) != site_of(site) or site.startswith("file:")):
        return text_source(address, "address")
    return f"SITE + {text_source(address.removeprefix(origin), 'address')}"


@dataclass(frozen=True)
class Statement:
    move: Move
    tab: str
    """The program's name for the page."""
    task: str
    site: str
    effect: Effect

    def lines(self) -> list[str]:
        move, tab = self.move, self.tab
        ways: dict[str, Callable[[], list[str]]] = {
            "CLICK": self._click,
            "TYPE": self._type,
            "SELECT": self._select,
            "HOVER": lambda: [f"{self._target}.hover()"],
            "ENTER": lambda: [f'{self._target}.press("Enter")'],
            "PRESS": self._press,
            "SCROLL": self._scroll,
            "DRAG": self._drag,
            "UPLOAD": self._upload,
            "BACK": lambda: [f"{tab}.go_back()"],
            "FORWARD": lambda: [f"{tab}.go_forward()"],
            "RELOAD": lambda: [f"{tab}.reload()"],
            "GOTO": lambda: [f"{tab}.goto({address_source(move.value, self.site)})"],
        }
        return ways[move.op]()

    def _click(self) -> list[str]:
        wanted, point = self.move.target, self.move.step.action.point
        if wanted is None:
            left, top = self.move.page.snapshot.viewport[:2] if self.move.page else (0, 0)
            x, y = point or (0, 0)
            return [f"{self.tab}.mouse.click({x - left:.0f}, {y - top:.0f})"]
        page, element = wanted.page, wanted.element
        node, box = page.nodes[element], page.box(element)
        if page.kind(element) == "toggle" and node.tag == "input":
            covers = (page.box(each) for each in page.names.children[node.parent] if each > element)
            is_replaced = (
                not box or min(box[2:]) < _SMALLEST_BOX or any(each and each.holds_centre_of(box) for each in covers)
            )
            labels = [each for each in page.names.labellers(element) if page.nodes[each].tag == "label"]
            if is_replaced and labels:
                return [f"{locator_for(page, labels[0], self.tab, self.task)}.click()"]
            return [
                f"{self._target}.{'uncheck' if node.checked and node.attributes['type'] == 'checkbox' else 'check'}()"
            ]
        holds_controls = any(page.nodes[each].clickable for each in page.extent(element)[1:])
        needs_point = has_parts(wanted) and (holds_controls or node.tag in ("canvas", "input", "svg"))
        return [f"{self._target}.click({_position('position', wanted, point) if needs_point else ''})"]

    def _press(self) -> list[str]:
        *held, last = parse_keys(self.move.value)
        if is_off_layout(last):
            lines = [f"{self._target}.focus()"] if self.move.target else []
            lines.append(f"devtools = {self.tab}.context.new_cdp_session({self.tab})")
            return lines + [f'devtools.send("Input.dispatchKeyEvent", {each})' for each in character_events(last, held)]
        keys = text_source("+".join((*held, last)), secret_name(self.move.step))
        return [f"{self._target if self.move.target else self.tab + '.keyboard'}.press({keys})"]

    def _type(self) -> list[str]:
        target, wanted = self._target, self.move.target
        node = wanted.page.nodes[wanted.element] if wanted else None
        if node and node.tag not in ("input", "textarea") and "contenteditable" not in node.attributes:
            # It hands its keys to a field that is out of sight.
            return [f"{target}.click()", f"{self.tab}.keyboard.type({self._value})"]
        # A field that suggests as one types may listen to keys alone.
        is_answered = self.effect.appeared - {comparable(self.move.value)} and "\n" not in self.move.value
        if node and is_answered and node.attributes.get("type", "text") in ("text", "search"):
            return [f"{target}.clear()"] * bool(node.value) + [f"{target}.press_sequentially({self._value})"]
        return [f"{target}.fill({self._value})"]

    def _select(self) -> list[str]:
        wanted, value = self.move.target, self.move.value
        inside = wanted.page.extent(wanted.element) if wanted else ()
        options = {" ".join(wanted.page.nodes[each].text.split()) for each in inside if wanted}
        if value not in options and options.issuperset(several := value.split(", ")):
            return [f"{self._target}.select_option(label=[{', '.join(map(literal, several))}])"]
        return [f"{self._target}.select_option(label={self._value})"]

    def _scroll(self) -> list[str]:
        distance = round(self.move.step.distance or _USUAL_SCROLL)
        across, down = (distance * each for each in SCROLL_DIRECTIONS.get(self.move.value, (0, 1)))
        if self.move.target is None:
            return [f'{self.tab}.evaluate("scrollBy({across}, {down})")']
        return [f'{self._target}.evaluate("box => box.scrollBy({across}, {down})")']

    def _drag(self) -> list[str]:
        action, source, end = self.move.step.action, self.move.target, self.move.destination
        if source is None or (end is None and action.drop_point is None):
            raise UserError("a drag was recorded without its end")
        arguments = [
            self._locator(end or source),
            _position("source_position", source, action.point),
            _position("target_position", end or source, action.drop_point),
            "force=True" * (end is None),
        ]
        return [f"{self._target}.drag_to({', '.join(filter(None, arguments))})"]

    def _upload(self) -> list[str]:
        wanted = self.move.target
        files = f"files({self._value})"
        page, own = (wanted.page, wanted.page.extent(wanted.element)) if wanted else (None, range(0))
        fields = [each for each in own if page and page.nodes[each].attributes.get("type") == "file"]
        if page and fields:
            return [f"{locator_for(page, fields[0], self.tab, self.task)}.set_input_files({files})"]
        if page and not page.is_pressable(own.start):
            return [f"drop({self._target}, {files})"]
        return [
            f"with {self.tab}.expect_file_chooser() as chooser:",
            f"    {self._target}.click()",
            f"chooser.value.set_files({files})",
        ]

    @property
    def _target(self) -> str:
        if self.move.target is None:
            raise UserError(f"a {self.move.op} was recorded without its element")
        return self._locator(self.move.target, recorded_name=self.move.step.name)

    def _locator(self, wanted: Description, recorded_name: str | None = None) -> str:
        return locator_for(wanted.page, wanted.element, self.tab, self.task, recorded_name)

    @property
    def _value(self) -> str:
        return text_source(self.move.value, secret_name(self.move.step))


def _position(argument: str, wanted: Description, point: Point | None) -> str:
    box = wanted.page.box(wanted.element)
    return f'{argument}={{"x": {point[0] - box.x:.0f}, "y": {point[1] - box.y:.0f}}}' if box and point else ""
