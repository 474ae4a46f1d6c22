"""topiczoo fit"""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from . import options as o

_INTERRUPTED = 130


@o.grouped(reading=o.READING, cleaning=o.CLEANING, functions=o.FUNCTIONS)
def fit(
    path: o.CorpusPath = None,
    model: Annotated[str | None, Option(help=f"{o.MODEL_NAMES}: sbtm+ by default.")] = None,
    topics: o.Topics = None,
    upper_topics: Annotated[
        int | None, Option(help="For ldseg, ntseg and pam: half the topics by default.")
    ] = None,
    time: o.Time = None,
    label: o.Label = None,
    kind: o.Kind = None,
    prevalence: o.Prevalence = None,
    out: Annotated[
        Path | None, Option(help="Where to save the fit: model.nc, or the run that is resumed.")
    ] = None,
    seed_words: Annotated[
        list[str] | None, Option(help="A named topic, as war=army,navy. Repeat it for others.")
    ] = None,
    init: Annotated[Path | None, Option(help="Start from the topics of this saved fit.")] = None,
    resume: Annotated[
        Path | None, Option(help="Go on with this saved run. --draws then adds draws to it.")
    ] = None,
    seed: Annotated[int | None, Option(help="Fixes every random choice: 0 by default.")] = None,
    quotations: o.Quotations = True,
    json: o.Json = False,
    quiet: o.Quiet = False,
    method: Annotated[str | None, o.sampling("gibbs (the default), nuts, svi or em.")] = None,
    chains: o.Chains = None,
    warmup: o.Warmup = None,
    draws: o.Draws = None,
    thin: o.Thin = None,
    until_stationary: o.UntilStationary = None,
    shards: o.Shards = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    *,
    reading: o.Given,
    cleaning: o.Given,
    functions: o.Given,
) -> None:
    """Fit one model, save it, and print its topics. Ctrl-C keeps the finished sweeps."""
    from ..common.errors import InputError
    from ..evaluation.diagnostics import diagnose
    from ..inference import fitting
    from ..inference.family import family_of
    from ..inference.methods import Gibbs, resolve_method
    from ..inference.results.loading import load, open_fit
    from ..inference.results.netcdf import FIT_FILE
    from ..reporting.findings import baseline_table, topic_sentences
    from ..reporting.terminal import baseline_json, baseline_text, fit_json, fit_text
    from . import outputs, steps

    if out is None and resume is not None:
        out = resume.with_stem(resume.stem.removesuffix(".partial"))
    steps.protect_inputs(path, reading, cleaning)
    out = outputs.destination("--out", out or Path("model.nc"), FIT_FILE)
    # Checkpoints go beside the fit, so that an older fit stays until the new one is finished.
    partial = out.with_stem(f"{out.stem}.partial")
    if partial.exists() and (resume is None or resume.resolve() != partial.resolve()):
        raise InputError(f"{partial} holds a stopped run. Give --resume {partial}, or delete it.")
    sampling = steps.given(thin=thin, until_stationary=until_stationary)
    running = steps.given(workers=workers, progress=not quiet, checkpoint=partial)
    running |= steps.cluster(scheduler)
    result: Any
    if resume is not None:
        setup = steps.given(model=model, topics=topics, seed_words=seed_words, init=init, seed=seed)
        if fixed := list(
            setup
            | steps.given(upper_topics=upper_topics, method=method, chains=chains, shards=shards)
            | steps.given(time=time, label=label, kind=kind, prevalence=prevalence)
            | cleaning
        ):
            flags = ", ".join(f"--{name.replace('_', '-')}" for name in fixed)
            raise InputError(f"A resumed run keeps its own settings. Leave out {flags}.")
        earlier = load(resume, **steps.imported(functions))
        corpus = steps.read(path, earlier.preprocess, reading)
        result = fitting.resume(earlier, corpus, draws, warmup=warmup, **sampling, **running)
    else:
        more = {"upper_topics": upper_topics, "time": time, "label": label, "kind": kind}
        more["prevalence"] = prevalence
        chosen = _model(model or "sbtm+", topics, _named_words(seed_words), more)
        sampling |= steps.given(chains=chains, warmup=warmup, draws=draws, shards=shards)
        way: Any = method
        if (family := family_of(chosen)).is_generative:
            way, sampling = resolve_method(method or "gibbs", sampling, family.usual_method), {}
        if not isinstance(way, Gibbs):
            del running["checkpoint"]
        start = None if init is None else open_fit(init, None, None)
        corpus = steps.read(
            path, steps.preprocess(cleaning, functions, [chosen], path, reading), reading
        )
        steps.check_bags(corpus, [chosen], "--model")
        steps.introduce(path, corpus, quiet)
        result = fitting.fit(chosen, corpus, way, seed=seed or 0, init=start, **sampling, **running)
    if not result.finished:
        steps.say(f"Stopped. To go on, give the same text with --resume {partial}")
        raise Exit(_INTERRUPTED)
    try:
        outputs.write(out, result.save)
    except OSError:
        if partial.exists():
            steps.say(
                f"The run is kept. To save it again, give the same text with --resume {partial}"
            )
        raise
    partial.unlink(missing_ok=True)
    if not result._family.is_generative:
        outputs.show((baseline_json if json else baseline_text)(baseline_table(result, corpus)))
    elif json:
        outputs.show(fit_json(result, diagnose(result, corpus)))
    else:
        sentences = topic_sentences(result, corpus) if quotations else None
        outputs.show(fit_text(result, diagnose(result, corpus), sentences))
    steps.say(f"Wrote {out}", quiet)


def _model(name: str, topics: int | None, seed_words: Any, flags: dict[str, Any]) -> Any:
    from ..common.errors import InputError
    from . import choosing

    named = choosing.choices("--model", name, **flags)
    choice, *others = named.values()
    if others:
        raise InputError("--model takes one model. To fit several, use topiczoo compare.")
    choosing.check_topics(named, topics)
    if seed_words and not choice.takes("seed_words"):
        raise InputError(f"{choice.kind.__name__} has no priors to seed. Give seed words to LDA.")
    choice.settings.update({"seed_words": seed_words} if seed_words else {})
    return choice.model(topics)


def _named_words(options: list[str] | None) -> dict[str, list[str]] | None:
    from ..common.errors import InputError

    named: dict[str, list[str]] = {}
    for option in options or ():
        name, _, words = option.partition("=")
        if not name.strip() or not (listed := words.replace(",", " ").split()):
            raise InputError(
                f"--seed-words takes a name and words, as war=army,navy, not {option!r}."
            )
        named.setdefault(name.strip(), []).extend(listed)
    return named or None
