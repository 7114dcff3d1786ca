"""Words that mostly mean the same, but by which one site tells two things apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

from dualvcr_replay.text.words import stem, word_stems, words
from dualvcr_replay.workflow.meanings import UNCOUNTED, VERB_MEANINGS, Unit, fixed_units
from dualvcr_replay.workflow.model import Workflow


def doubts_about_synonyms(workflow: Workflow, units: Sequence[Unit]) -> Iterator[str]:
    """Yield a doubt for each word of a task that stands for one of the template, and that the site uses otherwise."""
    ours = fixed_units(workflow.template)
    pairs = [
        (old, new)
        for old, new in product(ours, units)
        if old.meaning and old.meaning == new.meaning and stem(old.key) != stem(new.key)
    ]
    for name in _renamed_controls(workflow, {old.key: new.key for old, new in pairs}):
        yield f'the site has another control called "{name}"'
    nouns = [(old.key, new.key) for old, new in pairs if old.meaning not in {*VERB_MEANINGS, *UNCOUNTED}]
    pages = (step.page for step in workflow.steps if step.page and nouns)
    terms = {tuple(word_stems(text)) for page in pages for text in page.texts.values()}
    for old, new in dict.fromkeys(nouns):
        if {(stem(old),), (stem(new),)} <= terms:
            yield f'the site has "{new}" as well as "{old}"'


def _renamed_controls(workflow: Workflow, synonyms: dict[str, str]) -> Iterator[str]:
    """Yield the controls that have a target's name in the task's words, as Remove beside Delete does."""
    for target in filter(None, (step.target for step in workflow.steps)):
        page, own = target.page, words(target.name)
        if (renamed := tuple(synonyms.get(word, word) for word in own)) != own:
            names = {page.name(other) for other in page.of_kind(page.kind(target.element))}
            yield from (name for name in names if words(name) == renamed)
