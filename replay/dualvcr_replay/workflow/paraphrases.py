"""Binding a freely worded task by its meaning, where the vocabulary cannot place its words.

The task's values are put into a template, and an entailment model compares that sentence with the task. If the task
entails it, the workflow does nothing that was not asked for. If it entails the task, the workflow leaves nothing out.
The caller supplies the model. Such models overlook one telling word among many shared ones, so rules have a veto.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain, islice, pairwise
from typing import NamedTuple

from dualvcr_replay.redaction.task_secrets import redact_task
from dualvcr_replay.text.words import Span, dice, has_phrase, stem, word_stems, words
from dualvcr_replay.workflow import vocabulary
from dualvcr_replay.workflow.background import start_of_request
from dualvcr_replay.workflow.cues import CLEAR_LEAD, REACH, Cues, cues_of
from dualvcr_replay.workflow.meanings import UNCOUNTED, VERB_MEANINGS, Unit, fixed_units, units_of, units_outside
from dualvcr_replay.workflow.model import Workflow
from dualvcr_replay.workflow.outputs import label_of
from dualvcr_replay.workflow.readings import Binding, Reader
from dualvcr_replay.workflow.site_terms import doubts_about_synonyms
from dualvcr_replay.workflow.value_spans import ValueSpans
from dualvcr_replay.workflow.values import items_of

Entailment = Callable[[Sequence[tuple[str, str]]], Sequence[float]]
"""Gives, for each premise and hypothesis, the probability that the first entails the second."""

_SURE = 0.9
_POSSIBLE = 0.5
_LONGEST_TASK = 60
"""In words."""
_BEAM = 200
_MOST_ASSIGNMENTS = 20
_MOST_WORKFLOWS = 3
_READINGS_OF_A_WORKFLOW = 3
_NEAR_COPY = 0.6
_LONGEST_LABEL = 2
_CLAUSE_OPENERS = vocabulary.LIST_SEPARATORS | {"then"}
_CONSEQUENTIAL = VERB_MEANINGS - {
    "create",
    "change",
    "ask",
    "open",
    "select",
    "write",
    "give",
    "assign",
    "mark",
    "save",
}
"""The verbs that say more than that something is entered or looked at."""


class _Proposal(NamedTuple):
    binding: Binding
    support: float
    request: str
    """The task without its background, which the workflow need not entail."""


def bind_by_meaning(workflows: Sequence[Workflow], task: str, entailment: Entailment) -> Binding | None:
    """Return the reading that means the same as the task, with doubts if it only may. Of equal ones, the last is taken.

    The model is not called if no workflow can take the task's values.
    """
    task = redact_task(task)
    if len(words(task)) > _LONGEST_TASK:
        return None
    distinct = {str(workflow.template): workflow for workflow in workflows}.values()
    nearest = sorted(distinct, key=lambda one: -dice(set(word_stems(task)), set(word_stems(one.template.task))))
    paraphrases = [_Paraphrase(Reader(workflow, task)) for workflow in nearest]
    if any(paraphrase.is_near_copy for paraphrase in paraphrases):
        return None
    fitting = filter(None, (paraphrase.proposals() for paraphrase in paraphrases))
    proposals = list(chain.from_iterable(islice(fitting, _MOST_WORKFLOWS)))
    if not proposals:
        return None
    asked_for = entailment([(task, proposal.binding.task) for proposal in proposals])
    least = min(_POSSIBLE, max(asked_for))
    likeliest = [pair for pair in zip(proposals, asked_for, strict=True) if pair[1] >= least]
    complete = entailment([(proposal.binding.task, proposal.request) for proposal, _ in likeliest])
    # A task may say more than its request, or leave out what the template spells out.
    scored = [
        (proposal, min(first, second))
        for (proposal, first), second in zip(likeliest, complete, strict=True)
        if max(first, second) >= _SURE or min(first, second) >= _POSSIBLE
    ]
    if not scored:
        return None
    best, score = max(scored, key=lambda pair: (pair[1] >= _SURE, pair[0].support, pair[1]))
    doubts = [*best.binding.doubts, *["its words may ask for something else, or for more"] * (score < _SURE)]
    for rival in (proposal for proposal, other in scored if proposal is not best and other >= _SURE):
        if rival.binding.workflow is not best.binding.workflow:
            doubts.append(f'it also fits "{rival.binding.workflow.template}"')
        elif rival.support > best.support - CLEAR_LEAD:
            doubts.append("it is not clear which words are its values")
    return replace(best.binding, doubts=tuple(dict.fromkeys(doubts)))


@dataclass(frozen=True)
class _Paraphrase:
    """Reads one task as a paraphrase of one template."""

    reader: Reader

    def proposals(self) -> list[_Proposal]:
        """Return the likeliest ways to take each input's value from the task, but for those that a rule excludes."""
        proposals = []
        for support, spans in islice(self._assignments, _MOST_ASSIGNMENTS):
            task, values = self.reader.task, [span for _, span in spans]
            rest, start = units_outside(task, values), start_of_request(task, values)
            if not self._is_excluded(rest, start) and (binding := self.reader.reading(spans)):
                doubts = (*binding.doubts, *self._doubts_about_values(spans))
                binding = replace(binding, doubts=(*doubts, *self._doubts_about_words(rest)), is_reworded=True)
                proposals.append(_Proposal(binding, support - 2 * CLEAR_LEAD * len(doubts), task[start:]))
        ranked = sorted(proposals, key=lambda proposal: -proposal.support)[:_READINGS_OF_A_WORKFLOW]
        return [proposal for proposal in ranked if proposal.support > ranked[0].support - 2 * CLEAR_LEAD]

    @property
    def is_near_copy(self) -> bool:
        """Whether the task keeps most of the template's words. Its author then means something by the few others."""
        ours = [unit.key for unit in self._template_units]
        values = [[span for _, span in spans] for _, spans in self._assignments[:1]] or [self._spans.marked]
        theirs = [unit.key for unit in units_outside(self.reader.task, values[0])]
        return SequenceMatcher(None, ours, theirs, autojunk=False).ratio() >= _NEAR_COPY

    @cached_property
    def _assignments(self) -> list[tuple[float, list[tuple[str, Span]]]]:
        """The best supported ways to give each input a span, so that nothing marked as a value is left over."""
        beam: list[tuple[float, list[tuple[str, Span]]]] = [(0, [])]
        for name, cues in self._cues.items():
            supports = ((span, self._support(cues, span)) for span in self._spans.candidates(cues.input))
            fitting = [(span, support) for span, support in supports if support is not None]
            longer = (
                (total + support, [*spans, (name, span)])
                for total, spans in beam
                for span, support in fitting
                if all(span[1] <= start or end <= span[0] for _, (start, end) in spans)
            )
            beam = sorted(longer, key=lambda pair: (self._left_over(pair[1]), -pair[0]))[:_BEAM]
        return [pair for pair in beam if not self._left_over(pair[1])]

    def _left_over(self, spans: Sequence[tuple[str, Span]]) -> int:
        return sum(
            not any(start <= first and last <= end for _, (start, end) in spans) for first, last in self._spans.marked
        )

    def _support(self, cues: Cues, span: Span) -> float | None:
        """Weigh the signs that a span is an input's value, its spelling among them. Return None if it cannot be."""
        if (checked := self.reader.value_at(cues.input.name, span)) is None:
            return None
        items, example = items_of(checked[0]), items_of(cues.input.example)[0]
        support = cues.support(items[0], *self._around(span), is_quoted=span in self.reader.quotations)
        is_alike = all(cues.knows(item) or _spelling(item) == _spelling(example) for item in items)
        return support + is_alike * len(items) - len(checked[1])

    def _around(self, span: Span) -> tuple[list[Unit], list[Unit]]:
        """Return the words before a span, nearest first, and those after it."""
        units = [
            unit for unit in units_outside(self.reader.task, [span]) if unit.key not in {*vocabulary.ARTICLES, "s"}
        ]
        return [unit for unit in reversed(units) if unit.end <= span[0]][:REACH], [
            unit for unit in units if unit.start >= span[1]
        ]

    def _is_excluded(self, rest: Sequence[Unit], request_start: int) -> bool:
        """Tell whether the words outside the values set the task apart from the template, whatever a model says."""
        ours = [unit.key for unit in self._template_units]
        opener = next(iter(words(self.reader.task)), "")
        verb = next((unit for unit in rest if unit.meaning in VERB_MEANINGS), None)
        is_question = opener in vocabulary.QUESTION_OPENERS and (opener != "have" or "?" in self.reader.task)
        only_asks = is_question or bool(verb and verb.meaning in ("ask", "open"))
        is_own_opening = opener in ours[:1] or bool(verb and verb.key in ours)
        # In the background, a negation restricts nothing: "Nobody reads it, so delete it".
        theirs = {unit.key for unit in rest if unit.start >= request_start or unit.key not in vocabulary.NEGATIONS}
        is_restricted = not vocabulary.RESTRICTIONS.isdisjoint(theirs - set(ours))
        return is_restricted or (only_asks and self._may_write and not is_own_opening)

    def _doubts_about_values(self, spans: Sequence[tuple[str, Span]]) -> Iterator[str]:
        """Yield why unquoted words may be only part of a value, or none. Looking up a value shows if it is none."""
        for name, span in spans:
            cues, text = self._cues[name], self.reader.task[slice(*span)]
            if span in self.reader.quotations or cues.input.type in ("number", "date") or cues.knows(text):
                continue
            is_full_name = " " in text and text.istitle() and items_of(cues.input.example)[0].istitle()
            is_marked = any(span[0] <= start < span[1] for start, _ in self._spans.marked)
            rest = " ".join(unit.key for unit in units_outside(self.reader.task, (span for _, span in spans)))
            if option := next((option for option in cues.input.options if has_phrase(rest, option)), None):
                yield f'"{option}" may be the {name}'
            elif self._spans.is_cut_short(span) and not is_full_name:
                yield f'"{text}" may be only part of a value'
            elif not (is_marked or self.reader.workflow.looks_up(name) or self._is_announced(cues, span)):
                yield f'"{text}" may be no value'

    def _is_announced(self, cues: Cues, span: Span) -> bool:
        before, after = self._around(span)
        has_noun = any(vocabulary.is_object_noun(unit.key) for unit in before[:1])
        return has_noun or cues.is_announced_by(before) or any(unit.meaning in cues.nouns for unit in after[:1])

    def _doubts_about_words(self, rest: Sequence[Unit]) -> Iterator[str]:
        """Yield the words by which the task may ask for another action, or be about another thing."""
        ours, theirs = {unit.meaning for unit in self._template_units}, {unit.meaning for unit in rest}
        stems = set(word_stems(" ".join(unit.key for unit in rest)))
        for unit in (
            unit for unit in self._telling_verbs if unit.meaning not in theirs and stem(unit.key) not in stems
        ):
            yield f'nothing in it plainly says "{unit.key}"'
        yield from doubts_about_synonyms(self.reader.workflow, rest)
        for unit in (unit for unit in rest if unit.meaning not in ours):
            text = self.reader.task[unit.start : unit.end]
            if unit.meaning in _CONSEQUENTIAL:
                yield f'"{text}" may be another action'
            elif unit.meaning in self._other_labels:
                yield f'"{text}" is the name of something else on the site'

    @property
    def _may_write(self) -> bool:
        return self.reader.workflow.has_writes or not self.reader.workflow.knows_writes

    @cached_property
    def _telling_verbs(self) -> list[Unit]:
        """The verbs of the template's clauses that a task must have too: all but those known as ordinary."""
        first = [unit for unit in self._template_units if unit.meaning][:1] if self._may_write else []
        later = (unit for before, unit in pairwise(self._template_units) if before.key in _CLAUSE_OPENERS)
        return [
            *(unit for unit in first if unit.meaning not in VERB_MEANINGS - _CONSEQUENTIAL),
            *(unit for unit in later if unit.meaning in _CONSEQUENTIAL),
        ]

    @cached_property
    def _other_labels(self) -> set[str]:
        """The meanings of the one-word labels on the demonstration's pages, other than those that it used."""
        steps = self.reader.workflow.steps
        texts = {text for step in steps if step.page for text in step.page.texts.values()}
        labels = (units_of(text) for text in texts if len(text.split()) <= _LONGEST_LABEL)
        used = [
            *(step.target.name for step in steps if step.target),
            *(cues.input.label for cues in self._cues.values()),
            *(label_of(output.page, node) for output in self.reader.workflow.outputs for node in output.nodes),
        ]
        ordinary = {
            "",
            "create",
            "change",
            "ask",
            *UNCOUNTED,
            *(unit.meaning for name in used for unit in units_of(name)),
        }
        return {units[0].meaning for units in labels if len(units) == 1} - ordinary

    @cached_property
    def _spans(self) -> ValueSpans:
        return ValueSpans(self.reader.task, self.reader.workflow.template)

    @cached_property
    def _cues(self) -> dict[str, Cues]:
        return cues_of(self.reader.workflow)

    @cached_property
    def _template_units(self) -> list[Unit]:
        return fixed_units(self.reader.workflow.template)


def _spelling(value: str) -> tuple[bool, bool, bool]:
    """Tell whether a value begins with a capital, has several words, and has one in lower case after the first."""
    parts = value.split()
    return value[0].isupper(), len(parts) > 1, any(map(str.islower, parts[1:]))
