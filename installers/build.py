"""Builds the self-contained application for this system, and its installer, in dist/.

python installers/build.py                  both
python installers/build.py folder           the application alone
python installers/build.py installer win32  the installer of one that is built, for that system
"""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from bethelab import __version__ as VERSION

NAME = "Bethe Lab"
FILE_TYPES = {"bethe": "Bethe Lab model", "lesson": "Bethe Lab lesson"}
ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ROOT / "engine" / "bethelab", ROOT / "gui" / "bethelab_gui"
WORK = ROOT / "build" / sys.platform

_HERE, _DIST, _ICON = ROOT / "installers", ROOT / "dist", PACKAGES[1] / "icon.svg"
_SUMMARY = "See and trust belief propagation"
# What PyInstaller leaves to the system, since it must match the drivers and the desktop.
_DEBIAN_NEEDS = "libegl1, libgl1, libxcb1, libwayland-client0, libwayland-cursor0, libwayland-egl1"


def build_folder() -> None:
    _draw_icons()
    places = "--distpath", _DIST / sys.platform, "--workpath", WORK
    _run(sys.executable, "-m", "PyInstaller", "--noconfirm", *places, _HERE / "bethelab.spec")


def _draw_icons() -> None:
    from PIL import Image
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    WORK.mkdir(parents=True, exist_ok=True)
    reader = QImageReader(str(_ICON))
    reader.setScaledSize(QSize(1024, 1024))
    reader.read().save(str(WORK / "icon.png"))
    with Image.open(WORK / "icon.png") as image:
        for suffix in ("ico", "icns"):
            image.save(WORK / f"icon.{suffix}")


def debian_package() -> Path:
    root = _emptied(WORK / "package")
    shutil.copytree(_DIST / "linux" / NAME, root / "opt/bethelab", symlinks=True)
    (root / "usr/bin").mkdir(parents=True)
    for command in ("bethelab", "bethelab-cli"):
        (root / "usr/bin" / command).symlink_to(f"/opt/bethelab/{command}")
    machine = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    kinds = {f"application/x-bethelab-{suffix}": suffix for suffix in FILE_TYPES}
    described = "".join(
        f'<mime-type type="{kind}"><comment>{FILE_TYPES[suffix]}</comment><icon name="bethelab"/>'
        f'<sub-class-of type="text/plain"/><glob pattern="*.{suffix}"/></mime-type>\n'
        for kind, suffix in kinds.items()
    )
    files = {
        "DEBIAN/control": (
            f"Package: bethelab\nVersion: {VERSION}\nArchitecture: {machine}\nMaintainer: {NAME}\n"
            f"Depends: libc6 (>= {platform.libc_ver()[1]}), {_DEBIAN_NEEDS}, fontconfig-config\n"
            f"Section: science\nDescription: {_SUMMARY}\n"
        ),
        "usr/share/applications/bethelab.desktop": (
            f"[Desktop Entry]\nType=Application\nName={NAME}\nComment={_SUMMARY}\n"
            f"Exec=bethelab %f\nIcon=bethelab\nStartupWMClass={NAME}\n"
            f"Categories=Education;Math;\nMimeType={';'.join(kinds)};\n"
        ),
        "usr/share/mime/packages/bethelab.xml": (
            '<?xml version="1.0"?>\n'
            '<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">\n'
            f"{described}</mime-info>\n"
        ),
        "usr/share/icons/hicolor/scalable/apps/bethelab.svg": _ICON.read_text("utf-8"),
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    package = _DIST / f"bethelab-{VERSION}-{machine}.deb"
    _run("dpkg-deb", "--root-owner-group", "-Zxz", "-z1", "--build", root, package)
    return package


def windows_setup() -> Path:
    setup = _DIST / f"bethelab-{VERSION}-setup.exe"
    values = {
        "VERSION": VERSION,
        "FOLDER": _DIST / "win32" / NAME,
        "ICON": ROOT / "build" / "win32" / "icon.ico",
        "OUT": setup,
    }
    _run("makensis", "-V2", *(f"-D{k}={v}" for k, v in values.items()), _HERE / "windows.nsi")
    return setup


def disk_image() -> Path:
    root = _emptied(WORK / "image")
    _run("ditto", _DIST / "darwin" / f"{NAME}.app", root / f"{NAME}.app")
    (root / "Applications").symlink_to("/Applications")
    image = _DIST / f"bethelab-{VERSION}-{platform.machine()}.dmg"
    _run("hdiutil", "create", "-ov", "-format", "UDZO", "-volname", NAME, "-srcfolder", root, image)
    return image


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def _run(*command: str | Path) -> None:
    if shutil.which(command[0]) is None:
        sys.exit(f"The application is in {_DIST}. To make its installer, put {command[0]} on PATH.")
    subprocess.run(command, check=True, stdout=sys.stderr)


def main(step: str = "both", system: str = sys.platform) -> None:
    installers = {"linux": debian_package, "win32": windows_setup, "darwin": disk_image}
    if step not in ("both", "folder", "installer") or system not in installers:
        sys.exit(__doc__)
    os.umask(0o022)  # Every user may read what is installed.
    if step != "installer":
        build_folder()
    if step != "folder":
        print(installers[system]())


if __name__ == "__main__":
    main(*sys.argv[1:3])
