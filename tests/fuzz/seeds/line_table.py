"""Line tables of DWARF 3 and 5. Those of an object file start at 0, as dropped code does."""

from support.objects import sections
from support.workloads import build


def seeds():
    images = [build("plugin.c", "-c", version).read_bytes() for version in ("-gdwarf-3", "-gdwarf-5")]
    return [image[offset:offset + size] for image in images for _, offset, size in [sections(image)[".debug_line"]]]
