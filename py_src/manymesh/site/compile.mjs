// Compiles Python sources with the pinned Pyodide, whose bytecode no other interpreter can make.
// Runs under Node or in a page, from a folder that also holds the runtime and sources.zip.
import { loadPyodide } from "./pyodide.mjs";

const COMPILE = `
import importlib.util, marshal, warnings, zipfile

warnings.simplefilter("ignore")
CHECKED_HASH = (0b11).to_bytes(4, "little")
with zipfile.ZipFile("/sources.zip") as sources, zipfile.ZipFile("/bytecode.zip", "w") as out:
    for name in sources.namelist():
        source = sources.read(name)
        level = 2 * ("/site-packages/numpy/" in name)  # Its manual is half of its bytecode.
        try:
            code = marshal.dumps(compile(source, "/" + name, "exec", 0, True, level))
        except SyntaxError:
            out.writestr(name, b"")  # Shipped as source, so that importing it shows the error.
            continue
        header = importlib.util.MAGIC_NUMBER + CHECKED_HASH + importlib.util.source_hash(source)
        out.writestr(name, header + code)
`;

async function compile(sources) {
  // Columns only underline a traceback's lines, and would be a fifth of the download.
  const pyodide = await loadPyodide({ env: { PYTHONNODEBUGRANGES: "1" } });
  pyodide.FS.writeFile("/sources.zip", new Uint8Array(sources));
  pyodide.runPython(COMPILE);
  return pyodide.FS.readFile("/bytecode.zip");
}

if (globalThis.document) {
  let body = "";
  try {
    body = await compile(await (await fetch("sources.zip")).arrayBuffer());
  } finally {
    await fetch("bytecode.zip", { method: "POST", body });
  }
} else {
  const fs = await import("node:fs/promises");
  await fs.writeFile("bytecode.zip", await compile(await fs.readFile("sources.zip")));
}
