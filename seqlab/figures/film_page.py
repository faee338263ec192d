"""A film as HTML that needs neither a server nor a network: for a file, a notebook and a report."""

import json
from functools import cache
from html import escape

from seqlab.figures.charts.export import vega_script
from seqlab.figures.film import Film
from seqlab.folders import find_app

# Vega compiles its expressions, which needs eval. Nothing may be fetched.
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline' 'unsafe-eval'"


@cache
def asset(name: str) -> str:
    return (find_app().parent / "assets" / name).read_text(encoding="utf-8")


def page(title: str, body: str) -> str:
    """`title` is text. `body` is HTML, and may hold any number of `player`s."""
    styles = "\n".join(map(asset, ("styles/tokens.css", "player/player.css", "player/page.css")))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{escape(title)} · seqlab</title>
<style>{styles}</style>
<script type="module">{vega_script()}</script>
<script>{asset("player/player.js")}</script>
<body>
{body}
</body>
</html>
"""


def player(film: Film) -> str:
    data = json.dumps(film.whole()).replace("<", "\\u003c")  # so that no text in it can end the script
    return f"""<div></div><script>{{
const root = document.currentScript.previousElementSibling;
addEventListener("DOMContentLoaded", () => createPlayer(root, vegaEmbed).load({data}));
}}</script>"""
