# PyInstaller's description of the application. build.py runs it, having drawn the icons.
import py_compile
import sys
from importlib.util import cache_from_source, find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

sys.path.insert(0, SPECPATH)
from build import FILE_TYPES, NAME, PACKAGES, ROOT, VERSION, WORK

# Views, subcommands and methods are imported by name, so every module is listed.
modules, data = [], [(ROOT / "LICENSE", ".")]
for package in PACKAGES:
    for path in package.rglob("*.*"):
        inside = path.relative_to(package.parent)
        if path.suffix == ".py":
            modules.append(".".join(inside.with_suffix("").parts).removesuffix(".__init__"))
        elif "__pycache__" not in inside.parts:
            data.append((path, inside.parent))
# numba's cache and the kernels' fingerprints read the engine's sources, so it is carried as plain
# files. Their bytecode goes beside them, since the application never writes to its own folder.
for path in PACKAGES[0].rglob("*.py"):
    inside = Path(cache_from_source(path.relative_to(PACKAGES[0].parent)))
    unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
    py_compile.compile(path, WORK / inside, path.name, doraise=True, invalidation_mode=unchecked)
    data.append((WORK / inside, inside.parent))
for library in ("latex2mathml", "ziamath", "ziafont"):
    data += collect_data_files(library)
    modules += collect_submodules(library)
# This brings each library's licence.
for library in ("bethelab", *filter(find_spec, ("av", "pyganak"))):
    data += copy_metadata(library, recursive=True)

analysis = Analysis(
    [str(ROOT / "installers" / "launcher.py")],
    pathex=[str(package.parent) for package in PACKAGES],
    datas=[(str(source), str(folder)) for source, folder in data],
    hiddenimports=modules + collect_submodules("loky"),
    # What libraries can use if it is there. A cluster needs the same Python on every machine.
    excludes=[
        "IPython", "dask", "distributed", "hypothesis", "matplotlib", "mypy", "pandas", "pytest",
        "setuptools", "tkinter", "yaml", "jinja2", "pygments",
    ],
    module_collection_mode={"bethelab": "py"},
)  # fmt: skip
# A copy of GTK would not suit the user's desktop. Qt has file dialogs of its own.
gtk = "libqgtk3", "libgtk-3", "libgdk"
analysis.binaries = [each for each in analysis.binaries if not Path(each[0]).name.startswith(gtk)]
archive = PYZ(analysis.pure)


def executable(name, *, console):
    icon = {"win32": str(WORK / "icon.ico")}.get(sys.platform)
    return EXE(
        archive, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon
    )


executables = [executable(name, console=True) for name in ("bethelab", "bethelab-cli")]
if sys.platform != "linux":
    executables.insert(0, executable(NAME, console=False))
folder = COLLECT(*executables, analysis.binaries, analysis.datas, name=NAME)

if sys.platform == "darwin":
    BUNDLE(
        folder,
        name=f"{NAME}.app",
        icon=str(WORK / "icon.icns"),
        bundle_identifier="bethelab.BetheLab",
        version=VERSION,
        info_plist={
            "CFBundleExecutable": NAME,
            "LSBackgroundOnly": False,  # which the two console programs would turn on
            "NSHighResolutionCapable": True,
            "NSPrincipalClass": "NSApplication",
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": words,
                    "CFBundleTypeExtensions": [suffix],
                    "CFBundleTypeIconFile": "icon.icns",
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                }
                for suffix, words in FILE_TYPES.items()
            ],
        },
    )
