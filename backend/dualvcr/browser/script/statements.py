"""One step as lines of Python."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

from dualvcr.browser.guard.sites import site_of
from dualvcr.browser.keys import character_events, is_off_layout, parse_keys
from dualvcr.browser.rerun.addresses import origin_of
from dualvcr.browser.rerun.job import secret_name
from dualvcr.browser.rerun.locating import has_parts
from dualvcr.browser.script.expressions import NO_VARIABLES, Variables, in_case_of, literal, source_of
from dualvcr.browser.script.locators import group_locator, locator_for, markup_locator
from dualvcr_replay.dom.geometry import Point
from dualvcr_replay.episode.operations import SCROLL_DIRECTIONS
from dualvcr_replay.errors import UserError
from dualvcr_replay.locate.target import Target
from dualvcr_replay.text.words import comparable
from dualvcr_replay.workflow.calendars import calendars_on
from dualvcr_replay.workflow.effects import Effect
from dualvcr_replay.workflow.model import DayChoice, WorkflowStep
from dualvcr_replay.workflow.states import GAINED_CLASSES, LOST_CLASSES, switch_of

_USUAL_SCROLL = 500
_SMALLEST_BOX = 8


def address_source(address: str, site: str, variables: Variables = NO_VARIABLES) -> str:
    """Write an expression for an address. One on the recorded site follows `SITE`."""
    if not (origin := origin_of(address)):
        raise UserError(f"it opens {address[:100]!r}, which is no web address")
    if origin != site and (site_of(origin) != site_of(site) or site.startswith("file:")):
        return variables.value(address, "address")
    return f"SITE + {variables.value(address.removeprefix(origin), 'address')}"


def value_source(step: WorkflowStep, created: Variables = NO_VARIABLES) -> str:
    """Write an expression for the value of a step."""
    recorded, source = step.recorded.action.value, step.value
    if not source.is_whole:
        return Variables({**Variables.of(source.uses).sources, **created.sources}).value(
            recorded, secret_name(step.recorded)
        )
    use = source.uses[0]
    if use.item == "all":
        return source_of(use) if step.op == "SELECT" else f"{literal(source.separator)}.join({source_of(use)})"
    if "%" in source.format:
        given = f", {literal(source.given_format)}" * bool(source.given_format)
        return f"moment({source_of(use)}{given}).strftime({literal(source.format)})"
    # A number in words, or the first letters of a name, are as recorded only for the recorded value.
    is_rewritten = comparable(recorded) != comparable(use.example)
    rewritten = f"{{{literal(use.example)}: {literal(recorded)}}}.get({source_of(use)}, {source_of(use)})"
    return rewritten if is_rewritten else in_case_of(recorded, use.example, source_of(use))


@dataclass(frozen=True)
class Statement:
    step: WorkflowStep
    tab: str
    """The program's name for the page."""
    task: str
    site: str
    effect: Effect
    created: Variables
    """For the ids of the record that this run has created."""

    @cached_property
    def target(self) -> str:
        """The locator of the step's element."""
        step = self.step
        if step.target is None:
            raise UserError(f"a {step.op} was recorded without its element")
        if step.position:
            group = group_locator(step.target, self.tab, self.task, self._variables)
            return f"{group}.nth(position({source_of(step.position)}))"
        return self._locator(step.target, recorded_name=step.recorded.name)

    def lines(self) -> list[str]:
        """Write the step."""
        step, tab = self.step, self.tab
        ways: dict[str, Callable[[], list[str]]] = {
            "CLICK": self._click,
            "TYPE": self._type,
            "SELECT": self._select,
            "HOVER": lambda: [f"{self.target}.hover()"],
            "ENTER": lambda: [f'{self.target}.press("Enter")'],
            "PRESS": self._press,
            "SCROLL": self._scroll,
            "DRAG": self._drag,
            "UPLOAD": self._upload,
            "BACK": lambda: [f"{tab}.go_back()"],
            "FORWARD": lambda: [f"{tab}.go_forward()"],
            "RELOAD": lambda: [f"{tab}.reload()"],
            "GOTO": lambda: [
                f"{tab}.goto({address_source(step.recorded.action.value, self.site, self._address_variables)})"
            ],
        }
        return ways[step.op]()

    def _click(self) -> list[str]:
        target, point = self.step.target, self.step.recorded.action.point
        if target is None:
            left, top = self.step.page.snapshot.viewport[:2] if self.step.page else (0, 0)
            x, y = point or (0, 0)
            return [f"{self.tab}.mouse.click({x - left:.0f}, {y - top:.0f})"]
        if self.step.day:
            return self._choose_day(self.step.day, target)
        page, element, action = target.page, target.element, self.step.recorded.action
        holds_controls = any(page.nodes[inner].clickable for inner in page.subtree(element)[1:])
        needs_point = has_parts(target) and (holds_controls or page.nodes[element].tag in ("canvas", "input", "svg"))
        modifiers = ", ".join(
            literal("ControlOrMeta" if key in ("Control", "Meta") else key) for key in action.modifiers
        )
        arguments = (
            _position("position", target, point) if needs_point and page.kind(element) != "toggle" else "",
            modifiers and f"modifiers=[{modifiers}]",
            f"button={literal(action.button)}" * (action.button != "left"),
        )
        method = "dblclick" if action.click_count > 1 else "click"
        press = f"{self._pressed_part(target)}.{method}({', '.join(filter(None, arguments))})"
        if not self.step.state:
            return [press]
        switch = switch_of(page, element)
        locator = (
            self.target
            if switch == element
            else locator_for(page, switch, self.tab, self.task, variables=self._variables)
        )
        state = f"{locator}, {literal(_state_selector(self.step.state))}"
        awaited = [f"    await_state({state})"] if any("checked" in name for name in self.step.state) else []
        return [f"if not has_state({state}):", f"    {press}", *awaited]

    def _pressed_part(self, target: Target) -> str:
        """Write the locator of what is pressed. That is its label, if the page draws its own tick box."""
        page, element = target.page, target.element
        node, box = page.nodes[element], page.box(element)
        labels = [label for label in page.names.labellers(element) if page.nodes[label].tag == "label"]
        if page.kind(element) != "toggle" or node.tag != "input" or not labels:
            return self.target
        covers = (page.box(sibling) for sibling in page.names.children[node.parent] if sibling > element)
        is_replaced = (
            not box or min(box[2:]) < _SMALLEST_BOX or any(cover and cover.holds_centre_of(box) for cover in covers)
        )
        return (
            locator_for(page, labels[0], self.tab, self.task, variables=self._variables) if is_replaced else self.target
        )

    def _choose_day(self, choice: DayChoice, target: Target) -> list[str]:
        page = target.page
        calendar = next(calendar for calendar in calendars_on(page) if target.element in page.subtree(calendar.grid))
        arrows = [calendar.turner(direction) for direction in (-1, 1)]
        if None in arrows or f"{calendar.month:%b}".lower() not in " ".join(page.comparable_texts.values()):
            raise UserError("a program cannot read its calendar; use `dualvcr rerun`")
        around = next(
            outer
            for outer in page.names.lineage(calendar.grid)
            if all(arrow in page.subtree(outer) for arrow in arrows)
        )
        locators = (locator_for(page, element, self.tab, "") for element in arrows if element is not None)
        day = source_of(choice.use) if choice.use else literal(choice.day.isoformat())
        return [f"choose_day({markup_locator(page, around, self.tab)}, {', '.join(locators)}, moment({day}))"]

    def _press(self) -> list[str]:
        *held, last = parse_keys(self.step.recorded.action.value)
        if is_off_layout(last):
            lines = [f"{self.target}.focus()"] if self.step.target else []
            lines.append(f"devtools = {self.tab}.context.new_cdp_session({self.tab})")
            return lines + [
                f'devtools.send("Input.dispatchKeyEvent", {event})' for event in character_events(last, held)
            ]
        keys = NO_VARIABLES.value("+".join((*held, last)), secret_name(self.step.recorded))
        return [f"{self.target if self.step.target else self.tab + '.keyboard'}.press({keys})"]

    def _type(self) -> list[str]:
        target, recorded = self.target, self.step.target
        node = recorded.page.nodes[recorded.element] if recorded else None
        if node and node.tag not in ("input", "textarea") and "contenteditable" not in node.attributes:
            # It hands its keys to a field that is out of sight.
            return [f"{target}.click()", f"{self.tab}.keyboard.type({self._value})"]
        # A list's field may be folded away until it has the focus. Leaving the field before it may be what fills
        # this one, and `fill` would then add to that.
        is_in_a_list = recorded and any(
            recorded.page.nodes[outer].attributes.get("role") == "combobox"
            for outer in recorded.page.ancestors(recorded.element)
        )
        focusing = [f"{target}.focus()"] * bool(is_in_a_list or (node and node.value))
        # A field that suggests as one types may listen to keys alone.
        is_answered = (
            self.effect.appeared - {comparable(self.step.recorded.action.value)}
            and "\n" not in self.step.recorded.action.value
        )
        if node and is_answered and node.attributes.get("type", "text") in ("text", "search"):
            return [f"{target}.clear()"] * bool(node.value) + [f"{target}.press_sequentially({self._value})"]
        return [*focusing, f"{target}.fill({self._value})"]

    def _select(self) -> list[str]:
        target, value = self.step.target, self.step.recorded.action.value
        inside = target.page.subtree(target.element) if target else ()
        options = {" ".join(target.page.nodes[inner].text.split()) for inner in inside if target}
        if not self.step.value.is_whole and value not in options and options.issuperset(several := value.split(", ")):
            return [f"{self.target}.select_option(label=[{', '.join(map(literal, several))}])"]
        return [f"{self.target}.select_option(label={self._value})"]

    def _scroll(self) -> list[str]:
        distance = round(self.step.recorded.distance or _USUAL_SCROLL)
        across, down = (distance * sign for sign in SCROLL_DIRECTIONS.get(self.step.recorded.action.value, (0, 1)))
        if self.step.target is None:
            return [f'{self.tab}.evaluate("scrollBy({across}, {down})")']
        box = markup_locator(self.step.target.page, self.step.target.element, self.tab)
        return [f'{box}.evaluate("box => box.scrollBy({across}, {down})")']

    def _drag(self) -> list[str]:
        action, source, end = self.step.recorded.action, self.step.target, self.step.destination
        if source is None or (end is None and action.drop_point is None):
            raise UserError("a drag was recorded without its end")
        arguments = [
            self._locator(end or source),
            _position("source_position", source, action.point),
            _position("target_position", end or source, action.drop_point),
            "force=True" * (end is None),
        ]
        return [f"{self.target}.drag_to({', '.join(filter(None, arguments))})"]

    def _upload(self) -> list[str]:
        target = self.step.target
        files = f"files({self._value})"
        page, own = (target.page, target.page.subtree(target.element)) if target else (None, range(0))
        fields = [inner for inner in own if page and page.nodes[inner].attributes.get("type") == "file"]
        if page and fields:
            return [f"{locator_for(page, fields[0], self.tab, self.task)}.set_input_files({files})"]
        if page and not page.is_pressable(own.start):
            return [f"drop({self.target}, {files})"]
        return [
            f"with {self.tab}.expect_file_chooser() as chooser:",
            f"    {self.target}.click()",
            f"chooser.value.set_files({files})",
        ]

    def _locator(self, target: Target, recorded_name: str | None = None) -> str:
        return locator_for(target.page, target.element, self.tab, self.task, recorded_name, self._variables)

    @cached_property
    def _variables(self) -> Variables:
        # Where a text names the whole list, as a question before a deletion does, its first item stands for it.
        uses = (use._replace(item="first") if use.item == "all" else use for use in self.step.identified_by)
        return Variables({**Variables.of(uses).sources, **self.created.sources})

    @property
    def _address_variables(self) -> Variables:
        quoted = {words: f"quote({source})" for words, source in Variables.of(self.step.value.uses).sources.items()}
        return Variables({**quoted, **self.created.sources})

    @property
    def _value(self) -> str:
        return value_source(self.step, self.created)


def _state_selector(state: Mapping[str, str]) -> str:
    """Write a step's state as a CSS selector."""

    def selectors(name: str, value: str) -> list[str]:
        if name in (GAINED_CLASSES, LOST_CLASSES):
            return [f"[class~={json.dumps(class_)}]" for class_ in value.split()]
        return [":checked" if name == "checked" else f"[{name}=true]"]

    return "".join(
        f":not({selector})" if name == LOST_CLASSES or value == "false" else selector
        for name, value in state.items()
        for selector in selectors(name, value)
    )


def _position(argument: str, target: Target, point: Point | None) -> str:
    box = target.page.box(target.element)
    return f'{argument}={{"x": {point[0] - box.x:.0f}, "y": {point[1] - box.y:.0f}}}' if box and point else ""
