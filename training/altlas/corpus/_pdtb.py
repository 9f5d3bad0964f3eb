"""The PDTB-3 sense hierarchy (Webber, Prasad, Lee and Joshi, 2019)."""

_TREE = {
    "temporal": {
        "synchronous": (),
        "asynchronous": ("precedence", "succession"),
    },
    "contingency": {
        "cause": ("reason", "result", "negresult"),
        "cause+belief": ("reason+belief", "result+belief"),
        "cause+speechact": ("reason+speechact", "result+speechact"),
        "condition": ("arg1-as-cond", "arg2-as-cond"),
        "condition+speechact": (),
        "negative-condition": ("arg1-as-negcond", "arg2-as-negcond"),
        "negative-condition+speechact": (),
        "purpose": ("arg1-as-goal", "arg2-as-goal"),
    },
    "comparison": {
        "concession": ("arg1-as-denier", "arg2-as-denier"),
        "concession+speechact": ("arg2-as-denier+speechact",),
        "contrast": (),
        "similarity": (),
    },
    "expansion": {
        "conjunction": (),
        "disjunction": (),
        "equivalence": (),
        "exception": ("arg1-as-excpt", "arg2-as-excpt"),
        "instantiation": ("arg1-as-instance", "arg2-as-instance"),
        "level-of-detail": ("arg1-as-detail", "arg2-as-detail"),
        "manner": ("arg1-as-manner", "arg2-as-manner"),
        "substitution": ("arg1-as-subst", "arg2-as-subst"),
    },
}

PATHS: list[tuple[str, ...]] = [
    *((top, middle) for top, middles in _TREE.items() for middle in middles),
    *(
        (top, middle, leaf)
        for top, middles in _TREE.items()
        for middle, leaves in middles.items()
        for leaf in leaves
    ),
    # Relation types that have no sense, and that label sets offer beside the senses.
    ("norel",),
    ("entrel",),
    ("hypophora",),
]

SYNONYMS = {
    "detail": "level-of-detail",
    "no relation": "norel",
    "arg1-as-exception": "arg1-as-excpt",
    "arg2-as-exception": "arg2-as-excpt",
    # PDTB-2 names that PDTB-3 replaced one for one.
    "synchrony": "synchronous",
    "specification": "arg2-as-detail",
    "generalization": "arg1-as-detail",
}

UNMARKED_DIRECTION = {
    "concession": "arg2-as-denier",
    "condition": "arg2-as-cond",
    "negative-condition": "arg2-as-negcond",
    "purpose": "arg2-as-goal",
    "exception": "arg2-as-excpt",
    "instantiation": "arg2-as-instance",
    "level-of-detail": "arg2-as-detail",
    "manner": "arg2-as-manner",
    "substitution": "arg2-as-subst",
}
"""A signal stands in Arg2, so that is what a sense without a direction usually speaks of."""
