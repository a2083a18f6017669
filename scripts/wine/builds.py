"""Compiling fd, fzf, ripgrep and git for Windows, from their own sources and without optimising."""

import getpass
import os
import shutil
import subprocess
from functools import partial
from pathlib import Path

from mcp_personal.system.installer import install_packages
from mcp_personal.system.processes import cores

MINGW = "x86_64-w64-mingw32"
GCC = f"{MINGW}-gcc"
CRATES = ("fd-find@10.4.2", "ripgrep@15.2.0")
FZF_MODULE = "github.com/junegunn/fzf@v0.65.2"
RUST_TARGET = "x86_64-pc-windows-gnu"
DEBIAN_SOURCES = (
    "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] "
    "http://deb.debian.org/debian bookworm main\n"
)


def output_of(*argv: str) -> str:
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def build_fzf(work: Path, programs: Path) -> None:
    # `go install` puts what it builds for another system under GOPATH, and takes no other folder.
    target = {"GOOS": "windows", "GOARCH": "amd64", "GOBIN": "", "GOPATH": str(work)}
    target["GOMODCACHE"] = output_of("go", "env", "GOMODCACHE")
    argv = ["go", "install", "-gcflags=all=-N -l", "-ldflags=-s", FZF_MODULE]
    subprocess.run(argv, check=True, env=os.environ | target)
    shutil.move(work / "bin/windows_amd64/fzf.exe", programs)


def build_fd_and_ripgrep(work: Path, programs: Path) -> None:
    """Rust's standard library is compiled too, so that any toolchain will do, rustup's or not."""
    version = output_of("rustc", "--version").split()[1]
    install_packages([f"rust-src={version}"], work / "source")
    # The linker is asked for two start-up files that only a prebuilt library brings. On x86-64
    # they hold nothing. It looks for them in its working folder.
    for name in ("rsbegin.o", "rsend.o"):
        subprocess.run([GCC, "-c", "-xc", os.devnull, "-o", work / name], check=True)
    linker = work / "mingw-gcc"  # rustc tells the kind of linker by its name.
    linker.write_text(f'#!/bin/sh\ncd "{work}" && exec {GCC} "$@"\n')
    linker.chmod(0o755)
    settings = {
        "RUSTC_BOOTSTRAP": "1",  # Allows -Z.
        "__CARGO_TESTS_ONLY_SRC_ROOT": str(work / "source/lib/rustlib/src/rust/library"),
        "CARGO_TARGET_DIR": str(work / "target"),
        "CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER": str(linker),
        "CARGO_PROFILE_DEV_DEBUG": "false",
        "CARGO_PROFILE_DEV_DEBUG_ASSERTIONS": "false",
        "CARGO_PROFILE_DEV_OVERFLOW_CHECKS": "false",
    }
    argv = ["cargo", "install", "--quiet", "--locked", "--debug", "--no-default-features"]
    argv += ["-Zbuild-std=std,panic_abort", "--target", RUST_TARGET, "--root", str(work), *CRATES]
    subprocess.run(argv, check=True, env=os.environ | settings)
    for name in ("fd.exe", "rg.exe"):
        shutil.copy(work / "bin" / name, programs)


def fetch_git(work: Path) -> Path:
    """Debian's source of git, and zlib for MinGW. apt keeps these lists apart from the system's."""
    (work / "lists/partial").mkdir(parents=True, exist_ok=True)
    (work / "sources.list").write_text(DEBIAN_SOURCES)
    apt = ["apt-get", "-qq", f"-oAPT::Sandbox::User={getpass.getuser()}"]
    own = [f"-oDir::Etc::SourceList={work}/sources.list", "-oDir::Etc::SourceParts=-"]
    own += [f"-oDir::State::Lists={work}/lists", f"-oDir::Cache={work}"]
    run = partial(subprocess.run, check=True, cwd=work)
    run([*apt, *own, "update"])
    run([*apt, *own, "source", "--download-only", "git"])
    run([*apt, "download", "libz-mingw-w64-dev"])
    run(["dpkg", "-x", *work.glob("libz*.deb"), "zlib"])
    (work / "source").mkdir(exist_ok=True)
    run(["tar", "-xf", *work.glob("git_*.orig.tar.xz"), "-C", "source", "--strip-components=1"])
    return work / "source"


def build_git(work: Path, programs: Path) -> None:
    """The MinGW port, from which Git for Windows is made."""
    source, zlib = fetch_git(work), work / f"zlib/usr/{MINGW}"
    (zlib / "lib/libz.dll.a").unlink()  # So that it is linked in.
    for name in ("NTSecAPI.h", "Psapi.h", "tlHelp32.h"):  # Case counts on Linux.
        (source / "compat" / name).write_text(f"#include <{name.lower()}>\n")
    make = ["make", "--silent", f"--jobs={cores()}", "uname_S=MINGW", "MSYSTEM=MINGW64"]
    make += [f"CC={GCC}", f"AR={MINGW}-ar", f"RC={MINGW}-windres -O coff", f"ZLIB_PATH={zlib}"]
    make += [f"NO_{part}=1" for part in ("CURL", "EXPAT", "GETTEXT", "ICONV", "OPENSSL")]
    make += ["USE_LIBPCRE=", "NEEDS_LIBICONV=", "HAVE_LIBCHARSET_H=", "LDFLAGS=-static -s"]
    # Parsing windows.h for each file would be most of the work, so one header is precompiled.
    header = "--eval=header: ; $(CC) $(ALL_CFLAGS) -o git-compat-util.h.gch git-compat-util.h"
    subprocess.run([*make, "CFLAGS=-w", header, "header"], check=True, cwd=source)
    flags = "CFLAGS=-w $(if $(filter compat/%,$@),,-include git-compat-util.h)"
    subprocess.run([*make, flags, "git.exe"], check=True, cwd=source)
    shutil.copy(source / "git.exe", programs)
