"""Templates for tasks whose answer is known, and the liberties that people take with a name."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

DIRECT: dict[str, tuple[str, ...]] = {
    "CLICK": ("Click {name}", 'Click on "{name}"', "open {name}", "Go to {name}.", "Choose {name}", "press {name}"),
    "TYPE": (
        *('Enter "{value}" in the {name} field', "Type {value} into {name}", "set {name} to {value}"),
        *("Fill in {name} with {value}.", "In the {name} box, write '{value}'", "put {value} as the {name}"),
    ),
    "SELECT": ("Choose {value} in {name}", 'Select "{value}" from the {name} list', "Change {name} to {value}"),
}
GOALS = (
    *("Find {name}", "Learn more about {name}.", "Show me the {name} page", "Where is {name}?", "View the {name}"),
    *("I want to see {name}, please help me find it.", "Look for information on {name} on this website."),
    *('Navigate to the "{name}" section of the site.', "Read about {name} and note what is offered there"),
    *("Take me to {name}", "Check what the website says about {name}", "Explore {name} to get more details."),
)
ROUTES = (
    *("Go to {first} and open {name}", 'In the "{first}" section, find {name}.', "Find {name} under {first}"),
    *("Open {first}, then choose {name}", 'Visit the "{first}" page and look for information about {name}.'),
)
BY_CARD = ('Click "{name}" for {other}', "{name}: the one for {other}", "press {name} next to {other}")
BY_HEADING = ('Click the {place} {role} under "{other}"', "open the {place} {role} in the {other} section")
BY_SIDE = ('Click the {role} {side} "{other}"', "open the {role} just {side} {other}")
PROHIBITIONS = (
    *("do not {}", "do not {}.", "don't {}", "never {}", "please don't {}", "make sure not to {}", "you must not {}"),
    *("there is no need to {}", "whatever you do, do not {}", "I don't want to {}", "on no account {}"),
)
ORDINALS = ("first", "second", "third", "fourth")

_LISTS = ("Open {}", "View {} in that order.", "Visit the pages {}", "I want to look at {}.", "click {}")
_LONG_NAME = 6


def paraphrase_name(name: str, rng: Random) -> str:
    """Return a name as a person might write it: cut short if it is long, and perhaps without capitals or a letter."""
    words = name.split()
    if len(words) > _LONG_NAME:
        length = rng.randint(4, _LONG_NAME)
        words = words[rng.randint(0, min(len(words) - length, 4)) :][:length]
    longest = max(words, key=len)
    if len(longest) > 6 and rng.random() < 0.1:
        slip = rng.randrange(3, len(longest) - 1)
        words[words.index(longest)] = longest[:slip] + longest[slip + 1 :]
    return rng.choice((str, str.lower))(" ".join(words))


def task_for_names(names: Sequence[str], rng: Random) -> str:
    """Return a task that asks for these names in turn."""
    commas = f"{', '.join(names[:-1])} and {names[-1]}"
    return rng.choice(_LISTS).format(rng.choice((commas, ", then ".join(names))))
