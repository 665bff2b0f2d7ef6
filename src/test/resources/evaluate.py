"""Evaluates each line of input with Python's own parser and numbers, to check clserve's against."""

import ast
import math
import operator
import sys
from fractions import Fraction

ROUND_UP = sys.argv[1] == "ROUND_UP"


def checked(value):
    if isinstance(value, float):
        if not math.isfinite(value):
            raise OverflowError
        return value
    value = Fraction(value)
    if not (-(2**63) <= value.numerator < 2**63 and value.denominator < 2**63):
        raise OverflowError
    return value


def whole(value):
    if value != int(value):
        raise ValueError
    return int(checked(int(value)))


def power(a, b):
    is_exact = isinstance(a, Fraction) and isinstance(b, Fraction) and b.denominator == 1
    if is_exact and a not in (0, 1, -1) and abs(b) > 200:
        raise OverflowError
    return a**b


BINARY = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: math.ceil(checked(a / b)) if ROUND_UP else a / b,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: power,
    ast.LShift: lambda a, b: whole(a) << min(whole(b), 200),
    ast.RShift: lambda a, b: whole(a) >> whole(b),
    ast.BitAnd: lambda a, b: whole(a) & whole(b),
    ast.BitOr: lambda a, b: whole(a) | whole(b),
    ast.BitXor: lambda a, b: whole(a) ^ whole(b),
}
NAMES = {
    "a": 12,
    "b": -5,
    "c": -(2**63),
    "floor": math.floor,
    "ceil": math.ceil,
    "checked": checked,
    "invert": lambda a: ~whole(a),
} | {kind.__name__: function for kind, function in BINARY.items()}


def call(name, *arguments):
    return ast.Call(ast.Name(name, ast.Load()), list(arguments), [])


class Checked(ast.NodeTransformer):
    """Makes each step's result exact, and holds it to 64 bits."""

    def visit(self, node):
        if isinstance(node, ast.Call):
            node.args = [self.visit(argument) for argument in node.args]
        else:
            self.generic_visit(node)
        if isinstance(node, ast.BinOp):
            node = call(type(node.op).__name__, node.left, node.right)
        elif isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Invert):
            node = call("invert", node.operand)
        return call("checked", node) if isinstance(node, ast.expr) else node


for line in sys.stdin:
    tree = ast.fix_missing_locations(Checked().visit(ast.parse(line, mode="eval")))
    try:
        result = eval(compile(tree, "line", "eval"), NAMES)
        print(f"float {result!r}" if isinstance(result, float) else result)
    except (ArithmeticError, TypeError, ValueError):
        print("refused")
