"""Prints a crate's public API, a line for each thing, from the JSON that rustdoc writes.

Moving code between private modules changes no line. A type of a crate in `PRIVATE` is an error.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

Json = Any

FORMAT = 57
# Hosts choose the version of these, so a type of theirs would make our API differ from host to host.
PRIVATE = {"rusqlite", "libsqlite3_sys"}
STANDARD = {"alloc", "core", "std"}
# In these modules of the standard library, a name alone would mislead.
QUALIFIED = {"error", "fmt", "io", "time"}
# Stands before a type of ours that no path leads to.
UNNAMED = "{unnamed}::"
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}


def variant(value: Json) -> tuple[str, Json]:
    """The name and the contents of a Rust enum's value."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def listed(parts: Iterable[str], before: str = "", after: str = "", between: str = ", ") -> str:
    """Joins the parts, and gives nothing if there are none."""
    text = between.join(parts)
    return text and before + text + after


def marks(item: Json) -> str:
    """The attributes that matter to a caller."""
    found = {
        "non_exhaustive": "non_exhaustive" in item["attrs"],
        "doc(hidden)": {"other": "#[doc(hidden)]"} in item["attrs"],
        "deprecated": item["deprecation"] is not None,
    }
    return "".join(f" #[{name}]" for name, is_there in found.items() if is_there)


class Crate:
    def __init__(self, document: Json) -> None:
        self.index: dict[int, Json] = {int(id): item for id, item in document["index"].items()}
        self.homes: dict[int, Json] = {int(id): home for id, home in document["paths"].items()}
        self.exports = sorted(self.walk(self.index[document["root"]], ""), key=lambda it: it[0])
        longest_first = sorted(self.exports, key=lambda export: -export[0].count("::"))
        self.names = {item["id"]: name for name, item in longest_first}

    def walk(self, module: Json, prefix: str) -> Iterator[tuple[str, Json]]:
        """Each path by which an item can be named."""
        for item in map(self.index.__getitem__, module["inner"]["module"]["items"]):
            name, use = item["name"], item["inner"].get("use")
            if use:
                name = "*" + use["name"] if use["is_glob"] else use["name"]
                target = self.index.get(use["id"])
                if target and use["is_glob"] and "module" in target["inner"]:
                    yield from self.walk(target, prefix)
                    continue
                if target and target["crate_id"] == 0 and not use["is_glob"]:
                    item = {**target, "attrs": target["attrs"] + item["attrs"]}
            yield prefix + name, item
            if "module" in item["inner"]:
                yield from self.walk(item, f"{prefix}{name}::")

    def name(self, id: int, written: str) -> str:
        if id in self.names:
            return self.names[id]
        home = self.homes.get(id)
        if home is None or home["crate_id"] == 0:
            return UNNAMED + written.split("::")[-1]
        crate, *rest = path = home["path"]
        if crate in PRIVATE:
            sys.exit(f"{'::'.join(path)} must not be in a public signature")
        if crate in STANDARD:
            return f"{rest[0]}::{rest[-1]}" if rest[0] in QUALIFIED else str(rest[-1])
        return "::".join([crate, *rest[-1:]])

    def path(self, path: Json) -> str:
        return self.name(path["id"], path["path"]) + self.arguments(path["args"])

    def arguments(self, arguments: Json) -> str:
        match arguments and variant(arguments):
            case "angle_bracketed", it:
                parts = [*map(self.term, it["args"]), *map(self.constraint, it["constraints"])]
                return listed(parts, "<", ">")
            case "parenthesized", it:
                return f"({listed(map(self.type, it['inputs']))}){self.output(it)}"
        return ""

    def constraint(self, constraint: Json) -> str:
        kind, it = variant(constraint["binding"])
        rest = f" = {self.term(it)}" if kind == "equality" else self.bounds(it, ": ")
        return f"{constraint['name']}{rest}"

    def term(self, term: Json) -> str:
        kind, it = variant(term)
        return self.type(it) if kind == "type" else str(it if kind == "lifetime" else it["expr"])

    def input(self, name: str, type: Json) -> str:
        """Callers never see a parameter's name, so only `self` is listed."""
        text = self.type(type)
        if name != "self":
            return text
        return text.replace("Self", "self") if text.endswith("Self") else f"self: {text}"

    def output(self, signature: Json) -> str:
        return f" -> {self.type(signature['output'])}" if signature["output"] else ""

    def type(self, type: Json) -> str:
        match variant(type):
            case "resolved_path", it:
                return self.path(it)
            case "generic" | "primitive", it:
                return str(it)
            case "tuple", it:
                return f"({listed(map(self.type, it))}{',' * (len(it) == 1)})"
            case "slice", it:
                return f"[{self.type(it)}]"
            case "array", it:
                return f"[{self.type(it['type'])}; {it['len']}]"
            case "borrowed_ref", it:
                lifetime = f"{it['lifetime']} " if it["lifetime"] else ""
                return f"&{lifetime}{'mut ' * it['is_mutable']}{self.type(it['type'])}"
            case "impl_trait", it:
                return self.bounds(it, "impl ")
            case "dyn_trait", it:
                parts = [*map(self.trait, it["traits"]), *filter(None, [it["lifetime"]])]
                return listed(parts, "dyn ", between=" + ")
            case "function_pointer", it:
                inputs = listed(self.type(input) for _, input in it["sig"]["inputs"])
                return f"{self.binder(it)}fn({inputs}){self.output(it['sig'])}"
            case "qualified_path", it:
                owner = self.type(it["self_type"])
                if it["trait"] and it["trait"]["path"]:
                    owner = f"<{owner} as {self.path(it['trait'])}>"
                return f"{owner}::{it['name']}{self.arguments(it['args'])}"
        raise ValueError(f"cannot list the type {type}")

    def binder(self, owner: Json) -> str:
        return listed(map(self.parameter, owner["generic_params"]), "for<", "> ")

    def trait(self, bound: Json) -> str:
        maybe = "?" if bound.get("modifier") == "maybe" else ""
        return self.binder(bound) + maybe + self.path(bound["trait"])

    def bound(self, bound: Json) -> str:
        match variant(bound):
            case "trait_bound", it:
                return self.trait(it)
            case "use", it:
                return f"use<{listed(variant(captured)[1] for captured in it)}>"
            case _, lifetime:
                return str(lifetime)

    def bounds(self, bounds: Json, before: str) -> str:
        return listed(map(self.bound, bounds), before, between=" + ")

    def parameter(self, parameter: Json) -> str:
        name = parameter["name"]
        match variant(parameter["kind"]):
            case "lifetime", it:
                return f"{name}{listed(it['outlives'], ': ', between=' + ')}"
            case "type", it:
                default = f" = {self.type(it['default'])}" if it["default"] else ""
                return f"{name}{self.bounds(it['bounds'], ': ')}{default}"
            case _, it:
                return f"const {name}: {self.type(it['type'])}"

    def predicate(self, predicate: Json) -> str:
        kind, it = variant(predicate)
        if kind == "lifetime_predicate":
            return f"{it['lifetime']}: {' + '.join(it['outlives'])}"
        return self.binder(it) + self.type(it["type"]) + self.bounds(it["bounds"], ": ")

    def generics(self, owner: Json) -> tuple[str, str]:
        """The parameters and the `where` clause."""
        generics = owner.get("generics", {"params": [], "where_predicates": []})
        written = (
            parameter
            for parameter in generics["params"]
            if not parameter["kind"].get("type", {}).get("is_synthetic")
        )
        return (
            listed(map(self.parameter, written), "<", ">"),
            listed(map(self.predicate, generics["where_predicates"]), " where "),
        )

    def fields(self, shape: Json) -> str:
        """What follows the name of a struct or a variant. `..` and `_` stand for private fields."""
        match variant(shape):
            case "tuple", ids:
                fields = (id is not None and self.index[id]["inner"]["struct_field"] for id in ids)
                return f"({listed(self.type(field) if field else '_' for field in fields)})"
            case _, {"has_stripped_fields": has_private}:
                return " { .. }" if has_private else " {}"
        return ""

    def item(self, name: str, item: Json, of_trait: bool = False) -> Iterator[str]:
        """The lines of an item, and of its fields, variants or trait items."""
        kind, it = variant(item["inner"])
        parameters, where = self.generics({} if kind in ("macro", "struct_field") else it)
        members: list[int] = []
        match kind:
            case "module" | "macro":
                line = f"{kind} {name}"
            case "use":
                line = f"use {name} = {self.name(it['id'], it['source'])}"
            case "struct" | "variant":
                line = f"{kind} {name}{parameters}{self.fields(it['kind'])}"
                shape, fields = variant(it["kind"])
                members = fields["fields"] if fields and shape != "tuple" else []
            case "struct_field":
                line = f"field {name}: {self.type(it)}"
            case "enum":
                line, members = f"enum {name}{parameters}", it["variants"]
            case "trait":
                line = f"trait {name}{parameters}{self.bounds(it['bounds'], ': ')}"
                where += " #[dyn]" * it["is_dyn_compatible"]
                members = it["items"]
            case "function":
                words = (word for word in ("const", "async") if it["header"][f"is_{word}"])
                inputs = listed(self.input(*input) for input in it["sig"]["inputs"])
                line = f"{listed(words, after=' ')}fn {name}{parameters}({inputs})"
                line += self.output(it["sig"])
                where += " { .. }" * (of_trait and it["has_body"])
            case "constant" | "assoc_const" | "static":
                line = (
                    f"{'static' if kind == 'static' else 'const'} {name}: {self.type(it['type'])}"
                )
            case "type_alias" | "assoc_type":
                line = f"type {name}{parameters}{self.bounds(it.get('bounds', []), ': ')}"
                line += f" = {self.type(it['type'])}" if it["type"] else ""
            case _:
                raise ValueError(f"cannot list the {kind} {name}")
        yield line + where + marks(item)
        for member in map(self.index.__getitem__, members):
            yield from self.item(f"{name}::{member['name']}", member, kind == "trait")

    def impls(self) -> dict[int | None, list[str]]:
        """The methods and traits of each of our types. Those of other types are under `None`."""
        lines: dict[int | None, list[str]] = defaultdict(list)
        plain: dict[int | None, list[str]] = defaultdict(list)
        for item in self.index.values():
            it = item["inner"].get("impl")
            if not it or item["crate_id"] != 0 or it["blanket_impl"] or it["is_negative"]:
                continue
            id = it["for"].get("resolved_path", {}).get("id")
            id = id if id in self.names else None
            owner, (parameters, where) = self.type(it["for"]), self.generics(it)
            members = [self.index[member] for member in it["items"]]
            if it["trait"] is None:
                bounds = f" in impl{parameters}{where}" if ":" in parameters or where else ""
                for member in members:
                    [line] = self.item(f"{owner}::{member['name']}", member)
                    lines[id].append(line + bounds)
                continue
            trait = self.path(it["trait"]).removesuffix("<'de>")
            types = (member for member in members if "assoc_type" in member["inner"])
            body = listed((next(self.item(type["name"], type)) for type in types), " { ", " }")
            rest = where + body + marks(item)
            if trait in UNSTABLE_TRAITS or UNNAMED in trait + owner:
                continue
            if id is not None and not rest and ":" not in parameters and "<" not in trait:
                plain[id].append(trait)
            else:
                lines[id].append(f"impl{parameters} {trait} for {owner}{rest}")
        for id, traits in plain.items():
            lines[id].append(f"impl {', '.join(sorted(traits))} for {self.name(id or 0, '')}")
        return lines

    def lines(self) -> Iterator[str]:
        impls = self.impls()
        for name, item in self.exports:
            if self.names[item["id"]] != name:
                yield f"use {name} = {self.names[item['id']]}"
                continue
            first, *members = self.item(name, item)
            yield first
            yield from (f"    {line}" for line in members + sorted(impls[item["id"]]))
        yield from sorted(impls[None])


def main() -> None:
    document = json.loads(Path(sys.argv[1]).read_text())
    if document["format_version"] != FORMAT:
        sys.exit(
            f"this reads rustdoc's format {FORMAT} (Rust 1.95), not {document['format_version']}"
        )
    print("\n".join(Crate(document).lines()))


if __name__ == "__main__":
    main()
