"""The program that `macros` starts: the xacro library, with expressions that can only calculate.

xacro hands each `${...}` to Python's `eval`, from which a few attribute look-ups lead to any code at all. Here
an expression reaches xacro's own functions, the file's properties, and the methods of text, lists and
dictionaries that are listed below. The program imports nothing of Drillyard's, so that it starts at once.
"""

import ast
import contextlib
import functools
import io
import json
import os
import re
import resource
import sys
from pathlib import Path
from types import CodeType
from typing import Any

import xacro
from xacro import substitution_args

_TEXT_METHODS = """capitalize count endswith find format index isalnum isalpha isdigit isnumeric join lower lstrip
    partition removeprefix removesuffix replace rfind rpartition rsplit rstrip split splitlines startswith strip
    title upper zfill"""
METHODS = {
    str: _TEXT_METHODS.split(),
    list: ["append", "copy", "count", "extend", "index", "insert", "pop", "remove", "reverse", "sort"],
    tuple: ["count", "index"],
    dict: ["copy", "get", "items", "keys", "pop", "setdefault", "update", "values"],
}
MAX_MESSAGE = 600  # characters
_OUT_OF_MEMORY_STATUS = 2
_LOOK_UP = "__attribute"  # the name under which an expression calls `attribute`
# As in "{0.name}" and "{0[key]}", with which `str.format` would look attributes up for us.
_FIELD_WITH_ATTRIBUTE = re.compile(r"\{[^{}:]*[.\[]")


class PackageMissing(Exception):
    """A `$(find ...)` names a package that is nowhere near."""


def attribute(owner: Any, name: str) -> Any:
    """What `owner.name` means in an expression."""
    if isinstance(owner, xacro.NameSpace):
        return owner[name]
    if isinstance(owner, str) and name == "format" and _FIELD_WITH_ATTRIBUTE.search(owner):
        raise ValueError("a format may not look into its values")
    if any(isinstance(owner, kind) and name in names for kind, names in METHODS.items()):
        return getattr(owner, name)
    if isinstance(owner, xacro.YamlDictWrapper):
        return owner[name]
    raise ValueError(f"an expression may not use .{name}")


class GuardAttributes(ast.NodeTransformer):
    """Turns each `owner.name` into a call of `attribute`."""

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            raise ValueError(f"an expression may not set .{node.attr}")
        owner = self.visit(node.value)
        name = ast.Constant(node.attr)
        return ast.Call(func=ast.Name(_LOOK_UP, ast.Load()), args=[owner, name], keywords=[])

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id.startswith("__"):
            raise ValueError(f"an expression may not use {node.id}")
        return node


@functools.cache
def compiled(expression: str) -> CodeType:
    """The expression's code, with its attributes guarded."""
    tree = GuardAttributes().visit(ast.parse(expression.strip(), mode="eval"))
    return compile(ast.fix_missing_locations(tree), "<expression>", "eval")


def evaluate(expression: str, symbols: dict, local_symbols: Any = None) -> Any:
    """Stands in for `eval`, with none of Python's built-in functions."""
    symbols.update({"__builtins__": {_LOOK_UP: attribute}})
    return eval(compiled(expression), symbols, local_symbols)


def confine(packages: dict[str, str]) -> None:
    """Replace the parts of xacro that run expressions, and those that need an installed ROS 2."""

    def find(package: str) -> str:
        if package not in packages:
            raise PackageMissing(
                f"cannot find the package {package}; put it beside the model's, or source its workspace"
            )
        return packages[package]

    def refuse_special_files(event: str, details: tuple) -> None:
        # Reading a pipe or a device might never end.
        if event != "open":
            return
        path = details[0]
        if isinstance(path, str) and os.path.exists(path) and not Path(path).is_file():  # noqa: PTH110
            raise ValueError(f"{path} is not a file")

    xacro.safe_eval = evaluate
    xacro.eval = None  # should another version find some other way to Python's own, it fails
    substitution_args.eval = evaluate
    substitution_args._eval_find = find
    substitution_args._eval_dict["find"] = find
    # `evaluate` replaces the built-in functions, so the few that xacro allows become plain symbols.
    substitution_args._eval_dict.update(substitution_args._eval_dict.pop("__builtins__"))
    python = xacro._global_symbols["python"]
    dict.pop(python, "vars", None)  # it would give any object's attributes
    python.update(type=lambda value: type(value))  # with three arguments it would make classes
    sys.addaudithook(refuse_special_files)


class ArgumentValues(dict):
    """Notes which arguments the file declares or reads."""

    def __init__(self, given: dict[str, str]) -> None:
        super().__init__(given)
        self.known: set[str] = set()

    def __contains__(self, name: Any) -> bool:
        self.known.add(name)
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.known.add(name)
        return super().__getitem__(name)


def expand(file: str, arguments: dict[str, str]) -> bytes:
    """The expanded XML. An argument that the file never reads is refused, since it is likely misspelt."""
    values = ArgumentValues(arguments)
    xacro.substitution_args_context["filename"] = file
    xacro.init_stacks(file)
    try:
        document = xacro.parse(None, file)
        # Makers often leave the robot's name to an argument, which we have no need to ask for.
        root = document.documentElement
        naming_arguments = re.findall(r"\$\(arg (\w+)\)", root.getAttribute("name"))
        if naming_arguments:
            values.known.update(naming_arguments)
            root.setAttribute("name", "robot")
        with contextlib.redirect_stderr(io.StringIO()):  # warnings of deprecated spellings are for the maker
            xacro.process_doc(document, mappings=values)
    except Exception as error:
        raise ValueError(explain(error, values)) from None
    unused = sorted(set(arguments) - values.known)
    if unused:
        choices = ", ".join(sorted(values.known)) or "none"
        raise ValueError(f"it has no argument {unused[0]!r}; it has {choices}")
    return document.toxml(encoding="utf-8")


def explain(error: BaseException, arguments: ArgumentValues) -> str:
    """One line. Makers leave an argument such as the arm's type without a usable default."""
    cause = error
    while getattr(cause, "exc", None):  # xacro wraps an error at each level
        cause = cause.exc  # type: ignore[attr-defined]
    if isinstance(cause, MemoryError):
        raise cause
    if isinstance(cause, PackageMissing):
        return str(cause)
    if isinstance(cause, RecursionError):
        return "its macros or includes nest without end"
    problem = f"cannot read {cause.filename}: {cause.strerror}" if isinstance(cause, OSError) else str(error)
    problem = " ".join(problem.split())[:MAX_MESSAGE]
    if not arguments.known:
        return problem
    not_paths = [name for name in sorted(arguments.known) if "/" not in arguments.get(name, "")]
    values = " ".join(f"{name}:={arguments.get(name, '')}" for name in not_paths)[:MAX_MESSAGE]
    return f"{problem}. Check its arguments, which follow the file's name; they are now {values}"


def set_limit(kind: int, most: int) -> None:
    """The hard limit too, so that it cannot be raised again."""
    resource.setrlimit(kind, (most, most))


def main() -> None:
    """Read an order as JSON on standard input. Write the XML to standard output, or one line to standard error."""
    order = json.load(sys.stdin)
    set_limit(resource.RLIMIT_CORE, 0)
    set_limit(resource.RLIMIT_CPU, order["cpu_seconds"])
    set_limit(resource.RLIMIT_AS, order["memory"])
    confine(order["packages"])
    try:
        sys.stdout.buffer.write(expand(order["file"], order["arguments"]))
    except ValueError as error:
        sys.exit(str(error))
    except MemoryError:
        sys.exit(_OUT_OF_MEMORY_STATUS)  # with no message, which the caller reads as a limit


if __name__ == "__main__":
    main()
