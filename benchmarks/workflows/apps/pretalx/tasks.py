"""The tasks in pretalx, in Spanish."""

from __future__ import annotations

from playwright.sync_api import Locator

from benchmarks.workflows.hosting import PASSWORD
from benchmarks.workflows.judging import Added, Answer, Changes, Removed, Updated
from benchmarks.workflows.tasks import Case, Task
from benchmarks.workflows.user import User

_SPEAKER_OF_PROPOSAL = """
SELECT name FROM person_user
JOIN submission_speakerrole ON person_user.id = user_id
JOIN submission_submission AS proposal ON proposal.id = submission_id
WHERE title = ?
"""


def _follow(user: User, link: Locator) -> None:
    with user.page.expect_navigation():
        user.click(link)


def sign_in(user: User) -> None:
    user.fill(user.page.locator("[type=email]"), "lucia@example.org")
    user.fill(user.page.locator("[type=password]"), PASSWORD)
    _follow(user, user.page.get_by_role("button", name="Iniciar sesión"))


def _open(user: User, section: str, entry: str | None = None) -> None:
    """Open the event, and then a section of its sidebar or an entry under that section."""
    page = user.page
    _follow(user, page.get_by_role("heading", name="Jornadas del Faro"))
    fold = page.locator(".nav-fold").filter(has=page.locator(".sidebar-text", has_text=section))
    user.hover(fold)  # The sidebar shows only icons until the pointer is on it.
    if entry:
        user.click(fold.locator(".arrow"))
    _follow(user, fold.get_by_role("link", name=entry or section).first)


def _link(user: User, name: str) -> Locator:
    return user.page.get_by_role("link", name=name, exact=True)


def _row(user: User, name: str) -> Locator:
    return user.page.get_by_role("row").filter(has=_link(user, name))


def _save(user: User) -> None:
    _follow(user, user.page.get_by_role("button", name="Guardar"))


def add_room(user: User, name: str, capacity: str, description: str) -> None:
    page = user.page
    _open(user, "Agenda", "Espacios")
    _follow(user, page.get_by_role("link", name="Nuevo cuarto"))
    user.fill(page.locator("[name^=name_]"), name)
    user.fill(page.locator("[name^=description_]"), description)
    user.fill(page.get_by_label("Capacidad"), capacity)
    _save(user)


def _room_added(name: str, capacity: str, description: str) -> Changes:
    room = {"name": name, "capacity": int(capacity), "description": description}
    return [Added("schedule_room", {**room, "event_id": "jornadas"})]


def set_duration(user: User, kind: str, minutes: str) -> None:
    _open(user, "Call for Proposals", "Tipos de sesión")
    _follow(user, _link(user, kind))
    user.fill(user.page.get_by_label("Duración predeterminada"), minutes)
    _save(user)


def _duration_set(kind: str, minutes: str) -> Changes:
    return [Updated("submission_submissiontype", {"name": kind}, {"default_duration": int(minutes)})]


def delete_tag(user: User, tag: str) -> None:
    _open(user, "Sesiones", "Etiquetas")
    _follow(user, _row(user, tag).get_by_title("Borrar"))
    _follow(user, user.page.get_by_role("button", name="Borrar"))


def tag_proposal(user: User, tags: list[str], title: str) -> None:
    picker = user.page.locator(".choices:has(#id_tags)")
    _open(user, "Sesiones")
    _follow(user, _link(user, title))
    user.click(picker)
    for tag in tags:
        user.click(picker.locator(".choices__list--dropdown").get_by_text(tag, exact=True))
    user.press("Escape")
    _save(user)


def _proposal_tagged(tags: list[str], title: str) -> Changes:
    return [Added("submission_submission_tags", {"submission_id": title, "tag_id": tag}) for tag in tags]


def feature_proposal(user: User, title: str) -> None:
    _open(user, "Sesiones")
    with user.page.expect_response(lambda response: response.request.method == "POST"):
        user.click(_row(user, title).get_by_role("checkbox"))


def read_speaker(user: User, title: str) -> str:
    _open(user, "Sesiones")
    return _row(user, title).locator(".user-name-display").inner_text().strip()


def read_capacity(user: User, room: str) -> str:
    _open(user, "Agenda", "Espacios")
    _follow(user, _link(user, room))
    return user.page.get_by_label("Capacidad").input_value()


TASKS = (
    Task(
        "crear-espacio",
        add_room,
        _room_added,
        "Crea el espacio «{name}» con capacidad para {capacity} personas y la descripción «{description}»",
        {"name": "Sala Atlántico", "capacity": "70", "description": "Segunda planta, junto al ascensor"},
        {"name": "Terraza", "capacity": "110", "description": "Se entra por la cafetería"},
        Case(
            "Nos ceden otra sala, «Laboratorio», donde caben 24. Dala de alta y pon de descripción «Sótano, ala norte»",
            {"name": "Laboratorio", "capacity": "24", "description": "Sótano, ala norte"},
        ),
        [
            "Busca el espacio «Patio» con capacidad para 90 personas y la descripción «Al aire libre»",
            "No crees el espacio «Patio» con capacidad para 90 personas y la descripción «Al aire libre»",
            "Crea un espacio con capacidad para 90 personas y la descripción «Al aire libre»",
            "Crea el espacio «Patio» con capacidad para 90 personas y la descripción «Al aire libre», solo el viernes",
            "Crea el itinerario «Patio» con capacidad para 90 personas y la descripción «Al aire libre»",
        ],
    ),
    Task(
        "cambiar-duracion",
        set_duration,
        _duration_set,
        "Cambia la duración del tipo de sesión «{kind}» a {minutes} minutos",
        {"kind": "Mesa redonda", "minutes": "75"},
        {"kind": "Taller", "minutes": "90"},
        Case(
            "Las sesiones de tipo Charla relámpago se quedan cortas, que duren 10 minutos por defecto",
            {"kind": "Charla relámpago", "minutes": "10"},
        ),
        [
            "Alarga la duración del tipo de sesión «Tutoría» en 15 minutos",
            "No cambies la duración del tipo de sesión «Tutoría» a 15 minutos",
            "Cambia la duración del tipo de sesión «Tutoría»",
            "Cambia la duración del tipo de sesión «Tutoría» a 15 minutos y avisa a los ponentes",
            "Cambia la duración de la propuesta «Accesibilidad desde cero» a 15 minutos",
        ],
    ),
    Task(
        "borrar-etiqueta",
        delete_tag,
        lambda tag: [Removed("submission_tag", {"tag": tag})],
        "Borra la etiqueta {tag}",
        {"tag": "patrocinada"},
        {"tag": "reserva"},
        Case("Este año todo es presencial, así que elimina la etiqueta «remoto»", {"tag": "remoto"}),
        [
            "Renombra la etiqueta avanzado",
            "Borra todas las etiquetas menos avanzado",
            "Borra la etiqueta",
            "Borra la etiqueta avanzado si ninguna propuesta la usa",
            "Borra el itinerario Web",
        ],
    ),
    Task(
        "etiquetar-propuesta",
        tag_proposal,
        _proposal_tagged,
        "Añade las etiquetas {tags} a la propuesta «{title}»",
        {"tags": ["inicial", "grabar"], "title": "Mapas abiertos desde cero"},
        {"tags": ["avanzado", "remoto", "subtitular"], "title": "Bases de datos a gran escala"},
        Case(
            "A «Accesibilidad sin presupuesto» ponle grabar y subtitular como etiquetas, por favor",
            {"tags": ["grabar", "subtitular"], "title": "Accesibilidad sin presupuesto"},
        ),
        [
            "Quita las etiquetas inicial y remoto a la propuesta «Accesibilidad desde cero»",
            "No añadas las etiquetas inicial y remoto a la propuesta «Accesibilidad desde cero»",
            "Añade las etiquetas inicial y remoto a la propuesta",
            "Añade las etiquetas inicial y remoto a la propuesta «Accesibilidad desde cero» y acéptala",
            "Añade las etiquetas inicial y remoto a todas las propuestas salvo «Accesibilidad desde cero»",
        ],
        conjunction="y",
    ),
    Task(
        "destacar-propuesta",
        feature_proposal,
        lambda title: [Updated("submission_submission", {"title": title}, {"is_featured": 1})],
        "Marca la propuesta «{title}» como destacada",
        {"title": "Copias de seguridad sin presupuesto"},
        {"title": "Pruebas automáticas en equipos pequeños"},
        Case(
            "Quiero que «Mapas abiertos a gran escala» salga entre las sesiones destacadas",
            {"title": "Mapas abiertos a gran escala"},
        ),
        [
            "Desmarca la propuesta «Bases de datos desde cero» como destacada",
            "Marca la propuesta «Bases de datos desde cero» como no destacada",
            "Marca la propuesta como destacada",
            "Marca la propuesta «Bases de datos desde cero» como destacada cuando su ponente confirme",
            "Marca la propuesta «Bases de datos desde cero» como aceptada",
        ],
    ),
    Task(
        "leer-ponente",
        read_speaker,
        lambda title: Answer(_SPEAKER_OF_PROPOSAL, [title]),
        "¿Quién presenta la propuesta «{title}»?",
        {"title": "Pruebas automáticas desde cero"},
        {"title": "Accesibilidad en equipos pequeños"},
        Case(
            "Dime el nombre del ponente de «Mapas abiertos en equipos pequeños»",
            {"title": "Mapas abiertos en equipos pequeños"},
        ),
        [
            "¿Quién revisa la propuesta «Accesibilidad a gran escala»?",
            "¿Qué propuestas presenta Carmen Vidal?",
            "¿Quién presenta la propuesta?",
            "¿Quién presenta la propuesta «Accesibilidad a gran escala» y cuál es su correo?",
            "¿Cuándo se presenta la propuesta «Accesibilidad a gran escala»?",
        ],
    ),
    Task(
        "leer-capacidad",
        read_capacity,
        lambda room: Answer("SELECT capacity FROM schedule_room WHERE name = ?", [room]),
        "¿Qué capacidad tiene el espacio «{room}»?",
        {"room": "Claustro"},
        {"room": "Aula 1"},
        Case("Mira a ver cuánta gente cabe en la Sala Mirador", {"room": "Sala Mirador"}),
        [
            "¿Qué disponibilidad tiene el espacio «Biblioteca»?",
            "Duplica la capacidad que tiene el espacio «Biblioteca»",
            "¿Qué capacidad tiene el espacio?",
            "¿Qué capacidad tienen en total los espacios «Biblioteca» y «Auditorio»?",
            "¿Qué espacio tiene más capacidad que «Biblioteca»?",
        ],
    ),
)
