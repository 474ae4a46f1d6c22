"""English word lists."""

# Function words only: longer lists also drop words like "world" and "state".
STOP_WORDS = frozenset(
    """
    a an the this that these those some any each every either neither no all both few many much
    more most less other others another such same own several
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    one who whom whose which what whatever whoever whichever
    anyone anything everyone everything someone something nobody nothing none
    am is are was were be been being have has had having do does did doing done
    can cannot could may might must ought shall should will would
    about above across after against along among amongst around as at before behind below beneath
    beside besides between beyond by despite down during except for from in inside into of off on
    onto out outside over per since through throughout till to toward towards under until unto up
    upon via with within without
    and but or nor so yet if unless because although though while whilst whereas whether than
    when whenever where wherever why how then there here now thus hence therefore however
    thereby therein thereof thereto hereby herein whereby wherein
    not also too very just only even ever never again already always often once still quite rather
    almost else
    i'm i've i'll i'd we're we've we'll we'd you're you've you'll you'd he's he'll he'd
    she's she'll she'd it's it'll they're they've they'll they'd that's there's here's what's
    who's let's ain't aren't can't couldn't didn't doesn't don't hadn't hasn't haven't isn't
    mustn't shouldn't wasn't weren't won't wouldn't
    """.split()  # noqa: SIM905
)

# Punkt takes a full stop after any other word as the end of a sentence.
ABBREVIATIONS = frozenset(
    """
    mr mrs ms messrs dr prof rev hon st jr sr esq gov sen sens rep reps pres atty supt
    gen col lt maj capt cmdr adm sgt cpl pvt brig
    inc corp co cos ltd bros dept univ assn ave blvd rd mt ft
    jan feb apr jun jul aug sep sept oct nov dec
    ala ariz calif colo conn fla ga kan ky md mich minn mo mont neb nev okla tenn tex va vt wis wyo
    n.c n.d n.h n.j n.m n.y r.i s.c s.d w.va d.c l.a u.s u.s.a u.s.s u.k u.n u.s.s.r e.u
    a.m p.m a.d b.c ph.d m.d b.a m.a s.a n.v a.g
    e.g i.e etc vs v viz cf al approx fig figs eq vol vols pp nos sec ch stat
    """.split()  # noqa: SIM905
)

# Capitalised after an abbreviation, one of these opens a new sentence.
SENTENCE_STARTERS = frozenset(
    """
    the this that these those there he she it we they his her its our their
    but and however yet in if when while after although
    """.split()  # noqa: SIM905
)
