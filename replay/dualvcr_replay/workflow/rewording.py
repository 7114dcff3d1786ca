"""Reading a task that says the same as a template in other words.

Each of its words must be a value, a mere filler, or have the meaning of a word of the template. Each meaning of the
template must be there too.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise, permutations, product

from dualvcr_replay.sample.model import MASK
from dualvcr_replay.text.dates import find_dates
from dualvcr_replay.text.words import Span, comparable, stem, tokenize, words
from dualvcr_replay.workflow import vocabulary
from dualvcr_replay.workflow.cues import CLEAR_LEAD, REACH, Cues, cues_of, first_preposition
from dualvcr_replay.workflow.meanings import UNCOUNTED, VERB_MEANINGS, Unit, fixed_units, units_of, units_outside
from dualvcr_replay.workflow.mentions import is_capitalised
from dualvcr_replay.workflow.model import Input
from dualvcr_replay.workflow.readings import Binding, Reader
from dualvcr_replay.workflow.site_terms import doubts_about_synonyms
from dualvcr_replay.workflow.values import items_of

_MOST_ASSIGNMENTS = 20_000
_MOST_GAPS = 8


def reworded_reading(reader: Reader) -> tuple[Binding | None, str]:
    """Return the best reading of a task in other words. If there is none, say what has no place or is missing."""
    return _Rewording(reader).reading()


def _reads_like_a_clause(text: str) -> bool:
    """Tell whether unquoted words hold a verb or grammar. With no template around them, they are no value."""
    parts = [part.strip(",.") for part in text.split()]
    grammar = (vocabulary.FILLERS | vocabulary.DIRECTIONS | vocabulary.CLAUSE_WORDS) - vocabulary.NAME_PARTICLES
    return len(parts) > 1 and any(part in grammar or (part.islower() and vocabulary.is_verb(part)) for part in parts)


def _numbered_things(units: Sequence[Unit]) -> set[tuple[str, str]]:
    """Pair each ordinal with the word that it counts, as in "the 2nd box"."""
    meant = [unit for unit in units if unit.meaning]
    return {
        (unit.key, following.meaning)
        for unit, following in pairwise(meant)
        if vocabulary.ordinal_position(unit.key) is not None
    }


@dataclass(frozen=True)
class _Rewording:
    reader: Reader

    def reading(self) -> tuple[Binding | None, str]:
        if problem := self._problem_with_words():
            return None, problem
        scored = sorted(self._assignments(), key=lambda pair: (-pair[0], bool(pair[1].doubts)))
        if not scored:
            return None, self._problem_with_values()
        score, best = scored[0]
        rivals = (
            other
            for other_score, other in scored[1:]
            if other_score > score - CLEAR_LEAD and bool(other.doubts) == bool(best.doubts)
        )
        doubts = [
            *best.doubts,
            *["it is not clear which value is for which input"] * any(other.inputs != best.inputs for other in rivals),
        ]
        if self._first_noun(self._fixed_units) != self._first_noun(self._template_units):
            doubts.append("it may be about another thing than the demonstration was")
        if _numbered_things(self._fixed_units) != _numbered_things(self._template_units):
            doubts.append("its positions are not those of the demonstration")
        doubts += doubts_about_synonyms(self.reader.workflow, self._fixed_units)
        return replace(best, doubts=tuple(doubts), is_reworded=True), ""

    def _problem_with_words(self) -> str:
        """Say which meaning of the template is missing, or which word of the task is one too many."""
        task, template = self.reader.task, self.reader.workflow.template.task
        openers = [next(iter(words(text)), "") for text in (task, template)]
        asks = {"ask", "count"} & self._required
        if (
            openers[0] in vocabulary.QUESTION_OPENERS
            and openers[0] != openers[1]
            and not (asks and openers[0] == "how")
        ):
            return f'"{task.split()[0]}" has no place'
        # Whatever else a template's word may mean, a task that only asks or looks is no reason to write.
        verb = next((unit for unit in self._fixed_units if unit.meaning in VERB_MEANINGS), None)
        is_own_word = verb and verb.key in {unit.key for unit in self._template_units}
        if verb and verb.meaning in ("ask", "open") and not is_own_word and self.reader.workflow.has_writes:
            return f'"{task[verb.start : verb.end]}" has no place'
        given = Counter(unit.meaning for unit in self._fixed_units if unit.meaning)
        if "count" in given and "ask" in self._required:
            given["ask"] += 1
        if "ask" in given and "count" in self._required and "count" not in given and len(self._required) > 2:
            given["count"] += 1  # "What is the stock" asks how many are in stock.
        if "change" in self._interchangeable and given.keys().isdisjoint(("mark", "change")):
            return f'nothing stands for "{template.split()[0]}"'
        if missing := self._required - given.keys() - self._omissible:
            unplaced = (task[slice(*span)] for span in self._runs if span[0] == 0)
            word = next(template[unit.start : unit.end] for unit in self._template_units if unit.meaning in missing)
            return next((f'"{words_}" has no place' for words_ in unplaced), f'nothing stands for "{word}"')
        allowed = Counter(unit.meaning for unit in self._template_units) + Counter(self._label_meanings)
        repeated = (
            unit
            for unit in self._fixed_units
            if unit.meaning
            and given[unit.meaning] > allowed[unit.meaning] + (unit.meaning in {*self._addable, "create", "ask"})
        )
        return next((f'a second "{task[unit.start : unit.end]}" has no place' for unit in repeated), "")

    def _problem_with_values(self) -> str:
        found = [self.reader.task[slice(*span)] for span in self._runs]
        if len(found) < len(self._inputs):
            return f"it gives no value for one of the inputs {', '.join(input_.name for input_ in self._inputs)}"
        return "the words " + ", ".join(f'"{text}"' for text in found) + " cannot all be placed"

    def _assignments(self) -> Iterator[tuple[float, Binding]]:
        """Yield each way to give the task's unplaced words to the inputs, with a score."""
        inputs, runs = self._inputs, self._runs
        gaps = [self._can_join(left, right) for left, right in pairwise(runs)]
        joinings = (
            product(*((False, True) if can_join else (False,) for can_join in gaps)) if sum(gaps) <= _MOST_GAPS else ()
        )
        for joins in (joins for joins in joinings if max(len(runs) - sum(joins), 0) == len(inputs)):
            spans = list(runs[:1])
            for run, is_joined in zip(runs[1:], joins, strict=True):
                spans[-1:] = [(spans[-1][0], run[1])] if is_joined else [spans[-1], run]
            scores = {(input_.name, span): self._score(input_, span) for input_ in inputs for span in spans}
            for order in islice(permutations(spans), _MOST_ASSIGNMENTS):
                pairs = [(input_.name, span) for input_, span in zip(inputs, order, strict=True)]
                fits = [score for pair in pairs if (score := scores[pair]) is not None]
                if len(fits) == len(pairs) and (binding := self.reader.reading(pairs)):
                    doubts = (self._doubt(input_, span) for input_, span in zip(inputs, order, strict=True))
                    yield sum(fits), replace(binding, doubts=(*binding.doubts, *filter(None, doubts)))

    def _score(self, input_: Input, span: Span) -> float | None:
        """Weigh the signs that a span is an input's value. Return None if it cannot be."""
        checked, cues = self.reader.value_at(input_.name, span), self._cues[input_.name]
        before, after = self._around(span)
        preposition, directions = first_preposition(before), vocabulary.DIRECTIONS - self._interchangeable
        if checked is None or (preposition != cues.preposition and {preposition, cues.preposition} & directions):
            return None
        value, is_quoted = items_of(checked[0])[0], span in self.reader.quotations
        is_delimited = cues.knows(value) or is_quoted or input_.type in ("date", "list")
        if not is_delimited and (_reads_like_a_clause(value) or cues.ends_before_last_word(value)):
            return None
        return cues.support(value, before, after, is_quoted=is_quoted)

    def _doubt(self, input_: Input, span: Span) -> str:
        """Say why unquoted words may be only part of a value, or may describe a thing and not name it."""
        text, cues = self.reader.task[slice(*span)], self._cues[input_.name]
        is_named = not cues.nouns.isdisjoint(self._fixed_meanings & {unit.meaning for unit in units_of(input_.label)})
        if input_.type == "choice" and input_.label and not (is_named or cues.knows(text)):
            return f'nothing says that "{text}" is the {input_.label}'
        for noun in self._around(span)[0][:1] if cues.kind else ():
            if noun.meaning in self._required - cues.nouns - VERB_MEANINGS - vocabulary.DIRECTIONS:
                return f'"{text}" is called a {noun.key}, and the demonstration named another kind of thing'
        if (
            span in self.reader.quotations
            or cues.knows(text)
            or input_.type in ("number", "date", "list")
            or "@" in text
        ):
            return ""
        if cues.kind and cues.kind not in self._fixed_meanings and text.islower():
            return f'nothing says what "{text}" is'
        before, after = self._around(span, skips_articles=False)
        if span[0] == 0 and (not after if text.istitle() else " " in text):
            return f'"{text}" may be no value'
        is_followed = after and not self.reader.task[span[1] : after[0].start].strip()
        if is_followed and (
            after[0].key in vocabulary.ARTICLES
            or (after[0].meaning and after[0].meaning not in cues.nouns and not text.istitle())
        ):
            return f'"{text}" may go on with "{after[0].key}"'
        is_plain = text.islower() and text.replace(" ", "").isalpha()
        return f'"{text}" may be no value' if is_plain and not cues.is_announced_by(before) else ""

    def _around(self, span: Span, *, skips_articles: bool = True) -> tuple[list[Unit], list[Unit]]:
        """Return the fixed words before a span, nearest first, and those after it, each up to the next value."""
        start = max((end for _, end in self._runs if end <= span[0]), default=0)
        end = min((first for first, _ in self._runs if first >= span[1]), default=len(self.reader.task))
        units = [
            unit
            for unit in self._fixed_units
            if not (skips_articles and (unit.key in vocabulary.ARTICLES or unit.key == "s"))
        ]
        before = [unit for unit in reversed(units) if start <= unit.start < span[0]]
        return before[:REACH], [unit for unit in units if span[1] <= unit.start < end]

    def _can_join(self, left: Span, right: Span) -> bool:
        """Tell whether only fillers stand between two runs, so that they may be one value or one list."""
        return not any(unit.meaning for unit in units_of(self.reader.task, left[1], right[0]))

    @cached_property
    def _runs(self) -> list[Span]:
        """The runs of words that the template does not account for. Each must be a value, or part of one."""
        task, template = self.reader.task, self.reader.workflow.template.task
        known = {unit.meaning for unit in self._template_units} | set(self._label_meanings) | self._addable | {""}
        capitals = {template[unit.start : unit.end] for unit in self._template_units}
        tokens = tokenize(task)
        named = {
            token.start
            for index, token in enumerate(tokens)
            if is_capitalised(task, tokens, index) and task[token.start : token.end] not in capitals
        }
        fixed_quotes = [span for span in self.reader.quotations if task[slice(*span)] in self._template_words]
        whole = [span for span in (*self.reader.quotations, *find_dates(task)) if span not in fixed_quotes]
        loose = [
            (unit.start, unit.end)
            for unit in units_of(task)
            if (unit.meaning not in known or unit.start in named) and task[unit.start - 1 : unit.end + 1] != MASK
        ]
        runs: list[Span] = []
        for start, end in sorted(
            {
                *whole,
                *(self._unspaced(span) for span in loose if not any(first <= span[0] < last for first, last in whole)),
            }
        ):
            touches = runs and (
                start < runs[-1][1]
                or (
                    task[runs[-1][1] : start] == " "
                    and not {(start, end), runs[-1]} & set(whole)
                    and not self._are_apart(runs[-1], (start, end))
                )
            )
            runs[-1:] = [(runs[-1][0], max(end, runs[-1][1]))] if touches else [*runs[-1:], (start, end)]
        return runs

    def _are_apart(self, left: Span, right: Span) -> bool:
        """Tell whether two adjacent words may be two values, as a count and a name are in "3 Lamps"."""
        texts = [self.reader.task[slice(*span)] for span in (left, right)]
        options = {comparable(option) for input_ in self._inputs for option in input_.options}
        return len(self._inputs) > 1 and any(text.isdecimal() or comparable(text) in options for text in texts)

    def _unspaced(self, span: Span) -> Span:
        """Widen a word to all of a name such as `ann@example.org`, without the punctuation around it."""
        task = self.reader.task
        start, end = task.rfind(" ", 0, span[0]) + 1, (task + " ").index(" ", span[1] - 1)
        text = task[start:end]
        core = text.lstrip("(#$€£").rstrip(".,;:!?)").removesuffix("'s").removesuffix("’s")  # noqa: RUF001
        return (
            span
            if not core.isascii() and len(core) > span[1] - span[0] and core.isalpha()
            else (start + text.index(core), start + text.index(core) + len(core))
        )

    @cached_property
    def _fixed_units(self) -> list[Unit]:
        """The words of the task outside its runs."""
        return [unit for unit in units_outside(self.reader.task, self._runs) if unit.key != "masked"]

    @cached_property
    def _fixed_meanings(self) -> set[str]:
        return {unit.meaning for unit in self._fixed_units}

    @cached_property
    def _template_units(self) -> list[Unit]:
        return fixed_units(self.reader.workflow.template)

    @cached_property
    def _template_words(self) -> str:
        return self.reader.workflow.template.filled({slot.input: "\n" for slot in self.reader.workflow.template.slots})

    @cached_property
    def _required(self) -> set[str]:
        return {unit.meaning for unit in self._template_units} - {"", "mark", "go"} - self._interchangeable

    @cached_property
    def _addable(self) -> set[str]:
        """The meanings that a task may have although its template lacks them."""
        return {*UNCOUNTED, *map(stem, vocabulary.VAGUE_NOUNS), *self._interchangeable}

    @cached_property
    def _interchangeable(self) -> set[str]:
        """The meanings that make no difference beside the template's verb, whether they are there or not."""
        verb = next((unit.meaning for unit in self._template_units if unit.meaning in {*VERB_MEANINGS, "count"}), "")
        if verb in ("ask", "count"):
            return {*map(stem, vocabulary.QUESTION_FILLERS), *["ask"] * (verb == "count")}
        # To delete from a place is to delete in it, and to mark as done is to set to done.
        return {"from"} if verb == "delete" else {"change"} if verb == "mark" else set()

    @cached_property
    def _omissible(self) -> set[str]:
        """The nouns that only say what a value is, where the value's form or its place on the site says so too."""
        told_by_form = (input_ for input_ in self._inputs if input_.type == "choice" or "@" in str(input_.example))
        omissible = {unit.meaning for input_ in told_by_form for unit in units_of(input_.label)} - VERB_MEANINGS
        # A record that is looked up by its name is found only among the records of its kind.
        looked_up = (input_ for input_ in self._inputs if self.reader.workflow.looks_up(input_.name))
        omissible.update(self._cues[input_.name].kind for input_ in looked_up)
        omissible |= {"name"} if "create" in self._required else set()
        return omissible - {self._first_noun(self._template_units)}

    @cached_property
    def _label_meanings(self) -> list[str]:
        return [
            unit.meaning
            for input_ in self._inputs
            for unit in units_of(input_.label)
            if unit.meaning not in VERB_MEANINGS
        ]

    @cached_property
    def _inputs(self) -> list[Input]:
        return [cues.input for cues in self._cues.values()]

    @cached_property
    def _cues(self) -> dict[str, Cues]:
        return cues_of(self.reader.workflow)

    def _first_noun(self, units: Sequence[Unit]) -> str:
        """Return the thing that a deletion or a creation is about. For other verbs, the order of the nouns is free."""
        meanings = [
            unit.meaning for unit in units if unit.meaning and unit.meaning not in UNCOUNTED | vocabulary.DIRECTIONS
        ]
        verb = next((index for index, meaning in enumerate(meanings) if meaning in ("delete", "create")), len(meanings))
        return next(
            (meaning for meaning in meanings[verb:] if meaning not in VERB_MEANINGS and meaning in self._required), ""
        )
