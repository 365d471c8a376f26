"""Random control-flow graphs, as Kernel assembly, with a direct walk of each graph as the answer.

A graph is a row of phases. Within a phase invocations branch on their own data, to any block of it, so loops may be
irreducible and have many exits. A phase is left for a barrier block, or by returning, on a choice that depends only
on the count of barriers passed. So every invocation meets the same barriers in the same order, by different roads.
A barrier block leads into any blocks of one phase, earlier or later.

OpenCL also requires that invocations meet a barrier in the same iteration of each loop around it. A graph that breaks
this in a loop with one head and one back edge is drawn again. Other loops have no one count of iterations, and stay.
"""

import random
import re
from collections import Counter
from dataclasses import dataclass, field

INVOCATIONS = 64  # lavapipe runs eight in lockstep, which would hide a misplaced barrier
FUEL = 14  # free choices between two barriers; after them, each block takes its first target, which leads onward
ROUNDS = 6  # the same for choices of barrier
MULTIPLIER = 0x9E3779B1
MASK = 0xFFFFFFFF


@dataclass(eq=False, repr=False)
class Block:
    number: int
    kind: str  # entry, plain, barrier, exit (which chooses uniformly) or return
    salt: int
    swaps: bool  # only exchanges the two values, so that its phis read each other
    targets: list["Block"] = field(default_factory=list)
    reads: "Block | None" = None  # a dominator, whose value it uses with no phi in between


@dataclass
class State:
    x: int
    y: int
    fuel: int = FUEL
    rounds: int = 0
    latest: dict[Block, int] = field(default_factory=dict)
    visits: Counter[Block] = field(default_factory=Counter)


def reachable(entry: Block) -> list[Block]:
    """In depth-first preorder, which puts each block after its dominators."""
    seen: dict[Block, None] = {}
    stack = [entry]
    while stack:
        if (block := stack.pop()) not in seen:
            seen[block] = None
            stack += block.targets
    return list(seen)


def predecessors(blocks: list[Block]) -> dict[Block, list[Block]]:
    return {block: [other for other in blocks if block in other.targets] for block in blocks}


def strict_dominators(blocks: list[Block]) -> dict[Block, set[Block]]:
    parents = predecessors(blocks)
    found = {block: set(blocks) for block in blocks} | {blocks[0]: set()}
    previous = None
    while previous != found:
        previous = dict(found)
        for block in blocks[1:]:
            found[block] = set.intersection(*(found[parent] | {parent} for parent in parents[block]))
    return found


class Generator:
    def __init__(self, seed: int):
        self.random = random.Random(seed)
        self.count = 0

    def block(self, kind: str) -> Block:
        self.count += 1
        return Block(self.count, kind, self.random.getrandbits(16), kind == "plain" and self.random.random() < 0.2)

    def phase(self, size: int, barriers: list[Block]) -> list[Block]:
        """Returns the blocks that the phase may be entered at. With no barriers to go to, it returns."""
        plain = [self.block("plain") for _ in range(size)]
        exits = [self.block("exit" if barriers else "return") for _ in range(self.random.randint(1, 3))]
        for block in exits:
            block.targets = barriers
        everything = plain + exits
        backward = self.random.choice([0, 0.2, 0.6])
        for index, block in enumerate(plain):
            block.targets = [self.random.choice(everything[index + 1 : index + 4])]
            for _ in range(self.random.choice([0, 1, 1, 1, 2, 3])):
                pool = everything if self.random.random() < backward else everything[index + 1 :]
                block.targets.append(self.random.choice(pool))
        return everything

    def enter(self, block: Block, phase: list[Block]) -> None:
        block.targets = [phase[0], *self.random.choices(phase, k=self.random.choice([0, 0, 1, 2]))]

    def graph(self) -> list[Block]:
        count = self.random.choice([1, 2, 2, 3, 3, 4, 5])
        doors = [[self.block("barrier") for _ in range(self.random.randint(1, 2))] for _ in range(count)]
        entry = self.block("entry")
        for index in range(count):
            onward = [self.random.choice(doors[index + 1])] if index + 1 < count else []
            others = [self.random.choice(self.random.choice(doors)) for _ in range(self.random.randint(0, 2))]
            phase = self.phase(self.random.randint(1, 64 // count), onward and onward + others)
            for block in doors[index] + [entry] * (index == 0):
                self.enter(block, phase)
        blocks = reachable(entry)
        dominators = strict_dominators(blocks)
        for block in blocks[1:]:
            block.reads = self.random.choice([other for other in blocks if other in dominators[block]])
        return blocks


def compute(block: Block, state: State) -> None:
    if block.swaps:
        state.x, state.y = state.y, state.x
    else:
        earlier = state.latest[block.reads] if block.reads else 0
        state.x, state.y = ((state.x ^ earlier) * MULTIPLIER + state.y + block.salt) & MASK, state.x
    state.latest[block] = state.x
    state.visits[block] += 1
    state.fuel -= 1


def choose(block: Block, state: State) -> Block:
    if block.kind == "exit":
        choice = (state.rounds * MULTIPLIER & MASK) >> 9 if state.rounds < ROUNDS else 0
    else:
        choice = state.x >> 9 if state.fuel > 0 else 0
    return block.targets[choice % len(block.targets)]


def walk_to_barrier(block: Block, state: State) -> Block:
    while block.kind not in ("barrier", "return"):
        compute(block, state)
        block = choose(block, state)
    compute(block, state)
    return block


def heads_of_barrier_loops(blocks: list[Block]) -> list[Block]:
    """Of loops with one back edge."""
    parents, dominators = predecessors(blocks), strict_dominators(blocks)
    heads = []
    for head in blocks:
        latches = [parent for parent in parents[head] if parent is head or head in dominators[parent]]
        body, work = {head}, list(latches)
        while work:
            if (block := work.pop()) not in body:
                body.add(block)
                work += parents[block]
        if len(latches) == 1 and any(block.kind == "barrier" for block in body):
            heads.append(head)
    return heads


def walk(blocks: list[Block]) -> list[int] | None:
    """What each invocation returns, or None if OpenCL leaves that undefined."""
    heads = heads_of_barrier_loops(blocks)
    states = [State(index, 1) for index in range(INVOCATIONS)]
    places = [blocks[0]] * INVOCATIONS
    while True:
        places = [walk_to_barrier(block, state) for block, state in zip(places, states, strict=True)]
        if all(block.kind == "return" for block in places):
            return [state.x for state in states]
        (barrier,) = set(places)
        if any(state.visits[head] != states[0].visits[head] for state in states for head in heads):
            return None
        shared = [state.x for state in states]
        for index, state in enumerate(states):
            state.x = (state.x + shared[(index + barrier.salt) % INVOCATIONS]) & MASK
            state.fuel, state.rounds = FUEL, state.rounds + 1
        places = [choose(barrier, state) for state in states]


def generate(seed: int) -> tuple[list[Block], list[int]]:
    """A graph, and its answer."""
    generator = Generator(seed)
    while True:
        if answer := walk(blocks := generator.graph()):
            return blocks, answer


PROLOGUE = """
OpCapability Addresses
OpCapability Kernel
OpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main "k" %local_id %shared
OpDecorate %local_id BuiltIn LocalInvocationId
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
{constants}
%uint3 = OpTypeVector %uint 3
%row = OpTypeArray %uint %64u
%input_uint3 = OpTypePointer Input %uint3
%local_row = OpTypePointer Workgroup %row
%local_uint = OpTypePointer Workgroup %uint
%global_uint = OpTypePointer CrossWorkgroup %uint
%signature = OpTypeFunction %void %global_uint
%local_id = OpVariable %input_uint3 Input
%shared = OpVariable %local_row Workgroup
%main = OpFunction %void None %signature
%out = OpFunctionParameter %global_uint
"""
BARRIER = "OpControlBarrier %2u %2u %272u"


class Writer:
    """Block N defines %xN, %yN, %fuelN and %roundsN on entry. A constant is written %5u."""

    def __init__(self, blocks: list[Block]):
        self.lines: list[str] = []
        self.parents = predecessors(blocks)

    @staticmethod
    def result(block: Block, name: str) -> str:
        """The id that holds `name` at the end of `block`."""
        n = block.number
        if name == "x":
            return f"%mixed{n}" if block.kind == "barrier" else Writer.own_value(block)
        if name == "y":
            return f"%x{n}"
        if block.kind == "barrier":
            return f"%{FUEL}u" if name == "fuel" else f"%next_round{n}"
        return f"%left{n}" if name == "fuel" else f"%rounds{n}"

    @staticmethod
    def own_value(block: Block) -> str:
        return f"%y{block.number}" if block.swaps else f"%value{block.number}"

    def op(self, opcode: str, *operands: str, name: str = "", kind: str = "%uint") -> str:
        name = name or f"%t{len(self.lines)}"
        self.lines.append(f"{name} = Op{opcode} {kind} {' '.join(operands)}")
        return name

    def incoming(self, block: Block) -> None:
        start = {"x": "%id", "y": "%1u", "fuel": f"%{FUEL}u", "rounds": "%0u"}
        if block.kind == "entry":
            self.op("CompositeExtract", self.op("Load", "%local_id", kind="%uint3"), "0", name="%id")
        for name, first in start.items():
            edges = [f"{self.result(parent, name)} %block{parent.number}" for parent in self.parents[block]]
            self.op("Phi" if edges else "CopyObject", *(edges or [first]), name=f"%{name}{block.number}")

    def compute(self, block: Block) -> None:
        n = block.number
        if not block.swaps:
            value = self.op("BitwiseXor", f"%x{n}", self.own_value(block.reads) if block.reads else "%0u")
            value = self.op("IAdd", self.op("IMul", value, f"%{MULTIPLIER}u"), f"%y{n}")
            self.op("IAdd", value, f"%{block.salt}u", name=f"%value{n}")
        self.op("ISub", f"%fuel{n}", "%1u", name=f"%left{n}")

    def exchange(self, block: Block) -> None:
        n = block.number
        mine = self.op("InBoundsAccessChain", "%shared", "%id", kind="%local_uint")
        self.lines += [f"OpStore {mine} %value{n}", BARRIER]
        index = self.op("UMod", self.op("IAdd", "%id", f"%{block.salt}u"), f"%{INVOCATIONS}u")
        theirs = self.op("Load", self.op("InBoundsAccessChain", "%shared", index, kind="%local_uint"))
        self.op("IAdd", f"%value{n}", theirs, name=f"%mixed{n}")
        self.op("IAdd", f"%rounds{n}", "%1u", name=f"%next_round{n}")
        self.lines.append(BARRIER)

    def choice(self, block: Block) -> str:
        if block.kind == "exit":
            source = self.op("IMul", f"%rounds{block.number}", f"%{MULTIPLIER}u")
            is_free = self.op("ULessThan", f"%rounds{block.number}", f"%{ROUNDS}u", kind="%bool")
        else:
            source = self.result(block, "x")
            is_free = self.op("SGreaterThan", self.result(block, "fuel"), "%0u", kind="%bool")
        choice = self.op("Select", is_free, self.op("ShiftRightLogical", source, "%9u"), "%0u")
        return self.op("UMod", choice, f"%{len(block.targets)}u")

    def terminator(self, block: Block) -> str:
        labels = [f"%block{target.number}" for target in block.targets]
        if not labels:
            slot = self.op("InBoundsPtrAccessChain", "%out", "%id", kind="%global_uint")
            return f"OpStore {slot} {self.result(block, 'x')}\nOpReturn"
        if len(labels) == 1:
            return f"OpBranch {labels[0]}"
        choice = self.choice(block)
        if len(labels) == 2:
            return f"OpBranchConditional {self.op('IEqual', choice, '%0u', kind='%bool')} {' '.join(labels)}"
        cases = [f"{value} {label}" for value, label in enumerate(labels)]
        if block.salt % 2:
            return f"OpSwitch {choice} {labels[0]} {' '.join(cases[1:])}"
        return (
            f"OpSwitch {choice} %never{block.number} {' '.join(cases)}\n%never{block.number} = OpLabel\nOpUnreachable"
        )

    def block(self, block: Block) -> None:
        self.lines.append(f"%block{block.number} = OpLabel")
        self.incoming(block)
        self.compute(block)
        if block.kind == "barrier":
            self.exchange(block)
        self.lines.append(self.terminator(block))


def assembly(blocks: list[Block]) -> str:
    writer = Writer(blocks)
    for block in blocks:
        writer.block(block)
    body = "\n".join(writer.lines)
    values = sorted({INVOCATIONS, *map(int, re.findall(r"%(\d+)u\b", body))})
    constants = "\n".join(f"%{value}u = OpConstant %uint {value}" for value in values)
    return f"{PROLOGUE.format(constants=constants)}{body}\nOpFunctionEnd\n"
