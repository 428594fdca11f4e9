"""What every executable of the self-contained application runs. Its name picks the command."""

import os
import runpy
import sys
from pathlib import Path


def act_as_python(arguments: list[str]) -> None:
    """Second processes start as `sys.executable [FLAGS] -c CODE`, `-m MODULE` or `-P SCRIPT`."""
    for index, word in enumerate(arguments[:-1]):
        target, *rest = arguments[index + 1 :]
        if word == "-c":
            sys.argv = [word, *rest]
            exec(target, {"__name__": "__main__"})
        elif word == "-m":
            sys.argv = [target, *rest]
            runpy.run_module(target, run_name="__main__", alter_sys=True)
        elif word == "-P" and target.endswith(".py"):
            sys.argv = [target, *rest]
            runpy.run_path(target, run_name="__main__")
        elif arguments[index - 1 : index] == ["-X"] or _is_flag(word):
            continue
        else:
            return
        sys.exit()


def _is_flag(word: str) -> bool:
    return word.startswith("-") and not word.startswith("--")


# With this gone, loky starts its workers as above, and numba ties its cache to the sources, which
# the application carries. It would tie it to the executable, and each would undo the others' work.
del sys.frozen
# The application's own folder may be read-only, or signed.
os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = "UserProvidedCacheLocator,UserWideCacheLocator"
for name in ("stdout", "stderr"):
    if getattr(sys, name) is None:  # as in a windowed program on Windows
        setattr(sys, name, Path(os.devnull).open("w", encoding="utf-8"))  # noqa: SIM115

act_as_python(sys.argv[1:])
if Path(sys.executable).stem.lower() == "bethelab-cli":
    from bethelab.cli.main import main
else:
    from bethelab_gui.main import main
sys.exit(main())
