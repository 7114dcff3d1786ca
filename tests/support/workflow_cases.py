"""Pages on which a plain replay does the wrong thing, each with a demonstration and the runs that follow it.

A page reports what it really does by `did(text)`. In a run that has `changed`, the page finds that variable true.
"""
# ruff: noqa: E501

from typing import NamedTuple

HEAD = """<script>const changed = CHANGED, $ = (selector) => document.querySelector(selector);
const did = (what) => fetch('/did', { method: 'POST', body: new URLSearchParams({ what }) });
const say = (text) => $('#said').textContent = text;</script><p id=said role=status></p>"""


class Run(NamedTuple):
    deeds: list[str]
    task: str | None = None
    changed: bool = False
    stops_with: str = ""
    answer: str | None = None
    by_script: bool = True


class Case(NamedTuple):
    task: str
    html: str
    moves: list[tuple]
    """Each is a method of Playwright's page, with its arguments and perhaps a dict of its options."""
    runs: list[Run]
    answer: str = ""


def click(selector, **options):
    return "click", selector, options


def write(selector, text):
    return "type", selector, text


CONSENT = """<label>Seats <input></label> <button id=go onclick="did('hold ' + $('input').value); say('Held')">Hold</button>
<dialog aria-label=Privacy>We measure visits. <button onclick="did('tracked')">Allow all</button>
<button id=no onclick="$('dialog').close()">Reject all</button></dialog><script>if (WHEN) $('dialog').showModal()</script>"""

CASES = {
    "banner does not come": Case(
        "Hold 4 seats",
        CONSENT.replace("WHEN", "!changed"),
        [click("#no"), write("input", "4"), click("#go")],
        [Run(["hold 4"], changed=True), Run(["hold 11"], "Hold 11 seats")],
    ),
    "new banner": Case(
        "Hold 4 seats",
        CONSENT.replace("WHEN", "changed"),
        [write("input", "4"), click("#go")],
        [Run(["hold 4"], changed=True)],
    ),
    "menu that stays open under the pointer": Case(
        "Add a layer",
        """<style>#menu { position: absolute; background: white; width: 300px } #menu a { display: none; height: 120px }
        #menu:hover a { display: block }</style><div id=menu>Settings
        <a href=# onclick="layers.hidden = false; if (!changed) menu.remove(); return false">Layers</a></div>
        <p id=layers hidden style="padding-top: 30px">No layers yet <button onclick="did('add'); say('Added')">New</button>""",
        [("hover", "#menu"), click("#menu a"), click("button")],
        [Run(["add"], changed=True)],
    ),
    "field that is folded until it has the focus": Case(
        "Tag it as blue",
        """<div role=combobox onclick="$('input').focus()" style="padding: 20px"><input aria-label=Tags></div>
        <style>input:not(:focus) { height: 0; padding: 0; border: 0 }</style>
        <button onclick="did($('input').value); say('Tagged')">Apply</button>""",
        [click("[role=combobox]"), write("input", "blue"), click("button")],
        [Run(["red"], "Tag it as red")],
    ),
    "unnamed fields in one row, and a value inside another": Case(
        "List Honey cake under Honey with code H-1, 40 in stock",
        """<label>Title <input id=t></label> <label>Shelf <select><option value=1>Tea<option value=2>Honey</select></label>
        <table><tr><th>Code<th>Stock<tr><td><input name=rows-0-code><td><input name=rows-0-stock></table>
        <button onclick="did([...document.querySelectorAll('input, select')].map((one) => one.value).join(' ')); say('Listed')">Save</button>""",
        [
            *(write("#t", "Honey cake"), ("focus", "select"), ("press", "select", "ArrowDown")),
            *(write("[name$=code]", "H-1"), write("[name$=stock]", "40"), click("button")),
        ],
        [Run(["Green leaves 1 G-7 15"], "List Green leaves under Tea with code G-7, 15 in stock")],
    ),
    "option that is a common noun": Case(
        "Change the role to member",
        """<ul role=listbox onclick="did(event.target.textContent); say('Changed')">
        <li role=option>viewer</li><li role=option>member</li><li role=option>admin</li></ul>""",
        [click("text=member")],
        [Run(["admin"], "Change the role to admin")],
    ),
    "sidebar that unfolds under the pointer": Case(
        "Go to the talks",
        """<style>nav { width: 200px } nav a { display: block; height: 30px } nav:not(:hover) span { display: none }
        nav a { transition: height .1s } nav:hover a { height: 70px }</style><nav><a href=/home onclick="did('home'); return false">+ <span>Home</span></a>
        <a href=/talks onclick="did('talks'); say('Talks'); return false">+ <span>Talks</span></a></nav>
        <button onclick="say('Sorted')">Sort</button>""",
        [("hover", "nav a"), ("wait_for_timeout", 400), click("text=Talks"), ("hover", "button"), click("button")],
        [Run(["talks"])],
    ),
    "form that is reset once it is sent": Case(
        "Found the club Rowing",
        """<div><label>Name <input></label><p role=alert id=hint></p></div><button id=go>Found</button><script>
        go.onclick = async () => { const name = $('input').value; await did(name); $('input').value = '';
          if (changed) hint.textContent = 'A name is required';
          if (name == 'Taken') return;
          setTimeout(() => { hint.textContent = ''; say('Founded') }, 400) }</script>""",
        [write("input", "Rowing"), click("button"), ("wait_for_selector", "text=Founded")],
        [Run(["Rowing"], changed=True), Run(["Taken"], "Found the club Taken", changed=True, stops_with="is required")],
    ),
    "labels of fields that have one name": Case(
        "Crea la sala «Norte» con la descripción «Arriba»",
        """<div><label>Nombre</label><div><input placeholder=Español></div></div><div><label>Descripción</label><div><input placeholder=Español></div></div>
        <button onclick="did([...document.querySelectorAll('input')].map((one) => one.value)); say('Hecho')">Guardar</button>""",
        [write("input >> nth=0", "Norte"), write("input >> nth=1", "Arriba"), click("button")],
        [Run(["Sur,Abajo"], "Crea la sala «Sur» con la descripción «Abajo»")],
    ),
    "count that is also a row's number": Case(
        "How many letters has Ida sent?",
        """<table><tr><th>Id<th>Subject<tr><td id=newest>23<td>Ida moves<tr><td>22<td>Ida calls<tr><td>21<td>Ida pays</table>
        <p id=pager>1-2 of 23</p><button>Refresh</button>
        <script>if (changed) [newest.textContent, pager.textContent] = [41, '1-2 of 9']</script>""",
        [click("button")],
        [Run([], changed=True, answer="9")],
        answer="23",
    ),
    "answer beside a name in lower case": Case(
        "What role does kofi have?",
        """<table><tr><th>Name<th>Role<tr><td>ines<td>reader<tr><td>kofi<td>editor</table><button>Refresh</button>""",
        [click("button")],
        [Run([], "What role does ines have?", answer="reader")],
        answer="editor",
    ),
    "record whose key looks like a word": Case(
        "Accept the talk Tides",
        """<ul id=talks></ul><button id=go hidden>Accept</button><script>let path;
        talks.innerHTML = [['Reefs', 'QTPUYM'], ['Tides', 'KWRDLX'], ['Winds', 'ACYSZM']].map(([name, key]) => `<li><a href=/talks/${key}>${name}</a>`).join('');
        talks.onclick = (event) => { path = event.target.pathname; go.hidden = false; return false };
        go.onclick = async () => { await fetch(path, { method: 'POST' }); did(path); say('Accepted') }</script>""",
        [click("text=Tides"), click("#go")],
        [Run(["/talks/ACYSZM"], "Accept the talk Winds")],
    ),
    "row whose name is on a button": Case(
        "Reset the variable batch_size",
        """<table id=rows></table><script>rows.innerHTML = ['batch_size', 'max_retries', 'time_limit'].map((name) =>
          `<tr><td><button>${name}</button><td>5<td><button onclick="did('${name}'); say('Done')">Reset</button>`).join('')</script>""",
        [click("text=Reset")],
        [Run(["time_limit"], "Reset the variable time_limit")],
    ),
    "fields that the task names by position": Case(
        "Enter 17 into the 1st box",
        """<p><input><p><input><p><input></p>
        <button onclick="did([...document.querySelectorAll('input')].map((one) => one.value)); say('Stored')">Save</button>""",
        [write("input >> nth=0", "17"), click("button")],
        [Run([",,8"], "Enter 8 into the 3rd box")],
    ),
    "field whose name quotes its value": Case(
        "Close the shift at 3:24 PM",
        """<label>Please type <b></b> here to confirm that <input></label><p id=now></p><button onclick="did($('input').value); say('Closed')">OK</button>
        <script>$('b').textContent = changed ? '7:27 AM' : '3:24 PM'; now.textContent = Math.random()</script>""",
        [write("input", "3:24 PM"), click("button")],
        [
            Run(["7:27 AM"], "Close the shift at 7:27 AM", changed=True, by_script=False),
            Run(["9:20 PM"], "Close the shift at 9:20 PM"),
        ],
    ),
    "question that names a whole list": Case(
        "Drop the keys Alpha and Gamma",
        """<table id=keys></table><button onclick="names.textContent = ticked().join(', '); ask.hidden = false">Drop</button>
        <div id=ask hidden><p id=names></p><button id=yes onclick="did(ticked()); ask.hidden = true; say('Gone')">Yes, delete</button></div><script>
        keys.innerHTML = ['Alpha', 'Beta', 'Delta', 'Gamma'].map((name) => `<tr><td><input type=checkbox value=${name}><td>${name}`).join('');
        const ticked = () => [...document.querySelectorAll(':checked')].map((box) => box.value)</script>""",
        [click("[value=Alpha]"), click("[value=Gamma]"), click("text=Drop"), click("#yes")],
        [Run(["Beta,Delta,Gamma"], "Drop the keys Beta, Delta and Gamma")],
    ),
    "dialog that is slow to fill": Case(
        "Rename the board to Plans",
        """<button onclick="$('dialog').showModal(); setTimeout(() => { wait.remove(); fields.hidden = false }, changed * 1500)">Rename</button>
        <dialog><button onclick="$('dialog').close()">Close</button><div id=wait><p>One moment<p>Loading</div><div id=fields hidden><label>Title <input></label>
        <button id=ok onclick="did($('input').value); $('dialog').close(); say('Renamed')">OK</button></div></dialog>""",
        [click("text=Rename"), write("input", "Plans"), click("#ok")],
        [Run(["Plans"], changed=True, by_script=False)],
    ),
    "row on another page": Case(
        "Renew the loan of Ulysses",
        """<ul id=loans></ul><a href=# id=more onclick="draw(++page); return false">Older</a><script>
        const all = [...changed ? ['Dune', 'Emma', 'Ivanhoe'] : [], 'Beloved', 'Candide', 'Kim', 'Ulysses', 'Walden', 'Zazie'];
        let page = 0; const draw = () => loans.innerHTML = all.slice(3 * page, 3 * page + 3).map((title) =>
          `<li><b>${title}</b> <button onclick="did('renew ${title}'); say('Renewed')">Renew</button>`).join(''); draw()</script>""",
        [click("#more"), click("li:has-text('Ulysses') button")],
        [Run(["renew Ulysses"], changed=True), Run(["renew Kim"], "Renew the loan of Kim")],
    ),
    "list that draws only what is in sight": Case(
        "Pin the room Room 31",
        """<div id=view style="height:150px;overflow:auto"><div id=rows style="height:2400px;position:relative"></div></div>
        <script>const draw = () => rows.innerHTML = [0, 1, 2, 3, 4].map((n) => n + Math.floor(view.scrollTop / 40)).map((n) =>
          [n, 'Room ' + (n - 10 * changed + 11)]).map(([n, name]) => `<div style="position:absolute;top:${40 * n}px">
          <span>${name}</span> <button onclick="did('pin ${name}'); say('Pinned')">Pin</button></div>`).join('');
        view.onscroll = draw; draw()</script>""",
        [("wheel", "#view", 760), click("#rows > div:has-text('Room 31') button")],
        [Run(["pin Room 31"], changed=True)],
    ),
    "calendar on another month": Case(
        "Schedule the delivery for 3 March 2028",
        """<button id=when onclick="picker.hidden = false; draw()">Pick a day</button><div id=picker hidden>
        <button aria-label="Previous month" onclick="month--; draw()">&lt;</button><span id=caption></span>
        <button id=on aria-label="Next month" onclick="month++; draw()">&gt;</button><div id=days></div></div>
        <button id=go onclick="did('deliver ' + day); say('Scheduled')">Schedule</button>
        <script>let month = changed ? 4 : 1, day; const date = (n) => new Date(Date.UTC(2028, month, n));
        function draw() { caption.textContent = date(1).toLocaleString('en', { month: 'long', year: 'numeric', timeZone: 'UTC' });
          days.innerHTML = Array.from({ length: 28 }, (_, n) => `<button onclick="choose(${n + 1})">${n + 1}</button>`).join('') }
        function choose(n) { when.textContent = day = date(n).toISOString().slice(0, 10); picker.hidden = true }</script>""",
        [click("#when"), click("#on"), click("#days >> text='3'"), click("#go")],
        [
            Run(["deliver 2028-03-03"], changed=True),
            Run(["deliver 2028-01-21"], "Schedule the delivery for 21 January 2028"),
        ],
    ),
    "switches that are on": Case(
        "Enable backups and save",
        """<div id=backups role=switch aria-checked=false tabindex=0 onclick="this.ariaChecked = this.ariaChecked != 'true'">
        Backups</div><button onclick="did('backups ' + backups.ariaChecked); say('Stored')">Save</button>
        <script>backups.ariaChecked = changed</script>""",
        [click("#backups"), click("button")],
        [Run(["backups true"], changed=True), Run(["backups true"])],
    ),
    "record that the run created": Case(
        'Draft a memo "Budget" and publish it',
        """<label>Subject <input></label><button id=add>Draft</button><table id=memos></table><script>
        const all = [[7, 'Keys'], ...changed ? [[8, 'Budget']] : []];
        const draw = () => memos.innerHTML = all.map(([id, subject]) => `<tr><td>M-${id}<td>${subject}
          <td><button onclick="did('publish ${id}'); say('Published')">Publish</button>`).join(''); draw();
        add.onclick = () => { all.push([7 + all.length, $('input').value]); did('draft ' + all.at(-1)); draw();
          say(`Drafted as M-${all.at(-1)[0]}`) }</script>""",
        [write("input", "Budget"), click("#add"), click("tr:has-text('Budget') button")],
        [Run(["draft 9,Budget", "publish 9"], changed=True, by_script=False)],
    ),
    "unnamed icons": Case(
        "Delete the playlist Focus",
        """<section id=lists></section><script>const icon = (verb, name, shape) =>
          `<button class=round onclick="did('${verb} ${name}'); say('Done')"><svg width=12 height=12><path d="${shape}"/></svg></button>`;
        lists.innerHTML = ['Drive', 'Focus', 'Party'].map((name) => `<div><span>${name}</span>${icon('play', name, 'M0 0L12 6L0 12Z')}
          ${icon('drop', name, 'M0 0H12V12H0Z')}</div>`).join('')</script>""",
        [click("div:has-text('Focus') button >> nth=1")],
        [Run(["drop Party"], "Delete the playlist Party"), Run([], "Delete the playlist Sleep", stops_with="Sleep")],
    ),
    "row whose name is in another table too": Case(
        "Promote the player Ruth",
        """<style>#team button { visibility: hidden } #team tr:hover button { visibility: visible }</style><div class=columns><table id=team></table>
        <table><tr><td>Ruth<td>3 goals<tr><td>Saul<td>1 goal</table></div><script>team.innerHTML = ['Ruth', 'Saul'].map((name) =>
          `<tr><td>${name} (reserve)<td><button onclick="did('${name}'); say('Promoted')">Promote</button>`).join('')</script>""",
        [("hover", "#team td >> nth=1"), ("wait_for_timeout", 700), click("#team button >> nth=0")],
        [Run(["Saul"], "Promote the player Saul")],
    ),
    "row with a word of its own name, under the pointer": Case(
        'Archive the report "Idle accounts"',
        """<style>button { display: none } tr:hover button { display: inline }</style><table id=reports></table><script>
        reports.innerHTML = [['Idle accounts', 'accounts'], ['Late parcels', 'orders']].map(([name, source]) => `<tr><td><a href=#>${name}</a>
          <td>${source}<td>weekly<td width=90><button onclick="did('${name}'); say('Archived')">Archive</button>`).join('')</script>""",
        [("hover", "td >> nth=1"), ("wait_for_timeout", 700), click("button >> nth=0")],
        [Run(["Late parcels"], 'Archive the report "Late parcels"')],
    ),
    "list of any length, with a key held": Case(
        "Print the sheets North and West",
        """<ul role=listbox id=sheets></ul><button onclick="did('print ' + [...chosen]); say('Sent')">Print</button><script>
        const chosen = new Set(); sheets.innerHTML = ['East', 'North', 'South', 'West'].map((name) => `<li role=option>${name}`).join('');
        sheets.onclick = (event) => { if (!event.ctrlKey) chosen.clear(); chosen.add(event.target.textContent);
          for (const row of sheets.children) row.ariaSelected = chosen.has(row.textContent) }</script>""",
        [click("text=North"), click("text=West", modifiers=["Control"]), click("button")],
        [
            Run(["print South"], "Print the sheet South"),
            Run(["print East,South,West"], "Print the sheets East, South and West"),
        ],
    ),
    "boxes that share a row": Case(
        "Subscribe to Jazz and Opera",
        """<ul><li><p>Topics</p><div id=topics></div><li><p>Nothing else</p></ul><button onclick="did(chosen()); say('Stored')">Save</button><script>
        topics.innerHTML = ['Folk', 'Jazz', 'Opera', 'Soul'].map((name) => `<div><label><input type=checkbox value=${name}>${name}</label></div>`).join('');
        const chosen = () => [...document.querySelectorAll(':checked')].map((box) => box.value)</script>""",
        [click("text=Jazz"), click("text=Opera"), click("button")],
        [Run(["Folk,Opera,Soul"], "Subscribe to Folk, Opera and Soul")],
    ),
    "German nouns, and a number with a sign": Case(
        "Eskaliere Vorgang 14 mit dem Hinweis „Eilt“",
        """<label>Suche <input id=query></label> <a href=#open onclick="note.hidden = false">Vorgang bearbeiten</a> <a href=#help>Hilfe</a>
        <p id=note hidden><label>Hinweis <input id=hint></label><button onclick="did(query.value + ' ' + hint.value); say('Erledigt')">Senden</button>""",
        [write("#query", "#14"), click("text=Vorgang bearbeiten"), write("#hint", "Eilt"), click("button")],
        [Run(["#7 Bald"], "Eskaliere Vorgang 7 mit dem Hinweis „Bald“")],
    ),
    "answer in a card": Case(
        "How many open bugs has the release Birch?",
        """<main></main><button>Refresh</button><script>$('main').innerHTML = [['Alder', 3], ['Birch', 7], ['Cedar', 5]].map(([name, open]) =>
          `<div><h2>Release: <em>${name}</em></h2><p><span>done: 0</span> <span>-</span> <span>open: ${open}</span></p></div>`).join('')</script>""",
        [click("button")],
        [Run([], "How many open bugs has the release Cedar?", answer="5")],
        answer="7",
    ),
    "count that is 0 until its list has loaded": Case(
        "How many songs are in Jazz?",
        """<button>Jazz</button> <button>Folk</button> <button>Opera</button><main></main><script>
        const show = (name, songs) => $('main').innerHTML = `<h2>Playlist ${name}</h2><p>Songs: <b>${songs.length}</b></p>` + songs.map((song) => `<li>${song}`).join('');
        onclick = async ({ target }) => { const name = target.textContent; show(name, []);
          await new Promise((resolve) => setTimeout(resolve, 300)); await fetch(changed ? '/slow' : '/case');
          show(name, { Jazz: ['Blue', 'Train', 'Dawn'], Folk: ['River', 'Mill'], Opera: [] }[name]) }</script>""",
        [click("text=Jazz"), ("wait_for_selector", "li")],
        [
            Run([], "How many songs are in Folk?", changed=True, answer="2"),
            Run([], "How many songs are in Opera?", answer="0"),
        ],
        answer="3",
    ),
    "boxes whose labels have their row's number": Case(
        "Delete the entry FM-105",
        """<main></main><button onclick="did($('[aria-checked=true]').parentNode.lastChild.textContent); say('Deleted')">Delete</button>
        <script>$('main').innerHTML = [35, 36, 37].map((id) => `<div><input type=checkbox aria-checked=false aria-label="Select entry ${id}"
          onclick="this.ariaChecked = true; return false"><span>${id}</span> <span>FM-${id + 69}</span></div>`).join('')</script>""",
        [click("[aria-label$='36']"), click("button")],
        [Run(["FM-105"]), Run(["FM-106"], "Delete the entry FM-106")],
    ),
    "card whose title begins another's, and a field that saves when it is left": Case(
        'Give the board "Sales" the motto "Onwards"',
        """<main></main><label hidden>Motto <input onchange="did(board + ' ' + value); say('Saved')"></label><script>let board;
        $('main').innerHTML = ['Sales', 'Reviews 2024', 'Reviews'].map((name) =>
          `<a href=# onclick="board = '${name}'; $('label').hidden = false; return false"><h3>${name}</h3><p>No cards yet</p></a>`).join('')</script>""",
        [click("text=Sales"), write("input", "Onwards"), ("press", "input", "Tab")],
        [Run(["Reviews Be kind"], 'Give the board "Reviews" the motto "Be kind"')],
    ),
    "double and right clicks": Case(
        "Open the folder Taxes and star the file 2026.pdf",
        """<p ondblclick="files.hidden = false">Taxes</p><ul id=files hidden><li>2025.pdf<li>2026.pdf</ul>
        <div role=menu id=menu hidden><button role=menuitem onclick="did('star ' + file); say('Starred')">Star</button></div>
        <script>let file; files.oncontextmenu = (event) => { file = event.target.textContent; menu.hidden = false; return false }</script>""",
        [("dblclick", "text=Taxes"), click("text=2026.pdf", button="right"), click("button")],
        [Run(["star 2025.pdf"], "Open the folder Taxes and star the file 2025.pdf")],
    ),
    "position in the results": Case(
        "Search for tea and save the first recipe",
        """<input type=search aria-label=Search oninput="setTimeout(draw, 300)"><ol id=found></ol><script>
        const draw = () => found.innerHTML = ['Bean soup', 'Green tea', 'Leek soup', 'Mint tea'].filter((name) => name.includes($('input').value))
          .map((name) => `<li><span>${name}</span> <button onclick="did('save ${name}'); say('Saved')">Save</button>`).join(''); draw()</script>""",
        [write("input", "tea"), ("wait_for_timeout", 500), click("li button >> nth=0")],
        [Run(["save Leek soup"], "Search for soup and save the last recipe")],
    ),
    "field that another fills": Case(
        "Enrol Ida Holm as iholm with the skills rope and sail",
        """<label>Name <input id=full onchange="login.value = this.value.split(' ')[1]"></label><label>Login <input id=login></label>
        <label>Skills <input id=skills></label><button onclick="did([login.value, skills.value].join(' ')); say('Enrolled')">Enrol</button>""",
        [
            write("#full", "Ida Holm"),
            click("#login"),
            ("press", "#login", "Control+a"),
            write("#login", "iholm"),
            write("#skills", "rope;sail"),
            click("button"),
        ],
        [Run(["pk knots;maps;oars"], "Enrol Per Krog as pk with the skills knots, maps and oars")],
    ),
    "save on a timer": Case(
        "Change the motto to Onward",
        """<label>Motto <input oninput="clearTimeout(this.timer); this.timer = setTimeout(() => did(this.value), 700)"></label>""",
        [write("input", "Onward"), ("wait_for_timeout", 1200)],
        [Run(["Stay, and see"], 'Change the motto to "Stay, and see"')],
    ),
    "error in place of a message": Case(
        "Send the reminder",
        """<button onclick="did('remind'); say('Wird gesendet'); setTimeout(tell, 100)">Send</button><p role=alert id=alarm></p>
        <script>const tell = () => changed ? alarm.textContent = 'Postfach voll' : say('Zugestellt')</script>""",
        [click("button"), ("wait_for_selector", "text=Zugestellt")],
        [Run(["remind"], changed=True, stops_with="Postfach voll")],
    ),
    "counts that tell of failure": Case(
        "Import the contacts",
        """<button onclick="did('import'); say(changed ? '0 imported, 25 failed' : '25 imported, 0 failed')">Import</button>""",
        [click("button")],
        [Run(["import"], changed=True, stops_with="failed"), Run(["import"])],
    ),
    "refusal by the server": Case(
        "Close the month",
        """<button onclick="fetch('/close' + (changed ? '?refuse' : ''), { method: 'POST' }); say('Closed')">Close</button>""",
        [click("button")],
        [Run([], changed=True, stops_with="status 409")],
    ),
    "other action under a foreign name": Case(
        "Hyväksy lasku 12",
        """<form onsubmit="did(event.submitter.value + ' ' + $('input').value); say('Valmis'); return false">
        <label>Lasku <input></label><button value=approve>Hyväksy lasku</button></form>
        <script>if (changed) Object.assign($('button'), { value: 'reject', textContent: 'Hylkää lasku' })</script>""",
        [write("input", "12"), click("button")],
        [Run([], changed=True, stops_with="held back"), Run(["approve 40"], "Hyväksy lasku 40")],
    ),
    "write that lacks the input": Case(
        "Invite the guest Noor",
        """<label>Guest <input></label><button onclick="did(changed ? 'everyone' : $('input').value); say('Invited')">Invite</button>""",
        [write("input", "Noor"), click("button")],
        [Run([], "Invite the guest Imre", changed=True, stops_with='lacks "Imre"')],
    ),
    "live count in a name": Case(
        "Open the inbox",
        """<a href=#sent>Sent</a> <a href=#inbox onclick="did('inbox'); say('Your mail')">Inbox <span></span></a>
        <script>$('span').textContent = changed ? 17 : 3</script>""",
        [click("text=Inbox")],
        [Run(["inbox"], changed=True)],
    ),
    "answer on the page": Case(
        "What is the balance of Mara?",
        """<table><tr><th>Holder<th>Cards<th>Balance<tr><td>Ilse<td>1<td>310<tr><td>Mara<td>2<td id=balance>45</table>
        <button>Refresh</button><script>if (changed) balance.textContent = 52</script>""",
        [click("button")],
        [Run([], changed=True, answer="52"), Run([], "What is the balance of Ilse?", answer="310")],
        answer="45",
    ),
    "fields that are hard to locate": Case(
        "Send the form",
        """<table role=presentation><tr><td><label>Remark <textarea>None yet</textarea></label></table>
        <span id=range>Range</span> <input aria-labelledby=range name=low> <input aria-labelledby=range name=high>
        <label>Town <input name=town list=towns></label><datalist id=towns><option>Graz</datalist>
        <label>Days <select multiple><option>Mon<option>Tue</select></label>
        <label><input type=checkbox onclick="setTimeout(() => this.checked = true, 200); return false"> Agree</label>
        <x-send>Send</x-send><script>$('x-send').attachShadow({ mode: 'open' }).innerHTML = '<button><slot></slot></button>';
        $('x-send').onclick = () => { did([$('[name=high]').value, $('[name=town]').value, $('select').value, $(':checked[type]').type]);
          say('Sent just now') }</script>""",
        [
            write("textarea", "!"),
            write("[name=high]", "9"),
            write("[name=town]", "Linz"),
            click("text=Tue"),
            click("[type=checkbox]"),
            ("wait_for_timeout", 300),
            click("x-send"),
        ],
        [Run(["9,Linz,Tue,checkbox"])],
    ),
}
