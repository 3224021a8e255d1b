"""A running Python on the screen: its functions, their source, and the key that chooses the frames."""

from support.runtimes import FOREVER, started
from support.terminal import tui_top


def test_functions_their_source_and_the_choice_of_frames(python):
    with started(*python, "busy", FOREVER) as process, tui_top("-p", process.pid, size=(120, 50)) as screen:
        screen.wait_for("j heavy", "j Shape.light")
        screen.press("J")
        screen.wait_for("with runtimes' machinery", "_PyEval_EvalFrameDefault")
        screen.press("J")
        screen.wait_for("only native frames", "_PyEval_EvalFrameDefault")
        screen.wait_until_gone("j heavy")
        screen.press("J", "/")
        screen.type("heavy")
        screen.press("Enter")
        screen.wait_for_selected("j heavy")
        screen.press("a")
        screen.wait_for_match(r"\d\d\.\d% .* total \+= i \* i % 7  # the hot line")
        screen.quit()
