"""Every third-party file that the page loads, with its version and SHA-256."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class NpmPackage:
    name: str
    version: str
    sha256_by_path: dict[str, str]


@dataclass(frozen=True)
class Wheel:
    name: str
    version: str
    sha256: str
    tag: str = "py3-none-any"

    @property
    def filename(self) -> str:
        return f"{self.name}-{self.version}-{self.tag}.whl"


PYTHON_VERSION = "3.14"  # Of the interpreter inside Pyodide.

PYODIDE = NpmPackage(
    "pyodide",
    "314.0.8",
    {
        "pyodide.mjs": "1bb8cc14f9405aaa7cd4e00c12edd0a8539de9cc026618d6ee5a9663f367dc70",
        "pyodide.asm.mjs": "22514b8be6980e28a02c8b1d6387ce8dfe666fc4edf8d547cff5dce29ff4d972",
        "pyodide.asm.wasm": "e14d49ceca9b4a0e274ea918f3a898de2d3880b6e5573a6cfe1a2267ecc70329",
        "pyodide-lock.json": "5dc2fc119108bc148c7457dc86e7675b5c87e1cafd420b9c34c1eaef7b36c010",
        "python_stdlib.zip": "2bd3394a145bfbbe5bbc9d9d6ab9136abbb986c6fef6c142b3a2962227aa5c28",
    },
)
# Only the page that shares a canvas with three.js loads this.
THREE = NpmPackage(
    "three",
    "0.188.0",
    {
        "build/three.core.js": "d1b39908842386771ba74ea324af1e0e9778f9c3667a95fb2e4bef07038519a7",
        "build/three.module.js": "39285d39d35cc2200d6f702a4ecdd72289ee905fdc47efee823b3b254221e25d",
    },
)

# For compressed glTF. formats/gltf/compressed/draco.py knows this build's shortened names.
DRACO = NpmPackage(
    "draco3dgltf",
    "1.5.9",
    {
        "draco_decoder_gltf.wasm": (
            "39b78cec9398af525d76f7eecf336ccf829891cec9524905e55fe686499834bf"
        ),
    },
)
MESHOPT = NpmPackage(
    "meshoptimizer",
    "1.3.0",
    {
        "meshopt_decoder.mjs": "10b313edaa0e322b0c1b46443f6c8b186b42139fe1eca189d50c09511d0ebedc",
        "meshopt_simplifier.js": "c3098ee4cb4fc242b84f064c88898e76e44bf58b0e1f693507f323c08cdbb5ed",
        "LICENSE.md": "f03037ca7bad1e3eb7f4a63fa6084a8baabd5ba30d3c239a9a7f35705d873e26",
    },
)

# For LAS and LAZ. formats/las/laz_perf.py knows this build's imports.
LASPY = Wheel("laspy", "2.7.0", "15f5344c62a1023461996bdf5d1ba5fdd813e96694a524fee712931134f3792f")
LAZ_PERF = NpmPackage(
    "laz-perf",
    "0.0.7",
    {"lib/laz-perf.wasm": "9c1802bc31b567dd4aa1ce9ab010e7e51e095dc42af8379b474ae6f221a9327f"},
)

# The only NumPy release on PyPI with a WebAssembly wheel.
NUMPY = Wheel(
    "numpy",
    "2.6.0rc1",
    "e716de8a724cf127b8a0accf200d13cc1f985021dfa99894085ea60c16755da8",
    tag="cp314-cp314-pyemscripten_2026_0_wasm32",
)
# PyPI loses NumPy's release candidates in time. This is Pyodide's own build, as in its lock file.
NUMPY_OF_PYODIDE = Wheel(
    "numpy", "2.4.6", "a292c1f5d7d8a2208cd5e94fc467604c131cabcd2fc14fed6eefde121e7fabdf", NUMPY.tag
)
TRIMESH = Wheel(
    "trimesh", "5.2.5", "4e0bc8cfa393a2367d3a08a442f9f41e2de36537cb9f258ce7d7cba2d523f503"
)
CHARDET = Wheel(
    "chardet", "7.8.0", "e3cb7e2dd1522269dc1ac66be97f7c15275d302d08038e43d1cf605fbc63bd11"
)
WEBCOLORS = Wheel(
    "webcolors", "25.10.0", "032c727334856fc0b968f63daa252a1ac93d33db2f5267756623c210e57a4f1d"
)
JSON5 = Wheel("json5", "0.17.3", "2c8b22a893c35cd6a3c5ccbf1dd1c7d02c25dc1b5897fea658f9bf08c2e05f9a")
PURE_WHEELS = (TRIMESH, CHARDET, WEBCOLORS, JSON5)
