"""A page with a value, lists and a table that change from day to day, and a demonstration that ends on it."""

from dataclasses import replace

from dualvcr_replay.workflow.corrections import Corrections, NamedOutput
from dualvcr_replay.workflow.named_outputs import page_of


def stock_page(stock, notices=("Closed on Monday", "Count on Friday")):
    """Return the page for `(part, count)` pairs."""
    rows = "".join(f"<tr><td><input type=checkbox><th>{part}<td>{count}" for part, count in stock)
    cards = "".join(f"<div class=card><h3>{part}</h3><p>{count} left</p></div>" for part, count in stock)
    return f"""
      <ul><li><a href=/a>Home</a><li><a href=/b>Help</a></ul>
      <h1>Stock</h1>
      <dl><dt>Kinds<dd>{len(stock)}<dt>Worth<dd><b>$</b>{sum(count for _, count in stock)}</dl>
      {(notices and "<h2>Notices</h2><ul>" + "".join(f"<li>{notice}" for notice in notices) + "</ul>") or ""}
      <h2>Parts</h2>
      <table>
        <thead><tr><th><th>Part<th>Count</thead>
        <tbody>{rows or "<tr><td colspan=3>No parts"}<tr hidden><td><td>Hidden<td>0</tbody>
        <tfoot><tr><td colspan=2>Total<td>many</tfoot>
      </table>
      <h2>Cards</h2><div>{cards}</div>
      <h2>Contact</h2><ul><li>Phone<li>Mail</ul>
    """


def element_showing(step, text, tag):
    """Return the first element of a step's page that has this tag and this text."""
    page = page_of(step)
    return next(index for index, node in enumerate(page.nodes) if node.tag == tag and text in page.texts_of(index))


def with_outputs(episode, **places):
    """Name outputs on an episode's last page. Each place is `(kind, text, tag)`."""
    last = list(episode.steps)[-1]
    outputs = [
        NamedOutput(name=name, kind=kind, step=last.id, node=element_showing(last, text, tag))
        for name, (kind, text, tag) in places.items()
    ]
    return replace(episode, details=Corrections(outputs=outputs).stored_in(episode.details))
