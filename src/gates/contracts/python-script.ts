import { LEFT_TO_DO, TRACES } from './module';

/** For `askPython`: what a file says, or None if it does not parse. It runs none. */
export const PYTHON_SCRIPT = String.raw`
import ast, re, sys

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SCOPES = FUNCTIONS + (ast.ClassDef,)
STANDARD = getattr(sys, "stdlib_module_names", sys.builtin_module_names)
DYNAMIC = {"globals", "exec", "__path__", "sys.modules", "declare_namespace", "global_enum", "_convert_"}
DYNAMIC_ON_TOP = {"locals", "vars", "setattr", "__name__"}
CATCHES = re.compile(r"ImportError|ModuleNotFoundError|\b(Base)?Exception\b")
ABSTRACT = re.compile(r"abstract|overload|Protocol|Interface|hookspec|\bABC|(^|\.)dispatch")

def dotted(node):
    if isinstance(node, ast.Attribute):
        return dotted(node.value) + "." + node.attr
    if isinstance(node, (ast.Call, ast.Subscript)):
        return dotted(node.func if isinstance(node, ast.Call) else node.value)
    return getattr(node, "id", "")

def code(node):
    return ast.unparse(node) if hasattr(ast, "unparse") else dotted(node)

def is_text(node):
    return isinstance(node, ast.Constant) and isinstance(node.value, str)

def in_scope(node):
    for child in ast.iter_child_nodes(node):
        yield child
        if not isinstance(child, SCOPES):
            yield from in_scope(child)

def bound(node):
    if isinstance(node, ast.Name):
        return [node.id] if isinstance(node.ctx, ast.Store) else []
    if isinstance(node, ast.alias):
        return [node.asname or node.name.split(".")[0]]
    name = getattr(node, "name", None)
    return [name] if isinstance(name, str) else []

def signature(node):
    if isinstance(node, FUNCTIONS):
        start = "async def" if isinstance(node, ast.AsyncFunctionDef) else "def"
        return "%s %s(%s)%s" % (start, node.name, code(node.args), " -> " + code(node.returns) if node.returns else "")
    if isinstance(node, ast.AnnAssign):
        return code(node.target) + ": " + code(node.annotation)
    shown = [it for it in node.body if isinstance(it, FUNCTIONS + (ast.AnnAssign,))]
    members = "; ".join(signature(it) for it in shown if not re.match("_(?!_init__)", getattr(it, "name", "")))
    bases = "(%s)" % ", ".join(map(code, node.bases)) if node.bases else ""
    return "class " + node.name + bases + (": " + members if members else "")

def is_placeholder(node, lines):
    if not isinstance(node, FUNCTIONS) or any(ABSTRACT.search(dotted(it)) for it in node.decorator_list):
        return False
    body = [it for it in node.body if not (isinstance(it, ast.Expr) and isinstance(it.value, ast.Constant))]
    body = [it for it in body if not isinstance(it, ast.Pass)]
    if len(body) > 1:
        return False
    if body and isinstance(body[0], ast.Raise):
        said = ast.dump(body[0])
        return "NotImplemented" in said and not re.search("(?i)subclass|overrid|abstract|derived|support", said)
    if body and not re.fullmatch(r"return ?(None|True|False|-?[\d.]+|''|\[\]|\{\})?", code(body[0])):
        return False
    end = node.end_lineno
    while end < len(lines) and re.match(r"\s{%d,}#" % (node.col_offset + 1), lines[end]):
        end += 1
    comments = re.findall("#.*", "\n".join(lines[node.lineno - 1:end]))
    if comments:
        return any(re.search(r"(?i)${LEFT_TO_DO}", it) for it in comments)
    # A decorator may be all that the function is for, as with a command group.
    plain = all(re.search("method$|property$", dotted(it)) for it in node.decorator_list)
    return not body and plain and node.name != "__init__"

def define(node, lines, public, owner=None):
    start = min([node.lineno] + [it.lineno for it in node.decorator_list]) - 1
    while start > 0 and lines[start - 1].lstrip().startswith("#"):
        start -= 1
    head = "\n".join(lines[start:node.body[0].lineno - 1] + [ast.get_docstring(node) or ""])
    inherited = owner.bases + [it.value for it in owner.keywords] if owner else []
    return {
        "name": owner.name + "." + node.name if owner else node.name,
        "line": node.lineno,
        "isPublic": public,
        "traced": bool(re.search(r"${TRACES}", head)),
        "placeholder": is_placeholder(node, lines) and not any(ABSTRACT.search(dotted(it)) for it in inherited),
        "bases": [dotted(it).split(".")[-1] for it in getattr(node, "bases", [])],
    }

def expects_failure(node):
    if hasattr(node, "handlers"):
        return any(it.type is None or CATCHES.search(ast.dump(it.type)) for it in node.handlers)
    if isinstance(node, ast.With):
        return any(CATCHES.search(ast.dump(it)) for it in node.items)
    return isinstance(node, ast.If) and bool(re.search(r"(?i)version|platform|\bos\.name|\bPY_?\d", code(node.test)))

def imports_in(node, lines, optional):
    if isinstance(node, (ast.Import, ast.ImportFrom)):
        optional = optional or bool(re.search(r"#\s*(type|pyright): *ignore", lines[node.lineno - 1]))
        names = [it.name for it in node.names]
        found = [(it, []) for it in names] if isinstance(node, ast.Import) else [("." * node.level + (node.module or ""), names)]
        for specifier, names in found:
            standard = specifier.split(".")[0] in STANDARD
            yield {"specifier": specifier, "names": names, "line": node.lineno, "optional": optional, "standard": standard}
    elif not isinstance(node, ast.expr):
        optional = optional or expects_failure(node)
        for child in ast.iter_child_nodes(node):
            yield from imports_in(child, lines, optional)

def read(source):
    tree = ast.parse(source)
    lines = re.split("\r\n?|\n", source.decode("utf-8-sig", "replace"))
    top = list(in_scope(tree))
    exports = {name: "" for node in top for name in bound(node)}
    listed, definitions, declared, dynamic = set(), [], set(), "__getattr__" in exports
    for node in top:
        targets = getattr(node, "targets", [getattr(node, "target", None)])
        if isinstance(node, (ast.Assign, ast.AugAssign, ast.AnnAssign)) and dotted(targets[0]) == "__all__":
            listed.update(it.value for it in ast.walk(node) if is_text(it))
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            for name in (it.id for it in targets if isinstance(it, ast.Name)):
                exports[name] = signature(node) if isinstance(node, ast.AnnAssign) else name
        # A module that hands its name to a helper, as lazy loaders do, may be filled by it.
        elif isinstance(node, ast.Call) and not re.search("(?i)log|flask|blueprint|celery|version|trace", dotted(node)):
            dynamic = dynamic or any(getattr(it, "id", "") in DYNAMIC_ON_TOP for it in [node.func] + node.args)
    for node in (it for it in top if isinstance(it, SCOPES)):
        exports[node.name] = signature(node)
        definitions.append(define(node, lines, node.name in listed if listed else node.name[0] != "_"))
        if isinstance(node, ast.ClassDef):
            definitions += [define(it, lines, False, node) for it in in_scope(node) if isinstance(it, FUNCTIONS)]
    for node in ast.walk(tree):
        declared.update(bound(node))
        if isinstance(node, ast.Global):
            exports.update({name: exports.get(name, "") for name in node.names})
        elif isinstance(node, (ast.Name, ast.Attribute)):
            last = getattr(node, "attr", None) or node.id
            dynamic = dynamic or last in DYNAMIC or (last == "modules" and dotted(node).lstrip("_") in DYNAMIC)
            if isinstance(node.ctx, ast.Store):
                declared.add(last)
        elif isinstance(node, (ast.arg, ast.keyword)) and node.arg:
            declared.add(node.arg)
        elif is_text(node) and re.match(r"\S*$|\s*(?i:create) ", node.value):
            declared.update(re.findall(r"\w+", node.value))
    exports.update({name: exports[name] or name for name in listed if name in exports})
    return {
        "exports": [it for it in exports.items() if it[0] != "*"],
        "open": dynamic,
        "imports": list(imports_in(tree, lines, False)),
        "definitions": definitions,
        "declared": list(declared),
    }

def answer(source):
    try:
        return read(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
`;
