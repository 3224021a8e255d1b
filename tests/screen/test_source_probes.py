"""The line browser on a live process: finding functions, and setting probes by key."""

import re
import shutil

from support.browser import WIDE, go_to, open_function, row_with, shares
