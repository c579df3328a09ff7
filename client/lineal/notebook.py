"""A model as a notebook shows it. Names and cells are text, never markup."""

from html import escape

from lineal.answers import Headline, ModelDetail

_COLOURS = {"pass": "#1a7f37", "warn": "#9a6700", "fail": "#cf222e"}


def headline_text(headline: Headline) -> str:
    ends = " to ".join(f"{end:z.3f}" for end in headline["interval"] or ())
    return f"{headline['metric']} {headline['value']:z.3f}" + f" (95%: {ends})" * bool(ends)


def model_html(model: ModelDetail, headline: Headline | None, plots: str) -> str:
    """The plots are a whole page. In a frame, its styles cannot reach the notebook."""
    title = f"{model['name']}@{model['version']}"
    facts = [f"{model['type']} model of {model['target']}", f"{model['rows']['used']:,} rows"]
    facts += [f"held out: {headline_text(headline)}"] if headline else []
    verdict, reason = model["standing"]["verdict"], model["standing"]["reason"]
    badge = f"background:{_COLOURS[verdict]};color:#fff;padding:.1em .6em;border-radius:1em"
    # The classes keep MathJax from typesetting what stands between two dollar signs.
    return f"""<div class="tex2jax_ignore mathjax_ignore">
<p><b>{escape(title)}</b> · {escape(" · ".join(facts + model["aliases"]))}</p>
<p><b style="{badge}">{verdict}</b> {escape(reason)}.</p>
<iframe sandbox title="Effects of {escape(title)}" srcdoc="{escape(plots)}"
 style="width:100%;height:{24 if len(model["inputs"]) < 3 else 44}em;border:0;resize:vertical">
</iframe>
</div>"""
