"""Just enough protobuf to write pprof as other tools do, and to look inside ours."""

from collections import defaultdict


def varint(number):
    number &= (1 << 64) - 1
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Encodes (number, value) pairs, where a value is an integer or bytes."""
    return b"".join(
        varint(number << 3) + varint(value) if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value for number, value in fields)


def parse(data):
    """The values of each field of a message, by its number."""
    fields, at = defaultdict(list), 0

    def next_varint():
        nonlocal at
        value = shift = 0
        while True:
            byte, at = data[at], at + 1
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value

    while at < len(data):
        tag, value = next_varint(), next_varint()
        if tag & 7 == 2:
            value, at = data[at:at + value], at + value
        fields[tag >> 3].append(value)
    return fields


def foreign_profile(types, samples, *more):
    """`types` are "name/unit". A sample is (location ids, values, *(label, text or number)).

    Location 1 is main, 2 is `work` with `step` inlined into it, and 3 has only an address.
    """
    strings = {"": 0}

    def string(text):
        return strings.setdefault(text, len(strings))

    def label(key, value):
        return message((1, string(key)), (3, value) if isinstance(value, int) else (2, string(value)))

    def location(number, *functions):
        lines = [(4, message((1, function), (2, 10 * function))) for function in functions]
        return 4, message((1, number), (2, 1), (3, 0x400000 + number), *lines)

    fields = [(1, message(*enumerate(map(string, kind.split("/")), 1))) for kind in types]
    fields += [(2, message(*((1, i) for i in ids), *((2, value) for value in values),
                           *((3, label(*pair)) for pair in labels)))
               for ids, values, *labels in samples]
    fields += [(3, message((1, 1), (2, 0x400000), (3, 0x500000), (4, 0x1000), (5, string("/bin/app"))))]
    fields += [location(1, 1), location(2, 3, 2), location(3)]
    fields += [(5, message((1, number), (2, string(name)), (4, string("app.c"))))
               for number, name in enumerate(["main", "work", "step"], 1)]
    return message(*fields, *more, *((6, text.encode()) for text in strings))
