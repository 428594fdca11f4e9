"""XMLBIF 0.3: `<VARIABLE>` and `<DEFINITION>` elements; parents in order, child fastest."""

from bethelab.formats.bif import position_in
from bethelab.formats.format import Format, Reading
from bethelab.formats.parsing.network import Conditional, Node, network_of, not_discrete
from bethelab.formats.parsing.xml_tree import Element, parsed
from bethelab.progress import Progress


def read(data: bytes, progress: Progress) -> Reading:
    root = parsed(data, "bif", progress)
    network = root.one("network")
    if network.all("probability") and root.attributes.get("version") != "0.3":
        raise root.error("only version 0.3 of XMLBIF can be read")
    nodes = [_variable(element) for element in network.all("variable")]
    definitions = network.all("definition", "probability")
    return network_of(nodes, [_definition(element, progress) for element in definitions], progress)


def _variable(element: Element) -> Node:
    name, kind = element.one("name").text, element.attributes.get("type", "nature").lower()
    if kind not in ("nature", "chance", "discrete"):
        raise not_discrete(name, kind, element.line)
    states = [outcome.text for outcome in element.all("outcome", "value")]
    positions = (position_in(each.text) for each in element.all("property"))
    return Node(name, states, element.line, position=next(filter(None, positions), None))


def _definition(element: Element, progress: Progress) -> Conditional:
    parents, table = [given.text for given in element.all("given")], element.one("table")
    return Conditional(
        element.one("for").text, parents, element.line, lambda _: table.numbers(progress)
    )


FORMAT = Format(
    "XMLBIF", (".xmlbif", ".bifxml", ".xbif", ".xml"), read, opening=r"(?=<)[\s\S]*?<bif[\s>]"
)
