"""Finding a demonstration's inputs: the words of its task that its steps typed, or that chose their elements."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise

from dualvcr_replay.dom.index import PageIndex
from dualvcr_replay.dom.roles import input_type
from dualvcr_replay.episode.operations import CLICK, SCROLL, SELECT, TYPE
from dualvcr_replay.locate.synonyms import is_command
from dualvcr_replay.locate.target import Target
from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.dates import find_dates, parse_date
from dualvcr_replay.text.values import date_formats_of, format_of
from dualvcr_replay.text.words import QUOTE, Span, find_phrase, has_phrase, singular, tokenize, words
from dualvcr_replay.workflow import identifying
from dualvcr_replay.workflow.input_names import (
    caption_of_list,
    field_label,
    heading_over,
    identifier_from,
    is_telling_label,
    noun_beside,
)
from dualvcr_replay.workflow.mentions import Mention, mentions_of, value_like_spans, verb_span
from dualvcr_replay.workflow.model import Input, InputType, Slot, Use, ValueSource, WorkflowStep
from dualvcr_replay.workflow.outputs import find_answer, keys_of_row
from dualvcr_replay.workflow.values import is_number
from dualvcr_replay.workflow.vocabulary import (
    LAST,
    LIST_SEPARATORS,
    ORDINALS,
    ordinal_position,
)

ENTERING_OPERATIONS = (TYPE, SELECT, "UPLOAD", "ACCEPT")

_SEPARATORS = (", ", ",", "; ", ";", "\n", " ")


@dataclass
class InputFinder:
    """Collects the inputs of one task, and notes in each step how it uses them."""

    task: str
    steps: list[WorkflowStep]
    inputs: dict[str, Input] = field(default_factory=dict)
    slots: list[Slot] = field(default_factory=list)
    _first_steps: dict[str, int] = field(default_factory=dict)
    """For each input, the index of the first step that typed it."""

    def find(self, forced: Sequence[str] = ()) -> None:
        """Find all the inputs. The steps with the `forced` ids give one even if the task lacks their values."""
        entering = [index for index, step in enumerate(self.steps) if step.op in ENTERING_OPERATIONS]
        # A user name may also be the start of a mail address, so the longer values get their places first.
        for index in sorted(entering, key=lambda index: -len(self.steps[index].recorded.action.value)):
            self._update(index, value=self._entered_value(index, self.steps[index].recorded.id in forced))
        # The second pass links a step to the inputs that only a later step has shown to be such.
        for index, step in [*enumerate(self.steps)] * 2:
            if step.day:
                self._link_day(index)
            elif step.target and step.op != SCROLL and not step.is_optional:
                uses = (*self.steps[index].identified_by, *self._identifying_uses(index))
                self._update(index, identified_by=tuple(dict.fromkeys(uses)))
        self._link_positions()
        self._link_answer()
        for index, step in enumerate(self.steps):
            if (
                step.op in (*ENTERING_OPERATIONS, "GOTO")
                and not step.value.uses
                and MASK not in step.recorded.action.value
            ):
                self._update(index, value=self._value_that_holds_inputs(step))
        self._claim_repeats()
        self.slots.sort(key=lambda slot: slot.start)

    def _update(self, index: int, **changes: object) -> None:
        self.steps[index] = replace(self.steps[index], **changes)  # type: ignore[arg-type]

    def _entered_value(self, index: int, is_forced: bool) -> ValueSource:
        step = self.steps[index]
        value, label = step.recorded.action.value, field_label(step)
        if not value.strip():
            return ValueSource()
        if MASK in value:
            self._add_secret(label)
            return ValueSource()
        mention = self._best_mention(step)
        for separator in _SEPARATORS if mention is None else ():
            if items := self._listed_items(step, separator):
                return ValueSource(items, separator=separator)
        if mention is None and not (is_forced or step.op == "UPLOAD"):
            return ValueSource()
        format_ = (mention and mention.format) or _date_format(step)
        options = _options(step)
        example = self.task[slice(*mention.span)] if mention else value
        type_: InputType = "file" if step.op == "UPLOAD" else "choice" if options else _type_of(example, format_)
        name = (step.target and identifying.label_beside(step.target)) or label
        name = self._noun_beside(mention.span, name) if mention and not is_telling_label(name) else name
        use = self._claim(mention and mention.span, Input(name, type_, example, label, options))
        self._first_steps[use.input] = min(index, self._first_steps.get(use.input, index))
        format_ = "" if options and format_ != "number" else format_
        given = (one for one in date_formats_of(example) if datetime.strptime(example, one).strftime(format_) == value)
        return ValueSource((use,), is_whole=True, format=format_, given_format=next(given, ""))

    def _best_mention(self, step: WorkflowStep) -> Mention | None:
        """Choose a free place, nearest to the field's name, or else share one with a step that typed the same words."""
        value, label = step.recorded.action.value, set(map(singular, words(field_label(step))))
        found = list(mentions_of(value, self.task))
        if step.op == SELECT or is_command(value):
            found = [mention for mention in found if mention.span[0] > verb_span(self.task)[0]]
        if not self._is_completed(step):
            found = [mention for mention in found if mention.letters is None]

        def is_beside_label(mention: Mention) -> bool:
            around = (*words(self.task[: mention.span[0]])[-2:], *words(self.task[mention.span[1] :])[:1])
            return not label.isdisjoint(map(singular, around))

        free = sorted((mention for mention in found if self._is_free(mention.span)), key=is_beside_label, reverse=True)
        shared = [mention for mention in found if self._slot_at(mention.span)]
        return next(iter(free or shared), None)

    def _is_completed(self, step: WorkflowStep) -> bool:
        """Tell whether a later step chose something that begins with what this one typed."""
        typed = step.recorded.action.value.casefold()
        later = (other.recorded.name for other in self.steps if other.number > step.number and other.op == CLICK)
        return any(word.startswith(typed) for name in later for word in words(name))

    def _listed_items(self, step: WorkflowStep, separator: str) -> tuple[Use, ...]:
        """Claim the items of a value such as "bug, docs", which the task gives as "bug and docs"."""
        items = step.recorded.action.value.split(separator)
        spans = [next(filter(self._is_free, find_phrase(self.task, item)), None) for item in items]
        if len(items) < 2 or len(set(filter(None, spans))) < len(items):
            return ()
        bounds = sorted(filter(None, spans))
        if not all(_is_listing(self.task[end:start]) for (_, end), (start, _) in pairwise(bounds)):
            return ()
        label, options = field_label(step), _options(step)
        name = label if is_telling_label(label) else self._noun_beside(bounds[0], label)
        return tuple(
            self._claim(span, Input(name, "text", item, label, options))
            for span, item in zip(spans, items, strict=True)
        )

    def _add_secret(self, label: str) -> None:
        name = identifier_from(
            " ".join(word for word in words(label) if word not in ("confirm", "confirmation", "again", "repeat"))
        )
        if name not in self.inputs:
            self.inputs[name] = Input(name, "secret", MASK, label)

    def _identifying_uses(self, index: int) -> Iterator[Use]:
        step = self.steps[index]
        typed = {use.input for use in step.value.uses}
        next_page = next((later.page for later in self.steps[index + 1 : index + 2]), None)
        for target in filter(None, (step.target, step.destination)):
            context = identifying.Context(target, self.task, next_page)
            known = [input_ for input_ in self.inputs.values() if input_.type != "secret"]
            known = [input_ for input_ in known if input_.name not in typed or target.has_duplicates]
            for input_ in context.identifying_inputs(known, lambda input_: self._texts_before(input_, index)):
                yield Use(input_.name, str(input_.example))
            for span, options in context.identifying_spans(self._is_free):
                example = self.task[slice(*span)]
                opener = self.steps[index - 1].target if index and context.is_option else None
                name = self._name_of_identifier(span, target.page, opener)
                yield self._claim(span, Input(name, _type_of(example), example, options=options))

    def _texts_before(self, input_: Input, index: int) -> Iterable[str] | None:
        """Return the texts of the page on which an input was typed, or None if it is typed only after this step."""
        first = self._first_steps.get(input_.name)
        page = None if first is None else self.steps[first].page
        return None if first is not None and first > index else page.texts.values() if page else ()

    def _link_day(self, index: int) -> None:
        day = self.steps[index].day
        assert day
        spans = (span for span, named in find_dates(self.task, day.day.year).items() if named == day.day)
        if span := next((span for span in spans if self._is_free(span) or self._slot_at(span)), None):
            label = self.steps[index - 1].recorded.name if index else ""
            use = self._claim(span, Input(label or "date", "date", self.task[slice(*span)], label))
            self._update(index, day=replace(day, use=use))

    def _link_positions(self) -> None:
        """Give each ordinal of the task to the last step that chose an entry at that position, and by no words."""
        for token in tokenize(self.task):
            position, span = ordinal_position(token.key), (token.start, token.end)
            if position is None or not self._is_free(span):
                continue
            phrase = " ".join(words(self.task[token.start :])[:2])
            if any(has_phrase(input_.label, phrase) for input_ in self.inputs.values()):  # As "last name" is.
                continue
            for index, step in reversed(list(enumerate(self.steps))):
                is_unnamed = all(use.input in self._first_steps for use in step.identified_by)
                if is_unnamed and not step.position and identifying.stands_at(step, position, self.task):
                    ordinal = Input("position", "choice", self.task[slice(*span)], options=(*ORDINALS, LAST))
                    self._update(index, position=self._claim(span, ordinal))
                    break

    def _link_answer(self) -> None:
        """Make an input of the words that pick the answer's row, as a name does for the phone number beside it."""
        values = [
            self.task[slice(*span)] for span in (*value_like_spans(self.task), *(slot[1:] for slot in self.slots))
        ]
        answer = find_answer(self.steps, self.task, values)
        if answer is None:
            return
        for text in sorted(keys_of_row(answer, values), key=len, reverse=True):
            if span := next(filter(self._is_free, find_phrase(self.task, text)), None):
                name = self._name_of_identifier(span, answer.page)
                self._claim(span, Input(name, _type_of(text), self.task[slice(*span)]))

    def _value_that_holds_inputs(self, step: WorkflowStep) -> ValueSource:
        """Find the inputs inside a longer value, as a name is in a mail address or a search in a URL."""
        value, uses = step.recorded.action.value, []

        def is_telling(example: str) -> bool:
            """A short one may stand in the value by chance, unless there is only a sign besides, as in "#14"."""
            return len(example) > 2 or words(value) == words(example)

        for span in value_like_spans(self.task):
            example = self.task[slice(*span)]
            if self._is_free(span) and is_telling(example) and has_phrase(value, example) and step.op != SELECT:
                self._claim(span, Input(self._noun_beside(span), _type_of(example), example))
        for input_ in self.inputs.values():
            example = str(input_.example)
            if input_.type != "secret" and is_telling(example) and find_phrase(value, example, inside_names=True):
                uses.append(Use(input_.name, example))
        return ValueSource(tuple(sorted(uses, key=lambda use: -len(use.example))))

    def _claim_repeats(self) -> None:
        """Let a value that the task gives twice be one input, and give `[masked]` to the secrets in their order."""
        for input_ in (input_ for input_ in self.inputs.values() if input_.type in ("text", "file")):
            repeats = (span for span in find_phrase(self.task, str(input_.example)) if span > verb_span(self.task))
            self.slots += [
                Slot(input_.name, *span)
                for span in repeats
                if self._is_free(span) and self.task[slice(*span)] == input_.example
            ]
        secrets = [input_.name for input_ in self.inputs.values() if input_.type == "secret"]
        masked = re.finditer(re.escape(MASK), self.task)
        self.slots += [
            Slot(name, *match.span())
            for name, match in zip(secrets, masked, strict=False)
            if self._is_free(match.span())
        ]

    def _claim(self, span: Span | None, input_: Input) -> Use:
        """Add an input for a place in the task, unless that has one. Its name is made from `input_.name`."""
        if span and (slot := self._slot_at(span)):
            return Use(slot.input, self.task[slice(*span)])
        base = identifier_from(input_.name)
        name = next(
            name
            for number in range(1, len(self.inputs) + 2)
            if (name := f"{base}_{number}" if number > 1 else base) not in self.inputs
        )
        self.inputs[name] = replace(input_, name=name)
        self.slots += [Slot(name, *span)] if span else []
        return Use(name, str(input_.example))

    def _is_free(self, span: Span) -> bool:
        return all(span[1] <= slot.start or slot.end <= span[0] for slot in self.slots)

    def _slot_at(self, span: Span) -> Slot | None:
        return next((slot for slot in self.slots if (slot.start, slot.end) == span), None)

    def _name_of_identifier(self, span: Span, page: PageIndex, opener: Target | None = None) -> str:
        """Name the words that pick a row or an option. The page is read only if the task has no noun for them."""
        if noun := noun_beside(self.task, span, self._is_free):
            return noun
        return (caption_of_list(opener) if opener else heading_over(page, self.task[slice(*span)])) or "item"

    def _noun_beside(self, span: Span, default: str = "") -> str:
        return noun_beside(self.task, span, self._is_free) or default or "item"


def _is_listing(between: str) -> bool:
    """Tell whether the words between two values make them items of one list."""
    keys = {token.key for token in tokenize(between)} - {QUOTE}
    return bool(keys) and keys <= LIST_SEPARATORS


def _type_of(example: str, format_: str = "") -> InputType:
    if "%" in format_ or parse_date(example):
        return "date"
    return "number" if format_ == "number" or is_number(example) else "text"


def _date_format(step: WorkflowStep) -> str:
    """Return the format of a typed date or time, if the field or the value leaves no doubt of it."""
    formats = date_formats_of(step.recorded.action.value) if step.target and step.op == TYPE else []
    wanted = (
        format_of(input_type(step.target.page.nodes[step.target.element]), field_label(step)) if step.target else ""
    )
    return wanted if wanted in formats or wanted == "number" else formats[0] if len(formats) == 1 else ""


def _options(step: WorkflowStep) -> tuple[str, ...]:
    if step.op != SELECT or not step.target:
        return ()
    page = step.target.page
    texts = (page.nodes[node].text for node in page.subtree(step.target.element))
    return tuple(dict.fromkeys(" ".join(text.split()) for text in texts if text.strip()))
