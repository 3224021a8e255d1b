"""The memory of a small Python, JVM and V8, each in a function named work. See fuzz_runtimes.c."""

import re
import struct
from collections import Counter

from support.product import SOURCE

START, STACK = 0x10000000, 0x10000100
CALL = b"\xe8\0\0\0\0"


class Memory:
    def __init__(self, kind):
        self.image, self.exports = bytearray([kind]) + bytes(0x7ff), b""

    def put(self, address, members):
        """By offset: bytes, or a number of eight bytes."""
        for offset, value in members.items():
            data = value if isinstance(value, bytes) else struct.pack("<q", value)
            at = address - START + offset
            self.image += bytes(max(0, at + len(data) - len(self.image)))
            self.image[at:at + len(data)] = data
        return address

    def add(self, members, alignment=8):
        return self.put(START + len(self.image) + -len(self.image) % alignment, members)

    def export(self, name, members, size=0):
        address = self.add(members)
        self.exports += name.encode() + struct.pack("<xII", address, size)
        return address

    def sampled(self, pc, frame_pointer):
        self.put(START, {8 + 6 * 8: frame_pointer, 8 + 7 * 8: STACK, 8 + 8 * 8: pc, 0x400: self.exports})
        return bytes(self.image)


def python(minor):
    memory = Memory(0)

    def text(value):
        return memory.add({16: len(value), 32: 0b1100100, 48 if minor < 12 else 40: value + b"\0"})

    if minor > 10:
        memory.export("Py_Version", {0: 0x030000f0 | minor << 16})
    memory.export("Py_IsNone", {0: 0})
    code_type = memory.export("PyCode_Type", {168: 0})
    lines = memory.add({16: 4, 32: b"\x04\x01\x04\x01" if minor == 10 else b"\xd8\0\0\xe8"})
    name, file = text(b"work"), text(b"a.py")
    if minor == 10:
        code = memory.add({8: code_type, 40: 7, 104: file, 112: name, 120: lines})
        function_type = memory.add({24: memory.add({0: b"function\0"}), 168: 0})
        function = memory.add({8: function_type, 40: text(b"A.work"), 48: code, 72: 0})
        scope = memory.add({32: memory.add({8: 8, 32: 1, 64: function}), 40: 0})
        frame = memory.add({32: code, 48: scope, 96: 1})
        thread = memory.add({24: frame, 176: memory.add({0: 1}) - 720})
        memory.export("_PyRuntime", {32: memory.add({8: thread})})
    else:
        code = memory.add({8: code_type, 68: 7, 112: file, 128: name, 136: lines})
        frame = memory.add({0: code, 8: memory.add({70: 3}), 56: code + 192, 70: 0})
        thread = memory.add({56: memory.add({0: frame}), 144: 1})
        memory.export("_PyRuntime", {40: memory.add({72: thread})})
    return memory.sampled(START, STACK)


def hotspot():
    """JDK 17's members, each at the next eight bytes of its type. A compiled method was called by the interpreter."""
    memory, at, used = Memory(1), {}, Counter()
    listed = re.findall(r'MEMBER\("(.*?)", "(.*?)", (\w+),\s+(?:ALWAYS|UP_TO_21)\)',
                        (SOURCE / "src/hotspot/hotspot_versions.c").read_text())
    statics = ("major_version", "heaps", "interpreter", "call_stub_return", "counters", "counters_end")
    fixed = {"block_bytes": 16, "nmethod_bytes": 128, "site_bytes": 16, "method_bytes": 48, "pool_bytes": 16,
             "heap_segment_map": 16, "heap_segment_shift": 32, "array_data": 8}
    for kind, _, field in listed:
        family = "CodeBlob" if kind in ("nmethod", "CompiledMethod") else kind
        if field in statics:
            at[field] = memory.add({0: 0})
        elif field in fixed:
            at[field] = fixed[field]
        elif field not in at:
            at[field], used[family] = used[family], used[family] + 8
    strings = {word: memory.add({0: word.encode() + b"\0"}) for entry in listed for word in entry[:2]}
    for table, has_members in (("Struct", True), ("Type", False)):
        entries = b"".join(struct.pack("<3Q", strings[kind], strings[member], at[field])
                           for kind, member, field in listed if bool(member) == has_members)
        for name, value in {"s": memory.add({0: entries + bytes(24)}), "EntryArrayStride": 24, "EntryTypeNameOffset": 0,
                            "EntryFieldNameOffset": 8, "EntryOffsetOffset": 16, "EntrySizeOffset": 16,
                            "EntryAddressOffset": 16}.items():
            memory.export(f"gHotSpotVM{table}{name}", {0: value})

    def members(**values):
        return {at[field]: value for field, value in values.items()}

    def symbol(value):
        return memory.add(members(symbol_length=len(value), symbol_text=value))

    pool = memory.add(members(pool_holder=memory.add(members(class_name=symbol(b"a/A"))), pool_source_file=1)
                      | {16: symbol(b"work"), 24: symbol(b"A.java")})
    part = memory.add(members(method_pool=pool, method_flags=1, method_code_bytes=4) | {52: b"\x07\x11\0"})
    method = memory.add(members(method_constant_part=part))
    names = [memory.add({0: name}) for name in (b"nmethod\0", b"Interpreter\0")]
    scopes = memory.add({0: b"\0\0\1\1\1\1\3"})
    heap = memory.add({0: 1, 256: 1, 511: b"\0"}, alignment=256)
    compiled, interpreter = heap + 16, heap + 256 + 16
    memory.put(compiled, members(
        blob_name=names[0], blob_bytes=240, blob_frame_words=2, blob_code=compiled + 160, nmethod_method=method,
        nmethod_scopes=scopes, nmethod_metadata=128, nmethod_sites=136, nmethod_sites_end=152)
        | {128: method, 136: 16, 144: 4, 160: b"\x90" * 8 + CALL})
    memory.put(interpreter, members(blob_name=names[1], blob_bytes=240, blob_code=interpreter + 160))
    heaps = memory.add({0: memory.add({0: heap, 8: heap + 512, 16: memory.add({0: 0}), 32: 8})})
    memory.put(0, members(major_version=17, heaps=memory.add({0: 1, 8: heaps}), call_stub_return=1))
    frame = memory.put(STACK + 128, {-24: method, -8: STACK + 160})
    memory.put(STACK, {0: frame, 8: interpreter + 170})
    return memory.sampled(compiled + 164, frame)


def v8():
    """Node 22's layout. Optimised code was called by bytecode."""
    memory = Memory(2)
    types = {"BytecodeArray__BYTECODE_ARRAY": 200, "Code__CODE": 201, "InstructionStream__INSTRUCTION_STREAM": 202,
             "SharedFunctionInfo__SHARED_FUNCTION_INFO": 203, "ScopeInfo__SCOPE_INFO": 204, "Script__SCRIPT": 205}
    numbers = {f"v8dbg_type_{name}_TYPE": number for name, number in types.items()} | {
        "_ZN2v88internal7Version6major_E": 12, "_ZN2v88internal7Version6minor_E": 4,
        "v8dbg_CodeKindBaseline": 10, "v8dbg_TaggedSize": 8}
    for name, number in numbers.items():
        memory.export(name, {0: number})
    memory.export("_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE", {0: b"\1" * 12}, size=12)

    def new(kind, members, alignment=8):
        return memory.add({0: memory.add({12: kind}) + 1} | members, alignment) + 1

    def run(value):
        return new(8, {8: len(value) << 32, 16: value})

    script = new(205, {8: run(b"one\ntwo\nthree"), 16: run(b"file:///a%20b.js"), 64: 0})
    scope = new(204, {8: 2 << 32, 32: run(b"work"), 56: 5 << 32})
    positions = run(b"\x02\x0c\x04\x08")
    bytecode = new(200, {8: 4 << 32, 24: positions, 64: b"\2\2\2\2"})
    shared = new(203, {8: bytecode, 16: scope, 32: script})
    data = new(210, {32: new(210, {16: shared}), 64: shared, 72: run(struct.pack("<2Q", 4, 0))})
    stream = new(202, {32: b"\x55\x48\x89\xe5" + CALL * 12}, alignment=32)
    memory.put(stream - 1, {8: new(201, {8: data, 16: positions, 32: stream, 48: 12, 52: 64})})
    inner, outer = STACK + 64, STACK + 192
    memory.put(inner, {0: outer, 8: START + 0x400})
    memory.put(outer, {8: START + 0x400, -8: 1, -16: new(211, {32: shared}), -32: bytecode, -40: 64 << 32})
    return memory.sampled(stream + 50, inner)


def seeds():
    return [python(10), python(12), hotspot(), v8()]
