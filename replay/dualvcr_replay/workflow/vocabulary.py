"""The words that compiling and binding know. A word that they do not know is never passed over."""

from __future__ import annotations

from dualvcr_replay.text.words import stem


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _by_stems(groups: dict[str, str]) -> dict[tuple[str, ...], str]:
    return {
        tuple(map(stem, phrase.split())): meaning
        for meaning, phrases in groups.items()
        for phrase in (meaning, *filter(None, phrases.split(", ")))
    }


ARTICLES = _words("a an the der die das den dem des ein eine einen einem einer le la les un une el los las una il")
ENGLISH_MARKERS = _words(
    "add and at called change create delete from named new of open search set the to what which with"
)
GERMAN_ARTICLES = _words("das dem den der des die ein eine einem einen einer")
GERMAN_MARKERS = _words("das dem der ein eine einen für ist mit und von zum zur")
LIST_SEPARATORS = _words(", ; & and und et y e en och og 、")
NAME_PARTICLES = _words("al bin da de del della der di do dos du el la le of ten ter van von")
NAMING_WORDS = _words("named called titled entitled labelled labeled namens")

DIRECTIONS = _words("from before after until since without except off out")
"""The prepositions that change a task's meaning. A rewording must have the same."""
PREPOSITIONS = DIRECTIONS | _words(
    """about against as at by for in inside into on onto over per to under using via with within
    als am an auf aus bei bis für im mit nach ohne um vom vor zu zum zur
    à au avec dans pour sans sur con para por sin
    alla nel nella su sul sulla em na pela pelo bij naar op voor"""
)
CLAUSE_WORDS = _words(
    """again all also although another any because both but each either else every everybody everyone everything
    he her him his if instead it its just later neither never no nobody none nor not now only once or other otherwise
    provided she so some soon than that their them then these they this those though today tomorrow tonight too twice
    unless when whenever where whether which while who whom whose yesterday yet
    aber alle außer danach dann doch falls heute ihn kein keine keinen morgen nicht nie nur oder sofern später wenn
    aucun demain jamais mais ou pas puis sauf si tous après luego mañana nunca pero salvo todos"""
)
"""Conjunctions, negations, pronouns and words of time. In a value, they may begin a clause of its own."""

NEGATIONS = _words("never nobody none not nothing t nicht pas")
"""The t is that of "don't"."""
RESTRICTIONS = NEGATIONS | _words("except if unless außer falls sauf si")
"""Negations and conditions."""
SUBJECTS = _words("he i my nobody nothing our she that the there these they this those we")
"""A clause that begins so is no imperative."""
WISHES = _words("also can could d keep keeps like must need needs ought please shall should stay stays want wants")
"""With one of these, a statement may ask for something. The d is that of "I'd"."""

FILLERS = (
    ARTICLES
    | NAMING_WORDS
    | (PREPOSITIONS - DIRECTIONS)
    | _words(
        """and be called can could d have has having i is it its just kindly let like ll me must my need needs now of
    our please s should thank thanks that there this us want we whose will would you ahead
    bitte und ich möchte mir bitten plaît favor"""
    )
)
"""What a rewording may add or leave out."""
QUESTION_FILLERS = _words("are did do does get got had reach reached was were")
"""What a question may add or leave out as well."""
VAGUE_NOUNS = _words("current currently entry field flag level record status value")
"""What a rewording may add to a word of the template, as in "the stock level" for "the stock"."""
QUESTION_OPENERS = _words("are did do does had has have how is should was were why")
"""A task that begins so asks about an action, and does not ask for it."""

VERBS = _by_stems(
    {
        "create": "add, make, make a, new, set up, open a, open an, open a new, start a, start a new, file a, raise a, "
        "log a, report a, report an, put, insert, register, append, generate, erstelle, erstellen, anlegen, "
        "hinzufügen, lege, füge, ajoute, ajouter, crée, créer, añade, añadir, agrega, crea, crear",
        "delete": "remove, erase, get rid of, destroy, drop, wipe, throw away, discard, "
        "lösche, löschen, entferne, entfernen, supprime, supprimer, efface, effacer, elimina, eliminar, borra, borrar",
        "change": "edit, update, modify, set, alter, adjust, correct, switch, amend, revise, should be, should now be, "
        "should read, is now, ändere, ändern, setze, modifie, modifier, mets, cambia, cambiar, pon",
        "rename": "retitle, change the name, change the title, should be called, should be named",
        "ask": "what, what is, what are, which, find, find out, look up, tell me, show me, let me know, give me, "
        "search, search for, look for, know, what s",
        "open": "view, show, display, go to, visit, navigate to, bring up, pull up",
        "select": "choose, pick, take",
        "enable": "turn on, switch on, activate",
        "disable": "turn off, switch off, deactivate",
        "login": "log in, log on, sign in, log into",
        "logout": "log out, sign out",
        "buy": "purchase, order",
        "book": "reserve",
        "rent": "hire",
        "send": "transfer",
        "assign": "hand, allocate",
        "give": "grant",
        "copy": "duplicate, clone",
        "close": "",
        "download": "",
        "upload": "attach",
        "write": "post, leave a",
        **dict.fromkeys(("archive", "approve", "reject", "move", "invite", "notify", "save", "publish", "share"), ""),
        **dict.fromkeys(("cancel", "lock", "unlock", "mark", "print", "export", "import", "restore", "reset"), ""),
    }
)
NOUNS = _by_stems(
    {
        "user": "account, user account, username, user name",
        "email": "e mail, mail, email address, e mail address, mail address",
        "phone": "telephone, phone number, telephone number",
        "repository": "repo",
        "due": "deadline, due date",
        "price": "cost",
        "folder": "directory",
        "issue": "ticket",
        "label": "tag",
        "name": "title, call it, name it",
        "first name": "given name, forename",
        "last name": "family name, surname",
        "picture": "photo, image",
        "cart": "basket",
        "passenger": "people, person, traveller, traveler",
        "count": "how many, how much, number of",
        **dict.fromkeys(("group", "team", "project", "page", "file", "comment", "note", "task", "list", "member"), ""),
    }
)
MEANINGS = VERBS | NOUNS
"""For each phrase, as stems, the word that stands for all the phrases of its meaning."""
LONGEST_PHRASE = max(map(len, MEANINGS))

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
LAST = "last"


def ordinal_position(word: str) -> int | None:
    """Return the index that a word such as "third", "3rd" or "last" stands for, or None."""
    word = word.casefold()
    if word[:-2].isdecimal() and word[-2:] in ("st", "nd", "rd", "th") and int(word[:-2]):
        return int(word[:-2]) - 1
    return ORDINALS.index(word) if word in ORDINALS else -1 if word == LAST else None


def is_verb(word: str) -> bool:
    """Tell whether a word is one of the verbs in which tasks are usually given."""
    return (stem(word),) in VERBS


def is_object_noun(word: str) -> bool:
    """Tell whether a word usually names a kind of thing, such as "user", and not one of them."""
    return (stem(word),) in NOUNS and not word.endswith("ing")  # "Labeling" has the stem of "label".
