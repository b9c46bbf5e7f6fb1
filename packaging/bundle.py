#!/usr/bin/env python3
"""Make an installed Tracemend independent of the conda environment that it was built in.

Copies the libraries that its programs need from the environment into the same places under PREFIX, with their licences.
Fails if anything then needs more of the system than glibc 2.28.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

OLDEST_GLIBC = (2, 28)
GLIBC_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|util|pthread|resolv))\.so\.\d")
ARCHIVE_FILES = Path(__file__).with_name("archive")

# What the window loads at run time, which ldd cannot see.
QT_PLUGINS = [
    "platforms/libqxcb.so",
    "platforms/libqoffscreen.so",
    "platforminputcontexts/libcomposeplatforminputcontextplugin.so",
    "imageformats/libqsvg.so",
    "iconengines/libqsvgicon.so",
]
GRAPHVIZ_PLUGINS = ["core", "dot_layout", "pango"]
FONTS = ["DejaVuSans.ttf", "SourceCodePro-Regular.ttf"]

HEADER_ONLY = ["cli11", "nlohmann_json"]
# These packages hold no licence text, so it comes from another with the same licence. That of patchelf is the GPL 3.
LICENCE_HOLDERS = {"libfreetype6": "freetype", "libgcc": "patchelf", "libstdcxx": "patchelf"}


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def binaries_under(folder: Path) -> list[Path]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file())
    return [file for file in files if file.read_bytes().startswith(b"\x7fELF")]


def libraries_of(binary: Path) -> set[Path]:
    """All that the loader would load for it, but for glibc."""
    listing = output_of("ldd", binary)
    if "not found" in listing:
        sys.exit(f"{binary} lacks a library:\n{listing}")
    paths = (Path(os.path.normpath(path)) for path in re.findall(r"=> (.+) \(0x", listing))
    return {path for path in paths if not GLIBC_LIBRARY.fullmatch(path.name)}


class Bundle:
    def __init__(self, environment: Path, prefix: Path) -> None:
        self.environment = environment
        self.prefix = prefix
        self.copied: set[str] = set()

    def copy(self, source: Path) -> None:
        if not source.is_relative_to(self.environment):
            sys.exit(f"{source} is not from {self.environment}")
        target = self.prefix / source.relative_to(self.environment)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
        self.copied.add(str(source.resolve().relative_to(self.environment)))

    def add_plugins(self) -> None:
        for plugin in QT_PLUGINS:
            self.copy(self.environment / "lib/qt6/plugins" / plugin)
        for font in FONTS:
            self.copy(self.environment / "fonts" / font)

        # Graphviz lists its plugins in a file, with a block for each.
        (config,) = self.environment.glob("lib/graphviz/config*")
        pattern = rf"^(libgvplugin_(?:{'|'.join(GRAPHVIZ_PLUGINS)})\.so\S*)( .*?^}}\n)"
        blocks = re.findall(pattern, config.read_text(), re.MULTILINE | re.DOTALL)
        for plugin, _ in blocks:
            self.copy(config.with_name(plugin))
        (self.prefix / "lib/graphviz" / config.name).write_text("".join(plugin + rest for plugin, rest in blocks))

    def add_launchers(self) -> None:
        """Moves the programs behind a script that tells Qt, Graphviz and fontconfig where their files are."""
        for name in ("tracemend", "tracemend-cli"):
            (self.prefix / "bin" / name).rename(self.prefix / "libexec/tracemend" / name)
            shutil.copy(ARCHIVE_FILES / "launcher", self.prefix / "bin" / name)
        shutil.copy(ARCHIVE_FILES / "fonts.conf", self.prefix / "fonts")

    def add_libraries(self) -> None:
        binaries = binaries_under(self.prefix)
        for binary in binaries:
            self.search_in(binary, str(self.environment / "lib"))
        for library in {library for binary in binaries for library in libraries_of(binary)}:
            self.copy(library)
        for binary in binaries_under(self.prefix):
            output_of("strip", "--strip-debug", binary)
            self.search_in(binary, "$ORIGIN/" + os.path.relpath(self.prefix / "lib", binary.parent))

    @staticmethod
    def search_in(binary: Path, folder: str) -> None:
        # An RPATH, unlike a RUNPATH, comes before the LD_LIBRARY_PATH that a cluster's modules set.
        output_of("patchelf", "--force-rpath", "--set-rpath", folder, binary)

    def add_licences(self) -> None:
        folder = self.prefix / "share/doc/tracemend/bundled"
        folder.mkdir(parents=True, exist_ok=True)
        lines = ["These packages of conda-forge are bundled. Each one's feedstock there names its source.", ""]
        records = (json.loads(file.read_text()) for file in sorted(self.environment.glob("conda-meta/*.json")))
        packages = {record["name"]: record for record in records}
        for name, package in packages.items():
            if name not in HEADER_ONLY and self.copied.isdisjoint(package["files"]):
                continue
            lines.append(f"{name} {package['version']} {package['build']}: {package['license']}")
            holder = packages[LICENCE_HOLDERS.get(name, name)]
            shutil.copytree(Path(holder["extracted_package_dir"], "info/licenses"), folder / name, dirs_exist_ok=True)
        shutil.copy(self.environment / "share/licenses/gcc-libs/RUNTIME.LIBRARY.EXCEPTION", folder / "libgcc")
        (folder / "README").write_text("\n".join(lines) + "\n")

    def verify(self) -> None:
        for binary in binaries_under(self.prefix):
            for library in libraries_of(binary):
                if not library.is_relative_to(self.prefix):
                    sys.exit(f"{binary} still needs {library}")
            needed = output_of("readelf", "--dyn-syms", "--wide", binary)
            for major, minor in re.findall(r" UND \S+@GLIBC_(\d+)\.(\d+)", needed):
                if (int(major), int(minor)) > OLDEST_GLIBC:
                    sys.exit(f"{binary} needs glibc {major}.{minor}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("environment", type=Path, metavar="ENVIRONMENT")
    parser.add_argument("prefix", type=Path, metavar="PREFIX")
    options = parser.parse_args()
    bundle = Bundle(options.environment.resolve(), options.prefix.resolve())
    if (bundle.prefix / "bin/tracemend").exists():
        bundle.add_plugins()
        bundle.add_launchers()
    bundle.add_libraries()
    bundle.add_licences()
    bundle.verify()


if __name__ == "__main__":
    main()
