// Copies dropped, picked and linked files into Python's file system. Nothing leaves the browser.
const MAX_LINKED_FILES = 500;
const REMEMBERED = "/remembered"; // As in app/jar.py.
const PICKED =
  "The picked files were not read again, since a browser allows that only once. Pick them " +
  "again. If you drop them on the page instead, Chrome and Edge can read them at every reload.";

// For the path of each copy: how to make it again, or null if that cannot be done. Python decides
// what is open, and deletes the other copies.
const refreshers = new Map();
let refused = null; // The last drop, if it could not be shown. Its author may yet mend it.

function refusal(message) {
  return Object.assign(new Error(message), { title: "A file cannot be opened" });
}

function plan(player, sizes) {
  const planned = JSON.parse(player.call("plan_copy", JSON.stringify(sizes)));
  if (planned.error) throw refusal(planned.error);
  return planned;
}

function write({ pyodide }, path, bytes) {
  pyodide.FS.mkdirTree(path.slice(0, path.lastIndexOf("/")));
  pyodide.FS.writeFile(path, bytes, { canOwn: true });
}

/** Brings back the folder in which Python keeps MTR's jar, and saves every change to it. */
export function restoreRemembered(player) {
  const { FS } = player.pyodide;
  if (FS.analyzePath(REMEMBERED).exists) return null;
  FS.mkdir(REMEMBERED);
  return new Promise((done) => {
    FS.mount(FS.filesystems.IDBFS, { autoPersist: true }, REMEMBERED);
    FS.syncfs(true, done);
  }).catch(() => {}); // Without storage, the jar lasts as long as the page.
}

/** Writes [path, File] pairs to a new folder, or over an earlier copy in `base`. */
async function copyFiles(player, files, base) {
  const planned = plan(
    player,
    files.map(([name, file]) => [name, file.size]),
  );
  const moved = (path) => (base ?? planned.base) + path.slice(planned.base.length);
  const contents = [];
  for (const [index, [name, file]] of files.entries()) {
    if (!planned.places[index]) continue;
    player.stage.progress(`Reading ${name}`, files.length > 1 ? index / files.length : undefined);
    try {
      contents.push([moved(planned.places[index]), new Uint8Array(await file.arrayBuffer())]);
    } catch (error) {
      throw refusal(`${name} could not be read: ${error.message}`);
    }
  }
  player.call("remove_copy", moved(planned.opened));
  for (const [path, bytes] of contents) write(player, path, bytes);
  return planned;
}

const stampOf = (files) => String(files.map(([name, file]) => [name, file.size, file.lastModified]));
const joined = async (listings) => (await Promise.all(listings)).flat();

function listAgain(entries) {
  return joined(entries.map((entry) => walk(entry, entry.name))).catch(({ message }) => {
    throw refusal(`What was dropped cannot be read again; drop it anew. ${message}`);
  });
}

/** Within a task. */
async function open(player, files, entries) {
  refused = { entries, stamp: stampOf(files), query: player.query };
  const { folder, base, opened } = await copyFiles(player, files);
  for (const entry of entries) {
    refreshers.set(`${base}/${entry.name}`, async () => copyFiles(player, await listAgain([entry]), base));
  }
  if (entries.length === 0) refreshers.set(opened, null);
  await restoreRemembered(player);
  await player.load("open", opened, folder);
  refused = null;
}

/** `listing` is, or resolves to, [path, File] pairs. A drop's `entries` can be read again. */
export function openFiles(player, listing, entries = []) {
  return player.attempt(async () => {
    player.stage.progress("Reading");
    await open(player, await listing, entries);
  });
}

/** Reads what is open afresh where the browser allows that, and runs the scene again. */
export function reloadResources(player) {
  return player.attempt(async () => {
    for (const [path, refresh] of refreshers) {
      if (!player.pyodide.FS.analyzePath(path).exists) refreshers.delete(path);
      else await refresh?.();
    }
    const isCurrent = refused?.query === player.query;
    const again = isCurrent ? await listAgain(refused.entries).catch(() => []) : [];
    if (again.length && stampOf(again) !== refused.stamp) return open(player, again, refused.entries);
    await player.load("reload");
    if ([...refreshers.values()].includes(null)) player.stage.notify(PICKED);
  });
}

export function acceptDrops(player, signal) {
  const on = (type, listener) => addEventListener(type, listener, { signal });
  const hint = (shown) => player.stage.element.classList.toggle("mm-dropping", shown);
  on("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    hint(true);
  });
  on("dragleave", (event) => event.relatedTarget || hint(false));
  on("drop", (event) => {
    hint(false);
    // The items are gone once this handler returns.
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (items.length === 0) return;
    event.preventDefault();
    const entries = items.map((item) => item.webkitGetAsEntry());
    const listings = items.map((item, index) => {
      const [entry, file] = [entries[index], item.getAsFile()];
      return entry?.isDirectory ? walk(entry, entry.name) : [[file.name, file]];
    });
    openFiles(player, joined(listings), entries.every(Boolean) ? entries : []);
  });
}

async function walk(entry, path) {
  if (entry.isFile) return [[path, await new Promise((...settle) => entry.file(...settle))]];
  const reader = entry.createReader();
  const listings = [];
  for (;;) {
    const batch = await new Promise((...settle) => reader.readEntries(...settle));
    if (batch.length === 0) return (await Promise.all(listings)).flat();
    const shown = batch.filter((child) => !child.name.startsWith("."));
    listings.push(...shown.map((child) => walk(child, `${path}/${child.name}`)));
  }
}

/** Finds what `?model=` or `?pack=` names. Resolves to its path, and the folder of its copy. */
export async function locate(player, name) {
  const fetched = async (path) => {
    await player.site.fetch(path, ({ fraction }) => player.stage.progress(`Downloading ${name}`, fraction));
    return [path];
  };
  const mounted = player.call("find_mounted", name);
  if (mounted) return fetched(mounted);
  const url = parsed(name, player.site.base);
  if (url?.origin !== location.origin || url.protocol !== location.protocol) {
    throw refusal(`${name} is not a file of this site. Download it, and drop it on the page.`);
  }
  const ofSite = url.href.startsWith(player.site.base) && url.href.slice(player.site.base.length);
  const again = ofSite && player.call("find_mounted", unescaped(ofSite));
  if (again) return fetched(again);

  const entry = unescaped(url.pathname.split("/").pop());
  if (!entry) throw refusal(`${name} is not a file. A site's folders cannot be listed: zip it.`);
  const { folder, opened } = plan(player, [[entry, 0]]);
  const refresh = () => downloadAll(player, url, entry, folder);
  await refresh();
  refreshers.set(folder, refresh);
  return [opened, folder];
}

async function downloadAll(player, url, entry, folder) {
  write(player, `${folder}/${entry}`, await download(player, url, entry));
  // A missing companion is not fatal: the reader lists it as a problem.
  const names = new Set([entry]);
  for (const each of names) {
    try {
      if (each !== entry) {
        const escaped = each.split("/").map(encodeURIComponent).join("/");
        write(player, `${folder}/${each}`, await download(player, new URL(escaped, url), each));
      }
    } catch {
      continue;
    }
    for (const linked of JSON.parse(player.call("linked_files", folder, each))) {
      if (names.size < MAX_LINKED_FILES) names.add(linked);
    }
  }
}

function parsed(address, base) {
  try {
    return new URL(address, base);
  } catch {
    return null;
  }
}

function unescaped(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

async function download(player, url, name) {
  try {
    // This mode also refuses a redirect to another site.
    const response = await fetch(url, { mode: "same-origin", cache: "no-cache" });
    const advice = player.site.exported ? ". To publish a file, export with --include" : "";
    if (!response.ok) throw new Error(`the server answered ${response.status}${advice}`);
    const total = Number(response.headers.get("Content-Length"));
    plan(player, [[name, total]]);
    let received = 0;
    const transform = (chunk, output) => {
      received += chunk.length;
      if (received > total) plan(player, [[name, received]]);
      player.stage.progress(
        `Downloading ${name}`,
        received <= total ? received / total : undefined,
      );
      output.enqueue(chunk);
    };
    const counted = response.body.pipeThrough(new TransformStream({ transform }));
    return new Uint8Array(await new Response(counted).arrayBuffer());
  } catch (error) {
    throw error.title ? error : refusal(`Could not download ${url}: ${error.message}.`);
  }
}
