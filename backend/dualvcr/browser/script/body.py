"""The body of a program: its steps in order, with their loops, tabs, dialogs and checks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby, takewhile

from dualvcr.browser.rerun.job import Job
from dualvcr.browser.script.assertions import Assertions
from dualvcr.browser.script.expressions import Variables, literal, source_of
from dualvcr.browser.script.locators import locator_for, markup_locator
from dualvcr.browser.script.reading import id_source, printing_source
from dualvcr.browser.script.statements import Statement, address_source, value_source
from dualvcr.browser.script.writes import sending_arguments
from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import ANSWERS_TO_DIALOGS, CLICK, DONE, HOVER, SCROLL, TYPE
from dualvcr_replay.errors import UserError
from dualvcr_replay.locate.candidates import Candidates
from dualvcr_replay.locate.strict import NoMatchError, locate
from dualvcr_replay.locate.target import link_address
from dualvcr_replay.text.words import comparable
from dualvcr_replay.workflow.effects import Effect, shown_on
from dualvcr_replay.workflow.ending import Ending
from dualvcr_replay.workflow.model import Use, WorkflowStep
from dualvcr_replay.workflow.overlays import DISMISSING_NAME
from dualvcr_replay.workflow.paging import is_listed, pager_on
from dualvcr_replay.workflow.plan import Plan

_LONGEST_LINGERING = 2500


@dataclass
class Body:
    plan: Plan
    site: str
    fixed_inputs: set[str] = field(default_factory=set)
    """The inputs that no locator could be made to follow. The program refuses other values for them."""
    _tabs: dict[int | None, str] = field(default_factory=dict)
    """The program's name for each recorded tab."""
    _tab: str = "page"

    def lines(self) -> Iterator[str]:
        """Yield the lines of the function that performs the task."""
        steps = self._steps
        self._tabs[next((step.page.snapshot.tab for step in steps if step.page), None)] = "page"
        yield from self._answers(0)
        for step in (step for step in steps if step.is_optional and step.op == CLICK and step.target):
            locator = self._statement(step, None).target
            yield f"page.add_locator_handler({locator}, lambda control: control.click())"
        names = {comparable(page.name(element)) for page in self.plan.pages for element in page.pressable}
        yield f"decline_banners({', '.join(('page', *map(literal, sorted(filter(DISMISSING_NAME.fullmatch, names)))))})"
        if self.plan.workflow.outputs:
            yield "watch_requests(page)"
        if start := Job.of(self.plan).start:
            yield f"page.goto({address_source(start, self.site)})"
        actions = [
            index
            for index, step in enumerate(steps)
            if step.op not in ANSWERS_TO_DIALOGS and not (step.is_optional and step.op == CLICK)
        ]
        for name, group in groupby(enumerate(actions), lambda pair: steps[pair[1]].repeats_for):
            lines = [line for order, _ in group for line in self._step_lines(actions, order)]
            yield from (
                [f"for previous, current in pairwise({source_of(Use(name, ''))}):", *_indented(lines)]
                if name
                else lines
            )
        if not self.plan.ending:
            yield "# The recording has no final page, so there is nothing to assert."

    @property
    def _steps(self) -> Sequence[WorkflowStep]:
        return self.plan.workflow.steps

    def _step_lines(self, actions: Sequence[int], order: int) -> Iterator[str]:
        step = self._steps[actions[order]]
        last, following = (
            self._steps[actions[other]] if 0 <= other < len(actions) else None for other in (order - 1, order + 1)
        )
        self._tab = self._tabs.get(step.page.snapshot.tab, self._tab) if step.page else self._tab
        if step.op == DONE:
            yield from self._ending(step, last)
        else:
            yield from self._awaiting(step, last)
        yield from (f"{name} = {source}" for name, (page, source) in self._created_ids.items() if page is step.page)
        for output in (output for output in self.plan.workflow.outputs if output.step == step.number):
            yield printing_source(output, self._tab, self._all_variables)
        if step.op != DONE:
            yield from self._answers(actions[order] + 1)
            answers = takewhile(lambda later: later.op in ANSWERS_TO_DIALOGS, self._steps[actions[order] + 1 :])
            yield from self._action(step, last, following, [step, *answers])

    def _unfolding(self, step: WorkflowStep) -> Iterator[str]:
        """Hover over a link that shows its name only under the pointer, as other pages of the recording tell."""
        target = step.target
        if not (target and link_address(target.page, target.element)) or step.identified_by:
            return
        if any(Candidates(target, page).with_folded_name() for page in self.plan.pages):
            yield f"{markup_locator(target.page, target.element, self._tab)}.hover()"

    def _action(
        self,
        step: WorkflowStep,
        last: WorkflowStep | None,
        following: WorkflowStep | None,
        sending: Sequence[WorkflowStep],
    ) -> Iterator[str]:
        number = following.page.snapshot.tab if following and following.page else None
        is_new_tab = number is not None and number not in self._tabs
        if is_new_tab:
            self._tabs[number] = f"tab{len(self._tabs) + 1}"
        if step.op == "SWITCH_TAB":
            tab = self._tabs[number] if number else self._tab
            opening = [
                f"{tab} = page.context.new_page()",
                f"{tab}.goto({address_source(step.recorded.action.value, self.site)})",
            ]
            yield from [f"{tab}.bring_to_front()"] if number and not is_new_tab else opening
            return
        if _is_part_of_next(step, following):
            return
        statement = self._statement(step, following)
        lines = statement.lines()
        self.fixed_inputs |= {use.input for use in step.identified_by if source_of(use) not in "".join(lines)}
        yield from self._search(step, last, statement)
        yield from self._unfolding(step)
        # A switch that is left alone sends nothing.
        condition, lines = (lines[:1], [line.strip() for line in lines[1:]]) if step.state else ([], lines)
        if is_new_tab:
            lines = [
                f"with {self._tab}.context.expect_page() as opened:",
                *_indented(lines),
                f"{self._tabs[number]} = opened.value",
            ]
        if any(one.recorded.outcome and one.recorded.outcome.downloads for one in sending):
            lines = [f"with {self._tab}.expect_download() as download:", *_indented(lines), "save(download.value)"]
        required = dict.fromkeys(
            sending_arguments(self.plan.workflow, one, write)
            for one in sending
            for write in one.writes
            if write.is_required
        )
        if awaited := ", ".join(f"sending({self._tab}, {arguments})" for arguments in required):
            # Not by its locator, since a field that saves at once may be gone already.
            lines += [f'{self._tab}.evaluate("document.activeElement.blur()")'] * _may_save_when_left(step, following)
            lines = [f"with {awaited}:", *_indented(lines)]
        yield from (*condition, *_indented(lines)) if condition else lines
        if _leaves_a_menu(step, last, following):
            yield f"{self._tab}.mouse.move(-1, -1)  # The pointer may hold the menu open."

    def _statement(self, step: WorkflowStep, following: WorkflowStep | None) -> Statement:
        effect = Effect.between(step.page, following.page) if following and following.page else Effect()
        ids = (
            {id_: _id_variable(id_) for id_ in step.created.ids if _id_variable(id_) in self._created_ids}
            if step.created
            else {}
        )
        # The words of other inputs change from run to run, so they must not choose this step's row.
        template, own = self.plan.workflow.template, {use.input for use in step.identified_by}
        values = {slot.input: template.task[slot.start : slot.end] * (slot.input in own) for slot in template.slots}
        return Statement(
            step, self._tab, template.filled(values) if own else template.task, self.site, effect, Variables(ids)
        )

    def _search(self, step: WorkflowStep, last: WorkflowStep | None, statement: Statement) -> list[str]:
        """Write the search for a row that may be on a later page of its list, or that the demonstration scrolled to."""
        if pager := self._pager(step):
            page, element = pager
            control = "None" if page.name(element).isdecimal() else locator_for(page, element, self._tab, "")
            return [f"page_to({statement.target}, {control})"]
        if last and last.op == SCROLL and last.target and _is_part_of_next(last, step):
            return [
                f"scroll_to({statement.target}, {markup_locator(last.target.page, last.target.element, self._tab)})"
            ]
        return []

    def _pager(self, step: WorkflowStep) -> tuple[PageIndex, int] | None:
        """Return the control that turns the pages of a step's list, with its page. A later step's control is none."""
        if step.pager:
            return step.pager.page, step.pager.element
        if not (step.target and step.identified_by and is_listed(step.target)):
            return None
        page, pressed = step.target.page, {other.target.name for other in self._steps if other.target}
        element = pager_on(page, step.target, None)
        return None if element is None or page.name(element) in pressed else (page, element)

    def _awaiting(self, step: WorkflowStep, last: WorkflowStep | None) -> list[str]:
        """Write a wait for a step's page, if the step has no element or the page before has that too."""
        if not (last and last.page and step.page) or last.page.snapshot.tab != step.page.snapshot.tab:
            return []
        if step.pager or step.day or step.position or step.repeats_for or _is_part_of_next(last, step) or last.day:
            return []
        ending = Ending([last.page, step.page], self.plan.task).without(self._list_items)
        arrival = Assertions(ending, self._tab, self._all_variables).of_arrival
        if step.target is None:
            return arrival()
        with suppress(NoMatchError):
            locate(step.target, last.page)
            # What an input brings is other data for another value.
            if last.value.uses or last.identified_by:
                return [f"settle({self._tab})"] if ending.effect.vanished else []
            return arrival() if ending.effect.vanished else []
        return []

    def _ending(self, done: WorkflowStep, last: WorkflowStep | None) -> Iterator[str]:
        ending, has_written = self.plan.ending, self.plan.workflow.has_writes
        if not ending:
            return
        assertions = Assertions(ending.without(self._list_items), self._tab, self._all_variables)
        yield from assertions.of_ending(has_written=has_written)
        if not (has_written or ending.signs) and last and last.recorded.at and done.recorded.at:
            yield "# The page showed no effect, and may save on a timer."
            yield f"{self._tab}.wait_for_timeout({min(done.recorded.at - last.recorded.at, _LONGEST_LINGERING)})"

    def _answers(self, index: int) -> list[str]:
        """Write the answers to the dialogs that are about to open."""
        due = takewhile(lambda step: step.op in ANSWERS_TO_DIALOGS, self._steps[index:])
        answers = [f"lambda dialog: dialog.{_answer(step)}" for step in due]
        if len(answers) > 1:
            return [f"answer_dialogs({self._tab}, {', '.join(answers)})"]
        return [f'{self._tab}.once("dialog", {answer})' for answer in answers]

    @cached_property
    def _list_items(self) -> list[str]:
        """The recorded items of all lists. What a page says of them may be worded in any way for another list."""
        return [item for value in self.plan.inputs.values() if not isinstance(value, str) for item in value]

    @cached_property
    def _all_variables(self) -> Variables:
        examples = [(name, value) for name, value in self.plan.inputs.items() if isinstance(value, str)]
        values = [value for _, value in examples]
        rewritten = {
            step.recorded.action.value: value_source(step)
            for step in self._steps
            if step.value.format and not step.repeats_for
        }
        return Variables(
            {
                **rewritten,
                **Variables.of(Use(name, value) for name, value in examples if values.count(value) == 1).sources,
            }
        )

    @cached_property
    def _created_ids(self) -> dict[str, tuple[object, str]]:
        """For the variable of each new record's id, the page that tells it and the expression that reads it."""
        found: dict[str, tuple[object, str]] = {}
        for step, created in ((step, step.created) for step in self._steps if step.created):
            pages = [other.page for other in self._steps if other.page and created.step < other.number <= step.number]
            sources = {_id_variable(id_): source for id_ in created.ids if (source := id_source(id_, pages, "page"))}
            if created.ids and not sources and not step.identified_by:
                raise UserError(f"a program cannot tell which record step {created.step} creates; use `dualvcr rerun`")
            found = sources | found
        return found


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _id_variable(id_: str) -> str:
    return "new_" + re.sub(r"\W", "_", id_, flags=re.ASCII)


def _answer(step: WorkflowStep) -> str:
    return f"accept({step.recorded.action.value and value_source(step)})" if step.op == "ACCEPT" else "dismiss()"


def _is_part_of_next(step: WorkflowStep, following: WorkflowStep | None) -> bool:
    """Tell whether the next step's lines do this one too: the press that opens a file chooser, or a scroll to a row."""
    if not (following and step.target and following.target):
        return False
    if step.op == SCROLL:
        return following.op != SCROLL and is_listed(following.target)
    is_same = step.target.page.kind(step.target.element) == "file" or step.target.name == following.target.name
    return step.op == CLICK and following.op == "UPLOAD" and is_same


def _leaves_a_menu(step: WorkflowStep, last: WorkflowStep | None, following: WorkflowStep | None) -> bool:
    """Tell whether a step presses an entry that a hover brought up, and that was gone at the next step."""
    if not (last and last.op == HOVER and step.op == CLICK and step.target and following and following.target):
        return False
    return comparable(step.target.name) in shown_on(step.target.page) - shown_on(following.target.page)


def _may_save_when_left(step: WorkflowStep, following: WorkflowStep | None) -> bool:
    """Tell whether a step types into a field that can be left at once: the next step takes none of its suggestions."""
    if step.op != TYPE or not step.page:
        return False
    if not (following and following.target):
        return following is None or following.op == DONE
    with suppress(NoMatchError):
        return bool(locate(following.target, step.page))
    return False
