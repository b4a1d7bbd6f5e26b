"""Syntax trees of Python, JavaScript and TypeScript."""

from functools import cache

from tree_sitter import Language, Node, Parser


def syntax_tree(path: str, source: bytes) -> Node | None:
    """Return the root of the file's tree, or None for a file in another language."""
    grammar = _grammar(path)
    return _parser(grammar).parse(source).root_node if grammar else None


def text_of(node: Node) -> str:
    return (node.text or b"").decode(errors="surrogateescape")


def _grammar(path: str) -> str | None:
    if path.endswith(".py"):
        return "python"
    if path.endswith((".ts", ".mts", ".cts")):
        return None if ".d." in path else "typescript"
    return "tsx" if path.endswith((".js", ".jsx", ".mjs", ".cjs", ".tsx")) else None


@cache
def _parser(grammar: str) -> Parser:
    if grammar == "python":
        import tree_sitter_python

        return Parser(Language(tree_sitter_python.language()))
    import tree_sitter_typescript as typescript

    return Parser(Language(typescript.language_tsx() if grammar == "tsx" else typescript.language_typescript()))
