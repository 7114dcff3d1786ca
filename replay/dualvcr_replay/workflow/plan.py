"""A plan: a workflow's steps with the values of one run."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cached_property
from itertools import groupby

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.episode.operations import DONE
from dualvcr_replay.errors import UserError
from dualvcr_replay.locate.target import RequiredWords, Target
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.dates import parse_date
from dualvcr_replay.text.figures import number_readings
from dualvcr_replay.text.values import date_formats_of, in_case_of, written_as
from dualvcr_replay.text.words import comparable, has_phrase
from dualvcr_replay.workflow.ending import Ending
from dualvcr_replay.workflow.model import OutputValue, Use, Value, ValueSource, Workflow, WorkflowStep, Write
from dualvcr_replay.workflow.named_outputs import read_any_output
from dualvcr_replay.workflow.readings import Binding
from dualvcr_replay.workflow.substitution import Substitution, Swap
from dualvcr_replay.workflow.values import is_number, items_of
from dualvcr_replay.workflow.vocabulary import ordinal_position

_WORDS_OF_A_SENTENCE = 4


@dataclass(frozen=True)
class ExpectedWrite:
    write: Write
    values: Sequence[tuple[str, Sequence[str], frozenset[str]]]
    """For each input that it must carry: its name, the spellings of its value, and the fields that may hold it."""


@dataclass(frozen=True)
class Move:
    """A step as it is to be performed in this run."""

    step: WorkflowStep
    value: str
    target: Target | None
    destination: Target | None
    substitution: Substitution
    """For the words that identify its target."""
    day: date | None = None
    writes: tuple[ExpectedWrite, ...] = ()

    @property
    def op(self) -> str:
        return self.step.op

    @property
    def page(self) -> PageIndex | None:
        return self.step.page

    @property
    def line(self) -> str:
        """Its line of history, with this run's values. What was masked stays so, however short it is."""
        past = self.step.recorded.past_action
        name = str(self.day) if self.day else self.substitution(past.name)
        return str(replace(past, name=name, value=past.value if MASK in past.value and self.op != DONE else self.value))


@dataclass(frozen=True)
class Plan:
    workflow: Workflow
    task: str
    inputs: Mapping[str, Value]
    moves: Sequence[Move]
    substitution: Substitution
    """For any text of the demonstration."""

    @cached_property
    def pages(self) -> list[PageIndex]:
        """The recorded pages of its steps."""
        return [step.page for step in self.workflow.steps if step.page]

    @cached_property
    def ending(self) -> Ending | None:
        """What the last page must show. None if that page was not recorded."""
        last = self.workflow.steps[-1]
        if last.op != DONE or not last.page:
            return None
        places = [node for output in self.workflow.outputs if output.page is last.page for node in output.nodes]
        answers = {node for place in places for node in last.page.subtree(place)}
        # What the page says of a list of another length may be worded in any way.
        resized = [
            item
            for name, old in self.workflow.examples.items()
            if len(items_of(old)) != len(items_of(self.inputs[name]))
            for item in old
        ]
        return Ending(self.pages, self.workflow.template.task, answers, answers.difference(places)).without(resized)

    def read_outputs(self, number: int, page: PageIndex) -> dict[str, OutputValue | None]:
        """Read the outputs that the page of the step with this number shows. One that is not found is None."""
        values = [value for value in self.workflow.examples.values() if isinstance(value, str)]
        due = (output for output in self.workflow.outputs if output.step == number)
        return {output.name: read_any_output(output, page, self.substitution, values) for output in due}


def make_plan(binding: Binding) -> Plan:
    """Put a binding's values into the steps of its workflow, and repeat those of a list for each item."""
    workflow, moves = binding.workflow, list[Move]()
    for name, group in groupby(workflow.steps, lambda step: step.repeats_for):
        steps = list(group)
        for index in range(1, len(items_of(binding.inputs[name]))) if name else [0]:
            moves += (_Filler(binding, index).move(step) for step in steps)
    return Plan(workflow, binding.task, binding.inputs, moves, _text_substitution(binding))


def recorded_plan(workflow: Workflow) -> Plan:
    """Make the plan that has the demonstration's own values."""
    return make_plan(Binding(workflow, workflow.examples))


@dataclass(frozen=True)
class _Filler:
    binding: Binding
    index: int
    """Of the current item, in the steps that repeat."""

    def move(self, step: WorkflowStep) -> Move:
        substitution = Substitution(list(self._swaps(step.identified_by)))
        target, destination = (
            one and substitution.retarget(one, self.binding.task) for one in (step.target, step.destination)
        )
        if target and (quoted := [use for use in step.value.uses if _quotes(target.name, use.example)]):
            target = replace(target, name=Substitution(list(self._swaps(quoted)))(target.name))
        if target and step.position:
            target = _at_position(target, self._values(step.position)[0], substitution)
        writes = tuple(ExpectedWrite(write, list(self._carried(write))) for write in step.writes)
        return Move(step, self._value(step), target, destination, substitution, self._day(step), writes)

    def _values(self, use: Use) -> tuple[str, ...]:
        items = items_of(self.binding.inputs[use.input])
        indices = {None: 0, "first": 0, "previous": self.index - 1, "current": self.index, "last": -1}
        return items if use.item == "all" else (items[indices[use.item]],)

    def _swaps(self, uses: Iterable[Use]) -> Iterator[Swap]:
        return (Swap(use.example, self._values(use)[0]) for use in sorted(uses, key=lambda use: -len(use.example)))

    def _value(self, step: WorkflowStep) -> str:
        recorded, source = step.recorded.action.value, step.value
        if step.op == DONE:
            return ""
        if not source.is_whole:
            return Substitution(list(self._swaps(source.uses)))(recorded)
        use = source.uses[0]
        values = self._values(use)
        if use.item != "all" and values == (use.example,):
            return recorded
        options = (
            {comparable(option): option for option in self.binding.workflow.input(use.input).options}
            if step.op == "SELECT"
            else {}
        )
        written = [
            _formatted(source, value) if source.format else in_case_of(recorded, use.example, value) for value in values
        ]
        if None in written:
            raise UserError(f'"{values[0]}" cannot be written as the field wants the input {use.input}')
        return source.separator.join(options.get(comparable(value), value) for value in filter(None, written))

    def _day(self, step: WorkflowStep) -> date | None:
        if not step.day or not step.day.use or (value := self._values(step.day.use)[0]) == step.day.use.example:
            return step.day.day if step.day else None
        if not (day := parse_date(value)):
            raise UserError(f'"{value}" is no date for the input {step.day.use.input}; write it as 2027-04-14')
        return day

    def _carried(self, write: Write) -> Iterator[tuple[str, Sequence[str], frozenset[str]]]:
        typing = [step for step in self.binding.workflow.steps if step.value.is_whole and step.value.format]
        for use, fields in write.carried.items():
            rewritten = [self._value(step) for step in typing if step.value.uses[0].input == use.input]
            yield from ((use.input, (value, *rewritten), fields) for value in self._values(use))


def _quotes(name: str, value: str) -> bool:
    """Tell whether a field is named by a sentence with its value, as in "Type shop below to confirm that"."""
    is_sentence = len(name.split()) - len(value.split()) >= _WORDS_OF_A_SENTENCE
    return is_sentence and not is_number(value) and has_phrase(name, value)


def _formatted(source: ValueSource, value: str) -> str | None:
    """Write a value as its field wants it. Raise UserError if a number can be read in two ways."""
    if source.given_format in date_formats_of(value):
        return datetime.strptime(value, source.given_format).strftime(source.format)
    if source.format != "number" or "," not in value:
        return written_as(source.format, value)
    if len(readings := sorted(set(number_readings(value).values()))) > 1:
        raise UserError(f'"{value}" may mean {" or ".join(readings)}; write it without the comma')
    return next(iter(readings), None)


def _at_position(target: Target, ordinal: str, substitution: Substitution) -> Target:
    """Aim at a position. What was searched for must still stand in the row, or the list is not yet the right one."""
    searched = tuple(swap.new for swap in substitution.swaps) if target.has_duplicates else ()
    return replace(
        target,
        name=target.page.name(target.element),
        position=ordinal_position(ordinal),
        row_words=RequiredWords(phrases=searched, are_from_task=True),
        inner_words=RequiredWords(),
        is_substituted=True,
    )


def _text_substitution(binding: Binding) -> Substitution:
    """Pair each recorded value with this run's. Words that stood for two inputs are left alone."""
    swaps = [
        Swap(old, new)
        for name, example in binding.workflow.examples.items()
        for old, new in zip(items_of(example), items_of(binding.inputs[name]), strict=False)
    ]
    filler = _Filler(binding, 0)
    rewritten = (step for step in binding.workflow.steps if step.value.format and not step.repeats_for)
    swaps += [Swap(step.recorded.action.value, filler.move(step).value) for step in rewritten]
    days = ((step.day.day, filler.move(step).day) for step in binding.workflow.steps if step.day and step.day.use)
    swaps += [Swap(old.isoformat(), new.isoformat()) for old, new in days if new]
    clear = [
        swap for swap in dict.fromkeys(swaps) if all(other.new == swap.new for other in swaps if other.old == swap.old)
    ]
    return Substitution(sorted(clear, key=lambda swap: -len(swap.old)))
