"""Reading a formula. formulaic evaluates Python, so only what is listed here may reach it."""

import ast
from typing import Any, NamedTuple

from ..common.checks import listing
from ..common.errors import InputError
from ..common.imports import IMPORTING

_SPLINES = ("bs", "cr", "cc")
FUNCTIONS = (
    *_SPLINES, "poly", "center", "scale", "log", "log2", "log10", "exp", "C", "I", "Treatment",
    "np.log", "np.log1p", "np.sqrt", "np.abs",
)  # fmt: skip
_PLAIN = (
    ast.BinOp, ast.UnaryOp, ast.Compare, ast.List, ast.Tuple, ast.keyword,
    ast.operator, ast.unaryop, ast.cmpop, ast.expr_context,
)  # fmt: skip
_UNSAFE_IN_TEXT = set("\"'`\\")  # formulaic pastes an expression into further code
MOST_COLUMNS, _LONGEST = 500, 2000


class Uses(NamedTuple):
    """The columns that a formula reads."""

    columns: list[str]
    as_levels: set[str]  # inside C()
    in_splines: set[str]


def parsed(formula: Any) -> tuple[Any, Uses]:
    """formulaic's form of it, always with an intercept. Nothing is evaluated."""
    with IMPORTING:
        from formulaic import Formula, SimpleFormula
        from formulaic.errors import FormulaicError

    example = "as in 'party + bs(year, df=6)'"
    if not isinstance(formula, str) or len(formula) > _LONGEST:
        raise InputError(f"A formula must be a short string, {example}, not {formula!r:.60}.")
    uses = Uses([], set(), set())
    try:
        terms = Formula(formula)
        if not isinstance(terms, SimpleFormula):
            raise InputError(f"A formula has only a right-hand side, {example}, not {formula!r}.")
        for factor in (each for term in terms for each in term.factors):
            if factor.eval_method.name == "LOOKUP":
                uses.columns.append(factor.expr)
            elif factor.eval_method.name == "PYTHON":
                _read_expression(factor.expr, uses)
    except (FormulaicError, SyntaxError, RecursionError) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise InputError(
            f"The formula {formula!r} cannot be read: {cause}. Write it {example}, with a name "
            "that has spaces between backticks."
        ) from None
    if not uses.columns:
        raise InputError(f"The formula {formula!r} names no column. Write it {example}.")
    if "1" not in map(str, terms):
        raise InputError(f"The formula {formula!r} drops the intercept, which every topic needs.")
    return terms, uses._replace(columns=list(dict.fromkeys(uses.columns)))


def _read_expression(expression: str, uses: Uses) -> None:
    from formulaic.utils.code import sanitize_variable_names

    aliases: dict[str, str] = {}

    def columns_in(node: ast.AST) -> list[str]:
        if isinstance(node, ast.Name):
            return [aliases.get(node.id, node.id)]
        parts = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Call):
            _check_call(node, expression)
            parts.remove(node.func)
        elif not _is_plain(node):
            raise InputError(
                f"In {expression}, a formula may hold only columns, numbers, plain text, "
                f"arithmetic and calls to {', '.join(FUNCTIONS)}. Make it a column first."
            )
        found = [name for part in parts for name in columns_in(part)]
        if isinstance(node, ast.BinOp) and (not found or _is_repetition(node)):
            raise InputError(f"In {expression}, work out {ast.unparse(node):.40} beforehand.")
        called = ast.unparse(node.func) if isinstance(node, ast.Call) else None
        if isinstance(node, ast.Call) and called == "C" and node.args:
            uses.as_levels.update(found[:1] if isinstance(node.args[0], ast.Name) else ())
        uses.in_splines.update(found if called in _SPLINES else ())
        return found

    code = sanitize_variable_names(expression, {}, aliases)
    uses.columns.extend(columns_in(ast.parse(code, mode="eval").body))


def _check_call(call: ast.Call, expression: str) -> None:
    if (name := ast.unparse(call.func)) not in FUNCTIONS:
        hint = " For stm's s(day), write bs(day, df=10)." * (name == "s")
        raise InputError(
            f"In {expression}, a formula cannot call {name}. It has "
            f"{listing(FUNCTIONS, len(FUNCTIONS))}.{hint}"
        )
    sizes = [
        *call.args[1:],
        *(each.value for each in call.keywords if each.arg in ("df", "degree")),
    ]
    for size in sizes if name in (*_SPLINES, "poly") else ():
        if isinstance(value := getattr(size, "value", None), int) and value > MOST_COLUMNS:
            raise InputError(
                f"{expression} asks for over {MOST_COLUMNS} columns, which is too many."
            )


def _is_plain(node: ast.AST) -> bool:
    if isinstance(node, ast.Constant):
        return not _UNSAFE_IN_TEXT & set(str(node.value))
    return isinstance(node, _PLAIN) and not (isinstance(node, ast.keyword) and node.arg is None)


def _is_repetition(node: ast.BinOp) -> bool:
    """Of a list or a text, which could fill the memory."""
    sides = node.left, node.right
    return any(
        isinstance(side, ast.List | ast.Tuple) or isinstance(getattr(side, "value", 0), str | bytes)
        for side in sides
    )
