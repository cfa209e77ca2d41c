// Copies dropped, picked and linked files into Python's file system. Nothing leaves the browser.
const MAX_LINKED_FILES = 500;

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

/** `listing` is, or resolves to, [path, File] pairs. */
export function openFiles(player, listing) {
  return player.attempt(async () => {
    player.stage.progress("Reading");
    const files = await listing;
    const { folder, opened, places } = plan(
      player,
      files.map(([name, file]) => [name, file.size]),
    );
    for (const [index, [name, file]] of files.entries()) {
      if (!places[index]) continue;
      player.stage.progress(`Reading ${name}`, files.length > 1 ? index / files.length : undefined);
      try {
        write(player, places[index], new Uint8Array(await file.arrayBuffer()));
      } catch (error) {
        player.call("remove_copy", folder);
        throw refusal(`${name} could not be read: ${error.message}`);
      }
    }
    await player.load("open", opened, folder);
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
    const listings = items.map((item) => {
      const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
      return entry?.isDirectory ? walk(entry, entry.name) : [[file.name, file]];
    });
    openFiles(
      player,
      Promise.all(listings).then((each) => each.flat()),
    );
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
  const mounted = player.call("find_mounted", name);
  if (mounted) return [mounted];
  const url = URL.canParse(name, player.site.base) ? new URL(name, player.site.base) : null;
  if (url?.origin !== location.origin || url.protocol !== location.protocol) {
    throw refusal(`${name} is not a file of this site. Download it, and drop it on the page.`);
  }
  const ofSite = url.href.startsWith(player.site.base) && url.href.slice(player.site.base.length);
  const again = ofSite && player.call("find_mounted", unescaped(ofSite));
  if (again) return [again];

  const entry = unescaped(url.pathname.split("/").pop());
  if (!entry) throw refusal(`${name} is not a file. A site's folders cannot be listed: zip it.`);
  const { folder, opened } = plan(player, [[entry, 0]]);
  write(player, opened, await download(player, url, entry));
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
  return [opened, folder];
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
    const response = await fetch(url, { mode: "same-origin" });
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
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
