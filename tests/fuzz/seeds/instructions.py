"""Hand-written functions of both instruction sets."""

from support.objects import sections
from support.workloads import build


def seeds():
    images = [build("bare.S", "-c", compiler=name).read_bytes() for name in ("gcc", "aarch64-linux-gnu-gcc")]
    return [image[offset:offset + size] for image in images for _, offset, size in [sections(image)[".text"]]]
