"""Builds the extensions. Everything else is declared in pyproject.toml."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = Path("src/lipband")
KERNELS = sorted(path for suffix in ("pxi", "h") for path in PACKAGE.glob(f"_kernels/*.{suffix}"))

# Fused multiply-adds would round differently from the plain-Python twins. MSVC makes none under
# /fp:precise, from Visual Studio 2022 on.
MSVC_FLAGS = ["/O2", "/fp:precise"]
# These are clang's too. Ignoring errno and traps changes no result, and lets loops be vectorised.
GCC_FLAGS = ["-O3", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
GCC_FLAGS += ["-g0", "-Wno-unused-function"]
SANITIZERS = ["-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


class BuildWithFlags(build_ext):
    """The compiler is not known until the build begins."""

    def build_extension(self, extension: Extension) -> None:
        extension.extra_compile_args = MSVC_FLAGS if self.compiler.compiler_type == "msvc" else GCC_FLAGS
        if os.environ.get("LIPBAND_SANITIZE"):
            extension.extra_compile_args = [*GCC_FLAGS, *SANITIZERS, "-O1", "-g", "-fno-wrapv"]
            extension.extra_link_args = SANITIZERS
        super().build_extension(extension)


core = Extension(
    "lipband._core",
    [str(PACKAGE / "_core.pyx")],
    depends=[str(path) for path in KERNELS],
    include_dirs=[str(PACKAGE / "_kernels")],
)
directives = {"language_level": 3, "auto_pickle": False}
unchecked = {"boundscheck": False, "cdivision": True, "initializedcheck": False, "wraparound": False}

# A Python module with a .pxd beside it is compiled as it stands, and means the same either way.
modules = [
    Extension(".".join(path.relative_to("src").with_suffix("").parts), [str(path.with_suffix(".py"))])
    for path in sorted(PACKAGE.rglob("*.pxd"))
]
setup(
    ext_modules=[
        *cythonize([core], compiler_directives=directives | unchecked),
        *cythonize(modules, compiler_directives=directives | {"annotation_typing": False}),
    ],
    cmdclass={"build_ext": BuildWithFlags},
    options={"build_ext": {"parallel": os.cpu_count()}},
)
